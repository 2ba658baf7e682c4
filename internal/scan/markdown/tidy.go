package markdown

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A tidier copies content with only the elements and attributes that Markdown can
// express. The converter changes the tree that it is given, and is slow for each node.
type tidier struct {
	page    htmltree.Element // it resolves links
	leftOut map[*html.Node]bool
	nesting int // of lists and quotations
	inCode  bool
	inGrid  bool // the innermost table is written as a table
}

// maxNesting bounds the indentation of lists and quotations, each level of which copies all inside it.
const maxNesting = 12

func tidyCopy(page htmltree.Element, c content) *html.Node {
	t := tidier{page: page, leftOut: c.leftOut}
	root := &html.Node{Type: html.DocumentNode}
	if c.title != nil {
		tidier{page: page}.copyElement(root, c.title)
	}
	t.copyElement(root, c.root)
	return root
}

func (t tidier) copyChildren(to, from *html.Node) {
	for n := from.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case t.leftOut[n]:
		case n.Type == html.TextNode:
			addText(to, n.Data)
		case n.Type == html.ElementNode && !htmlscan.IsUnseen(n) && !isDecoration(n):
			t.copyElement(to, n)
		}
	}
}

// copyElement adds to a parent what stands for n: an element, or only n's children.
func (t tidier) copyElement(to, n *html.Node) {
	switch n.DataAtom {
	case atom.Pre:
		addCode(to, n)
		return
	case atom.Img:
		t.addPicture(to, n)
		return
	case atom.A:
		if url := t.url(n, "href"); url != "" && !isHeadingsOwnLink(n) {
			to = addElement(to, atom.A, html.Attribute{Key: "href", Val: url})
		}
	case atom.Table:
		t.inGrid = isGrid(n)
		to = addElement(to, t.inTable(n.DataAtom))
	case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
		to = addElement(to, t.inTable(n.DataAtom))
	case atom.Td, atom.Th:
		to = addElement(to, t.inTable(n.DataAtom), slices.Clone(n.Attr)...)
	case atom.Caption: // it goes before its table
		caption := addElement(to, atom.P)
		if t.inGrid {
			to.RemoveChild(caption)
			to.Parent.InsertBefore(caption, to)
		}
		to = caption
	case atom.Ul, atom.Ol, atom.Li, atom.Blockquote:
		if n.DataAtom != atom.Li {
			t.nesting++
		}
		if t.inGrid || t.nesting > maxNesting { // a cell can hold only lines
			to = addElement(to, atom.Div)
		} else {
			to = addElement(to, n.DataAtom, html.Attribute{Key: "start", Val: cmp.Or(htmltree.Attr(n, "start"), "1")})
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.P, atom.Br, atom.Hr,
		atom.B, atom.Strong, atom.I, atom.Em, atom.Del, atom.S, atom.Strike:
		to = addElement(to, n.DataAtom)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		t.addInlineCode(to, n)
		return
	case atom.Sup, atom.Sub:
		if t.inCode && n.DataAtom == atom.Sup {
			addText(to, "^")
		}
		to = addElement(to, n.DataAtom)
	case atom.Math:
		if tex := texOf(n); tex != "" {
			addText(addElement(to, atom.Code), tex)
			return
		}
	case atom.Label:
		defer addText(to, " ")
	default:
		if htmlscan.IsBlock(n) {
			to = addElement(to, atom.Div)
		}
	}
	t.copyChildren(to, n)
}

// isHeadingsOwnLink reports whether a link fills a heading, and leads to a place on the same page or route.
func isHeadingsOwnLink(a *html.Node) bool {
	href, parent := htmltree.Attr(a, "href"), a.Parent
	isHeading := slices.Contains([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, parent.DataAtom)
	return isHeading && parent.FirstChild == parent.LastChild && strings.HasPrefix(href, "#") && weburl.Route(href) != href
}

func (t tidier) inTable(name atom.Atom) atom.Atom {
	if t.inGrid {
		return name
	}
	return atom.Div
}

// url returns the absolute URL in an attribute, or "" if a reader could not follow it.
func (t tidier) url(n *html.Node, attribute string) string {
	if !htmltree.HasAttr(n, attribute) {
		return ""
	}
	url := t.page.Resolve(htmltree.Attr(n, attribute))
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "javascript", "vbscript", "data", "blob":
		return ""
	}
	return url
}

func (t tidier) addPicture(to, n *html.Node) {
	alt := htmltree.Attr(n, "alt")
	if url := cmp.Or(t.url(n, "data-src"), t.url(n, "src")); url != "" { // a lazy picture's src is a placeholder
		addElement(to, atom.Img, html.Attribute{Key: "src", Val: url}, html.Attribute{Key: "alt", Val: alt})
	} else {
		addText(to, alt)
	}
}

// addInlineCode adds a code span. That can hold no link, so a link that fills it goes round it.
func (t tidier) addInlineCode(to, n *html.Node) {
	for inner := range n.Descendants() {
		if inner.DataAtom == atom.Pre {
			t.copyChildren(to, n)
			return
		}
	}
	if link := n.FirstChild; link != nil && link == n.LastChild && link.DataAtom == atom.A {
		if url := t.url(link, "href"); url != "" {
			to = addElement(to, atom.A, html.Attribute{Key: "href", Val: url})
		}
	}
	t.inCode = true
	t.copyChildren(addElement(to, atom.Code), n)
}

// texOf returns the source of a formula, which MathJax, KaTeX and MediaWiki keep in it, or "".
func texOf(math *html.Node) string {
	for n := range math.Descendants() {
		if n.DataAtom == atom.Annotation && n.FirstChild != nil && htmltree.Attr(n, "encoding") == "application/x-tex" {
			return n.FirstChild.Data
		}
	}
	return ""
}

// addCode adds a block of code.
func addCode(to, pre *html.Node) {
	code := &html.Node{Type: html.ElementNode, DataAtom: atom.Pre, Data: "pre"}
	copyCode(code, pre)
	if text := htmlscan.NodeText(code); strings.TrimSpace(text) != "" {
		class := html.Attribute{Key: "class", Val: "language-" + languageOf(pre)}
		addText(addElement(to, atom.Pre, class), strings.TrimRight(text, "\n"))
	}
}

var languageClass = lazy.Regexp(`(?:^|\s)(?:language|lang|highlight(?:-source)?)-([\w+#-]+)`)

// languageOf returns the language of a block of code, or "". Highlighters name
// it on the <pre>, on the <code> inside, or on one of their wrappers.
func languageOf(pre *html.Node) string {
	n := pre
	for child := range pre.ChildNodes() {
		if child.DataAtom == atom.Code {
			n = child
		}
	}
	for {
		if m := languageClass().FindStringSubmatch(htmltree.Attr(n, "class")); m != nil && m[1] != "default" && m[1] != "none" {
			return m[1]
		}
		switch n = n.Parent; n.DataAtom {
		case atom.Pre, atom.Div, atom.Figure, atom.Td, atom.Tr, atom.Tbody, atom.Table:
		default:
			return ""
		}
	}
}

// copyCode copies the text and line breaks of a block of code.
func copyCode(to, from *html.Node) {
	for n := from.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			addText(to, n.Data)
		case n.Type != html.ElementNode || htmlscan.IsUnseen(n) || isDecoration(n):
		case n.DataAtom == atom.Br:
			addText(to, "\n")
		case htmlscan.IsBlock(n), n.DataAtom == atom.Code && strings.Contains(htmltree.Attr(n, "class"), "language-"):
			copyCode(addElement(to, atom.Div), n)
		default:
			copyCode(to, n)
		}
	}
}

// lineNumberClasses are those that Pygments, Chroma, Rouge and Hexo give to line numbers.
var lineNumberClasses = []string{"linenos", "lineno", "lnt", "ln", "rouge-gutter", "gutter"}

var headings = []atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}

var permalinkSigns = []string{"¶", "#", "§", "🔗", "\u200b"}

// isDecoration reports whether an element is a control, an icon, a line number or a heading's link to itself.
func isDecoration(n *html.Node) bool {
	if htmltree.Attr(n, "aria-hidden") == "true" && !htmlscan.IsBlock(n) && n.DataAtom != atom.Img { // a block may only be behind a dialog
		return true
	}
	switch n.DataAtom {
	case atom.Input, atom.Select, atom.Textarea, atom.Svg:
		return true
	case atom.Button: // in a heading it is the title of what it unfolds
		isTitle := slices.Contains(headings, n.Parent.DataAtom) && htmlscan.NodeText(n.Parent) == htmlscan.NodeText(n)
		return !isTitle && !htmltree.HasAttr(n, "aria-expanded") && htmltree.Attr(n, "role") != "tab"
	case atom.A:
		return strings.HasPrefix(htmltree.Attr(n, "href"), "#") && slices.Contains(permalinkSigns, htmlscan.NodeText(n))
	case atom.Span, atom.Td:
		return slices.Contains(lineNumberClasses, htmltree.Attr(n, "class")) && strings.Trim(htmlscan.NodeText(n), "0123456789 \n") == ""
	}
	return false
}

func addElement(parent *html.Node, name atom.Atom, attrs ...html.Attribute) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: name, Data: name.String(), Attr: attrs}
	parent.AppendChild(n)
	return n
}

func addText(parent *html.Node, text string) {
	parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
}
