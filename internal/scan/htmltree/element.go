package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// An Element is an element of a page, or its root. The zero Element is empty.
// The strings that its methods return share no memory with the page.
type Element struct {
	doc   *document
	index int32      // in doc.nodes, if node is nil
	node  *html.Node // in the whole tree
}

// IsZero reports whether e is the zero Element.
func (e Element) IsZero() bool { return e.doc == nil }

// Node returns the element in the page's whole tree, which the first call makes.
func (e Element) Node() *html.Node {
	if e.node != nil || e.IsZero() {
		return e.node
	}
	e.doc.wholeOnce.Do(func() { e.doc.whole = e.doc.wholeTree() })
	return e.doc.whole[e.index]
}

// Text returns what htmlscan.NodeText does.
func (e Element) Text() string {
	switch {
	case e.IsZero():
		return ""
	case e.node != nil:
		return htmlscan.NodeText(e.node)
	}
	d := e.doc.newDraft()
	defer d.release()
	d.leaveOutAncestors(e.index)
	return htmlscan.NodeText(d.addWithContent(e.index))
}

// Attr returns the value of an attribute, and whether the element has it.
func (e Element) Attr(name string) (value string, ok bool) {
	n := e.node
	if e.IsZero() {
		return "", false
	}
	if n == nil {
		d := e.doc.newDraft()
		defer d.release()
		n = d.newElement(&e.doc.nodes[e.index])
	}
	return strings.Clone(Attr(n, name)), HasAttr(n, name)
}

// Resolve returns the absolute form of a link in the element's page, or "" if it is not a URL.
func (e Element) Resolve(href string) string {
	return weburl.Resolve(e.doc.baseURL(), e.doc.charset.AsSent(href))
}

// Select returns the elements inside e that match, in document order.
func (e Element) Select(s *Selector) (found []Element) {
	switch {
	case e.IsZero():
	case e.node != nil, e.index > 0 && s.needs > needsAncestors: // a draft of the page for each e would cost more
		for n := range e.Node().Descendants() {
			if n.Type == html.ElementNode && s.group.Match(n) {
				found = append(found, Element{doc: e.doc, node: n})
			}
		}
	default:
		found = e.selectInDraft(s)
	}
	return found
}

func (e Element) selectInDraft(s *Selector) (found []Element) {
	d := e.doc.newDraft()
	defer d.release()
	var all []*html.Node
	nodes := e.doc.nodes
	for i := e.index + 1; e.doc.mayBeInside(i, e.index); i++ {
		if n := &nodes[i]; !n.isElement() || !s.mayMatch(n, e.doc.source) {
			continue
		}
		var candidate *html.Node
		if s.needs == needsAncestors {
			candidate = d.add(i)
		} else {
			if all == nil {
				all = d.addAll(s.needs == needsText)
			}
			candidate = all[i]
		}
		if s.group.Match(candidate) {
			found = append(found, Element{doc: e.doc, index: i})
		}
	}
	return found
}

// mayBeInside reports whether node i, which follows an element, comes before the next element outside that.
func (d *document) mayBeInside(i, element int32) bool {
	return int(i) < len(d.nodes) && (d.nodes[i].parent >= element || !d.nodes[i].isElement())
}

// Attr returns the value of an element's attribute, or "".
func Attr(n *html.Node, name string) string {
	if i := attrIndex(n, name); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// HasAttr reports whether an element has an attribute, even an empty one.
func HasAttr(n *html.Node, name string) bool { return attrIndex(n, name) >= 0 }

func attrIndex(n *html.Node, name string) int {
	return slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return len(a.Key) == len(name) && strings.EqualFold(a.Key, name) })
}
