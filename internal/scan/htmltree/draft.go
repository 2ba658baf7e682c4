package htmltree

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

// A draft is a tree of html.Nodes for some nodes of a document, which are added
// in the order of their indexes. Its nodes are valid until it is released.
type draft struct {
	*document
	path []drafted // the last element that was added, after its ancestors

	nodeRoom room[html.Node]
	attrRoom room[html.Attribute]
	all      []*html.Node

	growing *html.Node // the text node that grown holds
	grown   strings.Builder
}

type drafted struct {
	index int32
	node  *html.Node
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

func (d *document) newDraft() *draft {
	fresh := drafts.Get().(*draft)
	fresh.document = d
	return fresh
}

func (d *draft) release() {
	d.document, d.path, d.growing = nil, d.path[:0], nil
	d.nodeRoom.reset()
	d.attrRoom.reset()
	drafts.Put(d)
}

// wholeTree returns every node, by its index, in memory of its own.
func (d *document) wholeTree() []*html.Node { return (&draft{document: d}).addAll(true) }

// addAll adds the elements, or every node, to an empty draft, and returns them by their indexes.
func (d *draft) addAll(withText bool) []*html.Node {
	d.all = slices.Grow(d.all[:0], len(d.nodes))[:len(d.nodes)]
	for i := range d.nodes {
		if withText || i == 0 || d.nodes[i].isElement() {
			d.all[i] = d.add(int32(i))
		}
	}
	return d.all
}

// addWithContent adds an element and all that is inside it.
func (d *draft) addWithContent(element int32) *html.Node {
	n := d.add(element)
	for i := element + 1; d.mayBeInside(i, element); i++ {
		if d.nodes[i].parent >= element {
			d.add(i)
		}
	}
	return n
}

// leaveOutAncestors puts one node in place of an element's ancestors: a <pre>, if one of them is.
func (d *draft) leaveOutAncestors(element int32) {
	parent, standIn := d.nodes[element].parent, d.newNode(html.ElementNode, "")
	for i := parent; i > 0; i = d.nodes[i].parent {
		if d.nodes[i].atom == atom.Pre {
			standIn.DataAtom = atom.Pre
		}
	}
	d.path = append(d.path, drafted{parent, standIn})
}

// add adds a node, and those of its ancestors that the draft lacks.
func (d *draft) add(i int32) *html.Node {
	n := &d.nodes[i]
	if n.kind == documentNode {
		d.path = append(d.path[:0], drafted{0, d.newNode(html.DocumentNode, "")})
		return d.path[0].node
	}
	depth := len(d.path)
	for depth > 0 && d.path[depth-1].index > n.parent {
		depth--
	}
	if depth == 0 || d.path[depth-1].index != n.parent {
		d.add(n.parent)
		depth = len(d.path)
	}
	parent, raw := d.path[depth-1].node, n.span.In(d.source)
	var added *html.Node
	switch n.kind {
	case textNode:
		return d.addText(parent, htmlscan.Unescape(raw))
	case rawTextNode:
		return d.addText(parent, raw)
	case commentNode:
		added = d.newNode(html.CommentNode, htmlscan.ReadComment(raw))
	case doctypeNode:
		added, _ = readDoctype(raw)
	default:
		added = d.newElement(n)
		d.path = append(d.path[:depth], drafted{i, added})
	}
	parent.AppendChild(added)
	return added
}

func (d *draft) addText(parent *html.Node, text string) *html.Node {
	last := parent.LastChild
	if last == nil || last.Type != html.TextNode {
		parent.AppendChild(d.newNode(html.TextNode, text))
		return parent.LastChild
	}
	// A tag between the two texts was ignored.
	if last != d.growing {
		d.growing = last
		d.grown.Reset()
		d.grown.WriteString(last.Data)
	}
	d.grown.WriteString(text)
	last.Data = d.grown.String()
	return last
}

func (d *draft) newNode(kind html.NodeType, data string) *html.Node {
	n := &d.nodeRoom.free(1)[:1][0]
	d.nodeRoom.take(1)
	*n = html.Node{Type: kind, Data: data}
	return n
}

func (d *draft) newElement(from *node) *html.Node {
	n := d.newNode(html.ElementNode, from.atom.String())
	n.DataAtom = from.atom
	if !from.span.IsEmpty() {
		const usual = 8 // attributes; more are allocated apart
		var attrs []html.Attribute
		if n.Data, attrs = htmlscan.ReadTag(from.span.In(d.source), d.attrRoom.free(usual)); len(attrs) > 0 {
			n.Attr = slices.Clip(attrs)
			d.attrRoom.take(min(len(attrs), usual))
		}
	}
	if from.kind == svgElement {
		adjustSVG(n)
	} else if len(n.Attr) > 1 && traitsOf(from.atom)&formatting != 0 { // as html.Parse does
		slices.SortFunc(n.Attr, func(x, y html.Attribute) int { return cmp.Compare(x.Key, y.Key) })
	}
	return n
}

// readDoctype has html.Parse read a doctype. In quirks mode, it leaves a <table> inside a <p>.
func readDoctype(raw string) (doctype *html.Node, quirks bool) {
	sample, _ := html.Parse(strings.NewReader(raw + "<p><table>")) // it fails only on deep pages
	doctype, body := sample.FirstChild, sample.LastChild.LastChild
	sample.RemoveChild(doctype)
	return doctype, body.LastChild.DataAtom == atom.P
}

// A room allocates values many at a time, and can hand them out again.
type room[T any] struct {
	blocks      [][]T
	block, used int // the current block, and how much of it is taken
}

// free returns an empty slice with room for n values, which are not yet taken.
func (r *room[T]) free(n int) []T {
	const blockSize = 256
	if r.used+n > blockSize {
		r.block, r.used = r.block+1, 0
	}
	if r.block == len(r.blocks) {
		r.blocks = append(r.blocks, make([]T, blockSize))
	}
	return r.blocks[r.block][r.used : r.used : r.used+n]
}

func (r *room[T]) take(n int) { r.used += n }

func (r *room[T]) reset() { r.block, r.used = 0, 0 }
