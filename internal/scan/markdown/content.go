package markdown

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// content is an element, less some of those inside it.
type content struct {
	root    *html.Node
	leftOut map[*html.Node]bool
	title   *html.Node // a heading that goes before it, or nil
}

// mainContent returns what a page marks as main, less the menus in it. Where
// nothing is marked it guesses, and then takes care to keep the page's <h1>.
func mainContent(document *html.Node) content {
	c := content{leftOut: map[*html.Node]bool{}}
	marked := findMain(document, nil)
	if len(marked) > 0 {
		c.root = commonAncestor(marked)
	} else {
		c.root = guessMain(document)
	}
	c.leaveOutFurniture(c.root, c.root != document, measure(c.root).all)
	if len(marked) == 0 && c.findTitle(c.root) == nil {
		c.title = content{}.findTitle(document)
	}
	return c
}

// findTitle returns the first <h1> below parent that is shown and not left out, or nil.
func (c content) findTitle(parent *html.Node) *html.Node {
	for n := range shownChildren(parent) {
		if c.leftOut[n] {
			continue
		}
		if n.DataAtom == atom.H1 {
			return n
		}
		if title := c.findTitle(n); title != nil {
			return title
		}
	}
	return nil
}

func shownChildren(parent *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			if n.Type == html.ElementNode && !htmlscan.IsUnseen(n) && !yield(n) {
				return
			}
		}
	}
}

var mainName = lazy.Regexp(`(?i)^((main|page|site)[-_]?)?(content|main)$`)

// guessMain returns the outermost <article>, or element with an id such as "content",
// that has every <h2> of the page and nearly all of its text outside links, or else the document.
func guessMain(document *html.Node) *html.Node {
	const mostLeftOut = 1000 // bytes of text: a header and a footer, and not another article
	whole := measure(document)
	candidates := slices.Collect(shownChildren(document))
	for ; len(candidates) > 0; candidates = candidates[1:] {
		n := candidates[0]
		if n.DataAtom != atom.Article && !mainName().MatchString(htmltree.Attr(n, "id")) {
			candidates = slices.AppendSeq(candidates, shownChildren(n))
			continue
		}
		inside := measure(n)
		rest := whole.outsideLinks() - inside.outsideLinks()
		if inside.sections == whole.sections && rest < min(whole.outsideLinks()/4, mostLeftOut) {
			return n
		}
	}
	return document
}

// findMain appends the shown elements that are marked as main, and have no other such inside them.
func findMain(parent *html.Node, found []*html.Node) []*html.Node {
	for n := range shownChildren(parent) {
		before := len(found)
		found = findMain(n, found)
		if len(found) == before && (n.DataAtom == atom.Main || htmltree.Attr(n, "role") == "main") {
			found = append(found, n)
		}
	}
	return found
}

func commonAncestor(nodes []*html.Node) *html.Node {
	ancestor := nodes[0]
	for _, n := range nodes[1:] {
		for !contains(ancestor, n) {
			ancestor = ancestor.Parent
		}
	}
	return ancestor
}

func contains(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}

// leaveOutFurniture leaves out the menus, footers and the like below parent. Inside
// an article, a header, footer or aside is that article's own. total is the size of all the text.
func (c content) leaveOutFurniture(parent *html.Node, inArticle bool, total int) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode || n.DataAtom == atom.Pre {
			continue
		}
		if isMarkedFurniture(n, inArticle) || looksLikeFurniture(n, total) {
			c.leftOut[n] = true
		} else {
			c.leaveOutFurniture(n, inArticle || n.DataAtom == atom.Article || n.DataAtom == atom.Section, total)
		}
	}
}

// isMarkedFurniture goes by what the page says: an element's name and role.
func isMarkedFurniture(n *html.Node, inArticle bool) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Search, atom.Dialog:
		return true
	case atom.Header, atom.Footer, atom.Aside:
		if !inArticle {
			return true
		}
	}
	switch htmltree.Attr(n, "role") {
	case "navigation", "search", "banner", "contentinfo", "complementary", "menu", "menubar", "dialog":
		return true
	}
	return false
}

var (
	menuWords  = strings.Fields("nav menu sidebar breadcrumb header footer skip pagination")
	footerName = lazy.Regexp(`(?i)(^|\s)((site|page)[-_]?)?footer($|\s)|^nav(header|footer)$`)
)

// looksLikeFurniture guesses by an element's id and class. So that a wrong guess
// loses little, the element must also be mostly links, or a footer of a few lines.
func looksLikeFurniture(n *html.Node, total int) bool {
	switch n.DataAtom {
	case atom.Div, atom.Ul, atom.Table, atom.Td, atom.Footer, atom.Aside:
	default:
		return false
	}
	name := strings.ToLower(strings.TrimSpace(htmltree.Attr(n, "id") + " " + htmltree.Attr(n, "class")))
	if !slices.ContainsFunc(menuWords, func(word string) bool { return strings.Contains(name, word) }) {
		return false
	}
	const fewLines = 500
	text := measure(n)
	return text.all < total && (2*text.inLinks >= text.all || text.all < fewLines && footerName().MatchString(name))
}

// A textSize is the bytes of text that an element shows.
type textSize struct {
	all, inLinks int
	sections     int // how many <h2> it has
}

func (s textSize) outsideLinks() int { return s.all - s.inLinks }

func measure(parent *html.Node) (size textSize) {
	const iconSize = 10 // the least that a link counts for
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.TextNode {
			size.all += len(strings.TrimSpace(n.Data))
		} else if n.Type == html.ElementNode && !htmlscan.IsUnseen(n) {
			inner := measure(n)
			if n.DataAtom == atom.A && htmltree.HasAttr(n, "href") {
				inner.all = max(inner.all, iconSize)
				inner.inLinks = inner.all
			}
			if n.DataAtom == atom.H2 {
				inner.sections++
			}
			size.sections += inner.sections
			size.all += inner.all
			size.inLinks += inner.inLinks
		}
	}
	return size
}
