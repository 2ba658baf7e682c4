package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	a "golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

const (
	maxDepth = 512 // html.Parse and browsers nest no deeper
	spaces   = " \t\n\f\r"
)

// A builder follows the HTML standard's tree construction, as html.Parse does,
// for the pages that need no element moved.
type builder struct {
	*htmlscan.Tokenizer
	inexact bool // it has met something that html.Parse may treat otherwise

	phase  phase
	quirks bool
	open   []openElement // the first is the document
	form   *html.Node    // the <form> whose end tag is still to come

	interrupted []*html.Node // see formatting.go; the outermost is first
	crowded     bool         // four formatting elements of one name were open, of which the standard may forget one

	room    []html.Node // for later nodes
	growing *html.Node  // the text node that grown holds
	grown   strings.Builder
}

type openElement struct {
	*html.Node
	traits traits
}

// A phase is how far the builder has come among <html>, <head> and <body>.
type phase int

const (
	beforeDoctype phase = iota
	beforeHTML
	beforeHead
	withinHead
	afterHead
	withinBody
	afterBody
	afterHTML
)

// build returns a page's tree, and whether that is sure to be html.Parse's.
// As soon as it is not, build stops, unless it is to do its best.
func build(source htmlscan.Source, doBest bool) (root *html.Node, isExact bool) {
	root = &html.Node{Type: html.DocumentNode}
	b := &builder{Tokenizer: source.Tokenizer(), quirks: true, open: append(make([]openElement, 0, 32), openElement{root, special | scope})}
	b.inexact = strings.IndexByte(b.Source, 0) >= 0
	for (doBest || !b.inexact) && b.Next() {
		if b.Text != "" {
			b.text(b.Text)
		}
		switch {
		case b.Name == "":
			b.comment()
		case b.Closing:
			b.endTag()
		default:
			b.startTag()
		}
	}
	b.reach(withinBody)
	return root, !b.inexact
}

func (b *builder) top() *openElement { return &b.open[len(b.open)-1] }

// reach moves on to a phase, and implies the tags that the page has left out.
func (b *builder) reach(goal phase) {
	for ; b.phase < goal; b.phase++ {
		switch b.phase {
		case beforeHTML:
			b.push(a.Html)
		case beforeHead:
			b.push(a.Head)
		case withinHead:
			b.open = b.open[:2]
		case afterHead:
			b.push(a.Body)
		}
	}
}

// enterBody makes ready for what belongs in <body>, even after its end tag.
func (b *builder) enterBody() {
	b.reach(withinBody)
	b.phase = withinBody
}

// add appends a node to parent. Nodes are allocated many at a time.
func (b *builder) add(parent *html.Node, kind html.NodeType, data string) *html.Node {
	if len(b.room) == 0 {
		const bytesPerNode, most = 16, 256
		b.room = make([]html.Node, min((len(b.Source)-b.Start)/bytesPerNode+4, most))
	}
	n := &b.room[0]
	b.room = b.room[1:]
	n.Type, n.Data = kind, data
	parent.AppendChild(n)
	return n
}

// push opens an element whose start tag is implied.
func (b *builder) push(name a.Atom) { b.pushElement(name.String(), name, traitsOf(name)) }

// pushElement adds an element, and opens it unless it is void.
func (b *builder) pushElement(name string, atom a.Atom, t traits) *html.Node {
	if len(b.open) > maxDepth {
		b.inexact, b.open = true, b.open[:maxDepth]
	}
	n := b.add(b.top().Node, html.ElementNode, name)
	n.DataAtom = atom
	if t&void == 0 {
		b.open = append(b.open, openElement{n, t})
	}
	return n
}

// insert adds the element of the current start tag.
func (b *builder) insert(atom a.Atom, t traits) {
	n := b.pushElement(b.Name, atom, t)
	n.Attr = b.Attributes()
	if t&formatting != 0 {
		b.noteFormatting(n)
	}
	if t&rawText != 0 {
		text := b.RawText()
		if atom == a.Textarea {
			text = withoutFirstLineEnd(text)
		}
		b.addText(text)
		b.Next() // its end tag
		b.inexact = b.inexact || b.IsCutShort()
		b.open = b.open[:len(b.open)-1]
	}
}

func withoutFirstLineEnd(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}

func (b *builder) text(text string) {
	switch {
	case b.phase < withinBody:
		words := strings.TrimLeft(text, spaces)
		if b.phase >= withinHead {
			b.addText(text[:len(text)-len(words)])
		}
		if text = words; text != "" {
			b.enterBody()
		}
	case b.top().traits&holdsRows != 0: // words there belong before the table
		b.inexact = b.inexact || strings.TrimLeft(text, spaces) != ""
	case b.phase > withinBody && strings.TrimLeft(text, spaces) != "":
		b.enterBody()
	}
	if top := b.top(); top.DataAtom == a.Pre && top.FirstChild == nil {
		text = withoutFirstLineEnd(text)
	}
	if text != "" {
		b.resume()
		b.addText(text)
	}
}

func (b *builder) addText(text string) {
	parent := b.top().Node
	switch last := parent.LastChild; {
	case text == "":
	case last == nil || last.Type != html.TextNode:
		b.add(parent, html.TextNode, text)
	default: // a tag between them was ignored
		if last != b.growing {
			b.growing = last
			b.grown.Reset()
			b.grown.WriteString(last.Data)
		}
		b.grown.WriteString(text)
		last.Data = b.grown.String()
	}
}

// comment takes a step that has no tag: a comment, a doctype or the last text.
func (b *builder) comment() {
	if b.IsCutShort() {
		b.inexact = true
		return
	}
	if b.Start == b.End {
		return
	}
	switch token := b.Token(); {
	case token.Type == html.DoctypeToken && b.phase == beforeDoctype:
		b.doctype()
	case token.Type != html.CommentToken:
		b.inexact = true
	case b.phase == afterBody:
		b.add(b.open[1].Node, html.CommentNode, token.Data)
	case b.phase == afterHTML:
		b.add(b.open[0].Node, html.CommentNode, token.Data)
	default:
		b.add(b.top().Node, html.CommentNode, token.Data)
	}
}

// doctype has html.Parse read the doctype. In quirks mode, it leaves a <table> inside a <p>.
func (b *builder) doctype() {
	sample, _ := html.Parse(strings.NewReader(b.Source[b.Start:b.End] + "<p><table>")) // it fails only on deep pages
	doctype, body := sample.FirstChild, sample.LastChild.LastChild
	sample.RemoveChild(doctype)
	b.top().AppendChild(doctype)
	b.quirks, b.phase = body.LastChild.DataAtom == a.P, beforeHTML
}

// island has html.Parse read the <svg>, <math> or <template> that starts here.
// Their rules are many, but if their tags pair off they do not touch the rest of the page.
func (b *builder) island() {
	start, isTemplate := b.Start, b.Name == "template"
	var open []string
	elements := 0
	for more := true; more; more = len(open) > 0 && b.Next() {
		if b.Name != "" && !b.Closing {
			elements++
		}
		switch {
		case b.Name == "":
		case b.Closing && open[len(open)-1] == b.Name:
			open = open[:len(open)-1]
		case b.Closing:
			b.inexact = true
			return
		case b.SelfClosing && (!isTemplate || slices.Contains(open, "svg")), isTemplate && traitsOf(b.Atom())&void != 0:
		default:
			open = append(open, b.Name)
		}
	}
	// A comment after it shows that the parser has come out of it at the same place.
	context := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: a.Div}
	nodes, err := html.ParseFragment(strings.NewReader(b.Source[start:b.End]+"<!---->"), context)
	if err != nil || len(open) > 0 || len(nodes) != 2 || nodes[1].Type != html.CommentNode || len(b.open)+depthOf(nodes[0]) > maxDepth {
		b.inexact = true
		return
	}
	for n := range nodes[0].Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		elements--
		// HTML inside SVG can end elements outside it, and the fragment is never in quirks mode.
		b.inexact = b.inexact || n.Namespace == "" && !isTemplate || b.quirks && n.DataAtom == a.Table
	}
	b.inexact = b.inexact || elements != 1 // a tag was dropped or implied
	b.top().AppendChild(nodes[0])
}

func depthOf(n *html.Node) (depth int) {
	for child := range n.ChildNodes() {
		depth = max(depth, depthOf(child))
	}
	return depth + 1
}
