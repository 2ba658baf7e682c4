package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
)

// A tidier copies content with only the elements and attributes that Markdown can
// express. The converter changes the tree that it is given, and is slow for each node.
type tidier struct {
	page    htmltree.Element // it resolves links
	leftOut map[*html.Node]bool
	inGrid  bool // the innermost table is written as a table
}

func tidyCopy(page htmltree.Element, c content) *html.Node {
	t := tidier{page: page, leftOut: c.leftOut}
	root := &html.Node{Type: html.DocumentNode}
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
		if url := t.url(n, "href"); url != "" {
			to = addElement(to, atom.A, html.Attribute{Key: "href", Val: url})
		}
	case atom.Table:
		t.inGrid = isGrid(n)
		to = addElement(to, t.inTable(n.DataAtom))
	case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
		to = addElement(to, t.inTable(n.DataAtom))
	case atom.Td, atom.Th:
		to = addElement(to, t.inTable(n.DataAtom), spans(n)...)
	case atom.Caption: // it goes before its table
		caption := addElement(to, atom.P)
		if t.inGrid {
			to.RemoveChild(caption)
			to.Parent.InsertBefore(caption, to)
		}
		to = caption
	case atom.Ul, atom.Ol, atom.Li:
		if t.inGrid { // a cell can hold only lines
			to = addElement(to, atom.Div)
		} else {
			to = addElement(to, n.DataAtom, html.Attribute{Key: "start", Val: cmp.Or(htmltree.Attr(n, "start"), "1")})
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.P, atom.Blockquote, atom.Br, atom.Hr,
		atom.B, atom.Strong, atom.I, atom.Em, atom.Del, atom.S, atom.Strike:
		to = addElement(to, n.DataAtom)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		t.addInlineCode(to, n)
		return
	default:
		if htmlscan.IsBlock(n) {
			to = addElement(to, atom.Div)
		}
	}
	t.copyChildren(to, n)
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
	t.copyChildren(addElement(to, atom.Code), n)
}

var languageClass = regexp.MustCompile(`(?:^|\s)(?:language|lang|highlight(?:-source)?)-([\w+#-]+)`)

// addCode adds a block of code. Highlighters name its language on it, inside it or just outside.
func addCode(to, pre *html.Node) {
	code := &html.Node{Type: html.ElementNode, DataAtom: atom.Pre, Data: "pre"}
	copyCode(code, pre)
	text := htmlscan.NodeText(code)
	if strings.TrimSpace(text) == "" {
		return
	}
	var language string
	n, tries := pre, 3
	if pre.LastChild.DataAtom == atom.Code {
		n, tries = pre.LastChild, 4
	}
	for ; n != nil && tries > 0 && language == ""; n, tries = n.Parent, tries-1 {
		if m := languageClass.FindStringSubmatch(htmltree.Attr(n, "class")); m != nil && m[1] != "default" && m[1] != "none" {
			language = "language-" + m[1]
		}
	}
	addText(addElement(to, atom.Pre, html.Attribute{Key: "class", Val: language}), strings.TrimRight(text, "\n"))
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
		case htmlscan.IsBlock(n):
			copyCode(addElement(to, atom.Div), n)
		default:
			copyCode(to, n)
		}
	}
}

// lineNumberClasses are those that Pygments, Chroma, Rouge and Hexo give to line numbers.
var lineNumberClasses = []string{"linenos", "lineno", "lnt", "ln", "rouge-gutter", "gutter"}

var permalinkSigns = []string{"¶", "#", "§", "🔗", "\u200b"}

// isDecoration reports whether an element is a control, an icon, a line number or a heading's link to itself.
func isDecoration(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Input, atom.Select, atom.Textarea, atom.Svg:
		return true
	case atom.Button: // in a heading it is the title of what it unfolds
		return !htmltree.HasAttr(n, "aria-expanded") && htmltree.Attr(n, "role") != "tab"
	case atom.A:
		return strings.HasPrefix(htmltree.Attr(n, "href"), "#") && slices.Contains(permalinkSigns, htmlscan.NodeText(n))
	case atom.Span, atom.Td:
		return slices.Contains(lineNumberClasses, htmltree.Attr(n, "class")) && strings.Trim(htmlscan.NodeText(n), "0123456789 \n") == ""
	}
	return false
}

// isGrid reports whether a table holds data that a Markdown table can, and does not lay out the page.
func isGrid(table *html.Node) bool {
	cells := 0
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table, atom.Pre, atom.Blockquote, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			return false
		case atom.Td, atom.Th:
			cells++
		}
	}
	return cells > 1 && htmltree.Attr(table, "role") != "presentation"
}

// spans returns a cell's colspan and rowspan, held to a size that real tables have.
func spans(cell *html.Node) (attrs []html.Attribute) {
	const most = 50
	for _, name := range []string{"colspan", "rowspan"} {
		if n, _ := strconv.Atoi(htmltree.Attr(cell, name)); n > 1 {
			attrs = append(attrs, html.Attribute{Key: name, Val: strconv.Itoa(min(n, most))})
		}
	}
	return attrs
}

func addElement(parent *html.Node, name atom.Atom, attrs ...html.Attribute) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: name, Data: name.String(), Attr: attrs}
	parent.AppendChild(n)
	return n
}

func addText(parent *html.Node, text string) {
	parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
}
