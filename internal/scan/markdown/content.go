package markdown

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
)

// content is an element, less some of those inside it.
type content struct {
	root    *html.Node
	leftOut map[*html.Node]bool
}

// mainContent returns what a page marks as main, or else the whole, less its menus and footers.
func mainContent(document *html.Node) content {
	c := content{root: document, leftOut: map[*html.Node]bool{}}
	if marked := findMain(document, nil); len(marked) > 0 {
		c.root = commonAncestor(marked)
	}
	size, _ := measure(c.root)
	c.leaveOutFurniture(c.root, c.root != document, size)
	return c
}

// findMain appends the shown elements that are marked as main, and have no other such inside them.
func findMain(parent *html.Node, found []*html.Node) []*html.Node {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode || htmlscan.IsUnseen(n) {
			continue
		}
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
			c.leaveOutButTitle(n)
		} else {
			c.leaveOutFurniture(n, inArticle || n.DataAtom == atom.Article || n.DataAtom == atom.Section, total)
		}
	}
}

// leaveOutButTitle leaves out an element, but for any <h1> in it, and reports whether it has one.
func (c content) leaveOutButTitle(n *html.Node) (hasTitle bool) {
	if n.DataAtom == atom.H1 {
		return true
	}
	for child := range n.ChildNodes() {
		hasTitle = c.leaveOutButTitle(child) || hasTitle
	}
	c.leftOut[n] = !hasTitle
	return hasTitle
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
	menuName   = regexp.MustCompile(`(?i)nav|menu|sidebar|breadcrumb|header|footer|skip|pagination`)
	footerName = regexp.MustCompile(`(?i)(^|\s)((site|page)[-_]?)?footer($|\s)|^nav(header|footer)$`)
)

// looksLikeFurniture guesses by an element's id and class. So that a wrong guess
// loses little, the element must also be mostly links, or a footer of a few lines.
func looksLikeFurniture(n *html.Node, total int) bool {
	switch n.DataAtom {
	case atom.Div, atom.Ul, atom.Table, atom.Td, atom.Footer, atom.Aside:
	default:
		return false
	}
	name := strings.TrimSpace(htmltree.Attr(n, "id") + " " + htmltree.Attr(n, "class"))
	if name == "" || !menuName.MatchString(name) {
		return false
	}
	const fewLines = 500
	size, inLinks := measure(n)
	return size < total && (2*inLinks >= size || size < fewLines && footerName.MatchString(name))
}

// measure returns the size of the text below an element, and how much of that is in links.
func measure(parent *html.Node) (size, inLinks int) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.TextNode {
			size += len(strings.TrimSpace(n.Data))
		} else if n.Type == html.ElementNode && !htmlscan.IsUnseen(n) {
			innerSize, innerLinks := measure(n)
			if n.DataAtom == atom.A && htmltree.HasAttr(n, "href") {
				innerLinks = innerSize
			}
			size, inLinks = size+innerSize, inLinks+innerLinks
		}
	}
	return size, inLinks
}
