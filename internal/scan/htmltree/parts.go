package htmltree

import (
	"strings"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

// Parts returns what htmlscan.Parts does for the elements of a page's root that match.
func (e Element) Parts(s *Selector) []byte {
	if e.node != nil {
		return htmlscan.Parts(e.node, s.group.Match)
	}
	found := e.selectInDraft(s)
	d := e.doc.newDraft()
	defer d.release()
	root, chosen := d.add(0), map[*html.Node]bool{}
	var next int32
	for _, part := range found {
		if part.index < next { // it is inside the part before
			continue
		}
		n, content := d.add(part.index), d.newNode(html.RawNode, "")
		if content.Data, next = e.doc.innerHTML(part.index); content.Data != "" {
			n.AppendChild(content)
		}
		chosen[n] = true
	}
	return htmlscan.Parts(root, func(n *html.Node) bool { return chosen[n] })
}

// innerHTML returns an element's content, without comments, and the index of the
// next element outside it. Copying tags and text as they were written is several
// times as quick as making nodes for html.Render.
func (d *document) innerHTML(element int32) (content string, next int32) {
	var out strings.Builder
	open := element // the innermost element whose end tag is still to be written
	endInside := func(outer int32) {
		for ; open != outer; open = d.nodes[open].parent {
			d.writeEndTag(&out, &d.nodes[open])
		}
	}
	for next = element + 1; d.mayBeInside(next, element); next++ {
		n := &d.nodes[next]
		if n.parent < element || n.kind == commentNode {
			continue
		}
		endInside(n.parent)
		raw := n.span.In(d.source)
		switch {
		case n.isElement() && raw == "":
			raw = "<" + n.atom.String() + ">"
		case n.kind == textNode && strings.Contains(raw, "<"): // it could form a tag with the next text
			raw = strings.ReplaceAll(raw, "<", "&lt;")
		}
		out.WriteString(raw)
		if n.isElement() {
			open = next
		}
	}
	endInside(element)
	return out.String(), next
}

func (d *document) writeEndTag(out *strings.Builder, n *node) {
	tag, name := n.span.In(d.source), n.atom.String()
	if n.kind == htmlElement && traitsOf(n.atom)&void != 0 || n.kind == svgElement && strings.HasSuffix(tag, "/>") {
		return
	}
	if name == "" {
		name = tag[len("<"):strings.IndexAny(tag, spaces+"/>")]
	}
	out.WriteString("</")
	out.WriteString(name)
	out.WriteString(">")
}
