package htmltree

import (
	"slices"
	"strings"
	"sync"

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

	nodes   []node
	phase   phase
	open    []openElement // the first is the document
	doctype htmlscan.Span
	quirks  *bool // nil until it matters
	form    int32 // the index of the <form> whose end tag is still to come, or 0

	interrupted []openElement // see formatting.go; the outermost is first
	crowded     bool          // four formatting elements of one name were open, of which the standard may forget one
}

type openElement struct {
	name   string
	index  int32
	atom   a.Atom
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

var nodeLists = sync.Pool{New: func() any { return new([]node) }}

// build returns a page's nodes, the text that they refer to, and whether they are sure
// to be html.Parse's. As soon as they are not, build stops, unless it is to do its best.
func build(source htmlscan.Source, doBest bool) (text string, nodes []node, isExact bool) {
	list := nodeLists.Get().(*[]node)
	defer nodeLists.Put(list)
	b := &builder{Tokenizer: source.Tokenizer(), nodes: append((*list)[:0], node{kind: documentNode})}
	b.open = append(make([]openElement, 0, 32), openElement{traits: special | scope})
	b.inexact = strings.IndexByte(b.Source, 0) >= 0
	for (doBest || !b.inexact) && b.Next() {
		if !b.Text.IsEmpty() {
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
	*list = b.nodes
	return b.Source, slices.Clone(b.nodes), !b.inexact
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

// add adds text, a comment or a doctype to an open element.
func (b *builder) add(parent *openElement, k kind, span htmlscan.Span) {
	if !span.IsEmpty() {
		b.nodes = append(b.nodes, node{span: span, parent: parent.index, kind: k})
	}
}

// push opens an element whose start tag is implied.
func (b *builder) push(atom a.Atom) {
	b.pushElement(atom.String(), node{atom: atom, kind: htmlElement}, traitsOf(atom))
}

// pushElement adds an element, and opens it unless it is void.
func (b *builder) pushElement(name string, n node, t traits) {
	if len(b.open) > maxDepth {
		b.inexact, b.open = true, b.open[:maxDepth]
	}
	n.parent = b.top().index
	if t&void == 0 {
		b.open = append(b.open, openElement{name, int32(len(b.nodes)), n.atom, t})
	}
	b.nodes = append(b.nodes, n)
}

// insert adds the element of the current start tag.
func (b *builder) insert(atom a.Atom, t traits) {
	b.pushElement(b.Name, node{span: b.Tag, atom: atom, kind: htmlElement}, t)
	if t&formatting != 0 {
		b.noteFormatting(atom)
	}
	if t&rawText == 0 {
		return
	}
	switch atom {
	case a.Title:
		b.add(b.top(), textNode, b.RawText)
	case a.Textarea:
		b.add(b.top(), textNode, b.withoutFirstLineEnd(b.RawText))
	default:
		b.add(b.top(), rawTextNode, b.RawText)
	}
	b.Next() // its end tag
	b.inexact = b.inexact || b.IsCutShort()
	b.open = b.open[:len(b.open)-1]
}

// startsWithReference reports whether text may start with white space that is written as a reference.
func startsWithReference(text string) bool {
	return strings.HasPrefix(text, "&#") || strings.HasPrefix(text, "&NewLine") || strings.HasPrefix(text, "&Tab")
}

func (b *builder) withoutFirstLineEnd(span htmlscan.Span) htmlscan.Span {
	text := span.In(b.Source)
	b.inexact = b.inexact || startsWithReference(text) && strings.ContainsAny(htmlscan.Unescape(text)[:1], "\r\n")
	if strings.HasPrefix(text, "\n") {
		span.Start++
	}
	return span
}

func (b *builder) text(span htmlscan.Span) {
	if top := b.top(); b.phase != withinBody || top.traits&holdsRows != 0 {
		words := strings.TrimLeft(span.In(b.Source), spaces)
		// Words between a table's rows belong before the table.
		b.inexact = b.inexact || startsWithReference(words) || words != "" && top.traits&holdsRows != 0
		if b.phase < withinBody {
			space := htmlscan.Span{Start: span.Start, End: span.End - int32(len(words))}
			if span.Start = space.End; b.phase >= withinHead {
				b.add(top, textNode, space)
			}
		}
		if words != "" {
			b.enterBody()
		}
	}
	if top := b.top(); top.atom == a.Pre && b.isEmpty(top) {
		span = b.withoutFirstLineEnd(span)
	}
	if !span.IsEmpty() {
		b.resume()
		b.add(b.top(), textNode, span)
	}
}

// isEmpty reports whether the innermost open element has no child yet.
func (b *builder) isEmpty(top *openElement) bool {
	last := len(b.nodes) - 1
	b.inexact = b.inexact || b.nodes[last].parent < top.index && last > int(top.index) // a comment after </body> is in the way
	return last == int(top.index)
}

// comment takes a step that has no tag: a comment, a doctype or the last text.
func (b *builder) comment() {
	raw := b.Tag.In(b.Source)
	isDoctype := len(raw) > len("<!doctype") && strings.EqualFold(raw[:len("<!doctype")], "<!doctype")
	isCDATA := b.top().traits&inSVG != 0 && strings.HasPrefix(b.Source[b.Tag.Start:], "<![CDATA[")
	switch {
	case b.IsCutShort(), isCDATA, isDoctype && b.phase != beforeDoctype:
		b.inexact = true
	case isDoctype:
		b.doctype, b.phase = b.Tag, beforeHTML
		b.add(b.top(), doctypeNode, b.Tag)
	case b.phase == afterBody:
		b.add(&b.open[1], commentNode, b.Tag)
	case b.phase == afterHTML:
		b.add(&b.open[0], commentNode, b.Tag)
	default:
		b.add(b.top(), commentNode, b.Tag)
	}
}

func (b *builder) isInQuirksMode() bool {
	if b.quirks == nil {
		quirks := b.doctype.IsEmpty()
		if !quirks {
			_, quirks = readDoctype(b.doctype.In(b.Source))
		}
		b.quirks = &quirks
	}
	return *b.quirks
}
