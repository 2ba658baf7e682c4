package htmlscan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// A Selector is a CSS selector, or several with commas between them.
type Selector struct{ group cascadia.SelectorGroup }

// ParseSelector compiles a selector.
func ParseSelector(css string) (*Selector, error) {
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", css, err)
	}
	return &Selector{group}, nil
}

// A Tree is a parsed page, for selectors.
type Tree struct{ root *html.Node }

// Tree parses an HTML page.
func (s Source) Tree() (Tree, error) {
	root, err := html.Parse(bytes.NewReader(s.Text))
	return Tree{root}, err
}

// Select returns, as HTML in UTF-8, the elements that match, or nil if none does.
// Each is a block of its own, and is as visible as it was in the page. One inside
// another comes once.
func (t Tree) Select(s *Selector) []byte {
	var out bytes.Buffer
	var visit func(*html.Node, look)
	visit = func(parent *html.Node, outer look) {
		for n := range parent.ChildNodes() {
			switch {
			case n.Type != html.ElementNode, isInert(n):
			case s.group.Match(n):
				writePart(&out, n, outer)
			default:
				visit(n, lookOfNode(n, outer))
			}
		}
	}
	visit(t.root, 0)
	return out.Bytes()
}

func isInert(n *html.Node) bool {
	return n.Data == "template" && !slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "shadowrootmode" })
}

func lookOfNode(n *html.Node, outer look) look {
	w := walker{name: []byte(n.Data)}
	k := slotIn(&tags, keyOf(w.name)).kind
	if k&unstacked != 0 {
		return outer
	}
	for _, a := range n.Attr {
		w.attrs = fmt.Appendf(w.attrs, ` %s="%s"`, a.Key, html.EscapeString(a.Val))
		w.mayHide = w.mayHide || canHide([]byte(a.Key), []byte(a.Val))
	}
	return w.lookOf(k, outer)
}

func writePart(out *bytes.Buffer, n *html.Node, outer look) {
	start, end := "<div>", "</div>"
	switch {
	case n.Data == "script" && n.FirstChild != nil: // whoever selects a script wants its text
		n = &html.Node{Type: html.ElementNode, Data: "xmp", Attr: n.Attr, FirstChild: n.FirstChild}
	case outer&removed != 0:
		start = "<div hidden>"
	case outer&invisible != 0:
		start = `<div style="visibility:hidden">`
	}
	if slotIn(&tags, keyOf([]byte(n.Data))).kind&tablePart&^table != 0 {
		start, end = start+"<table>", "</table>"+end
	}
	out.WriteString(start)
	_ = html.Render(out, n) // it fails only for a tree that no parser makes
	out.WriteString(end)
}
