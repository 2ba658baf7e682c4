package htmlscan

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The functions here apply the text walk's rules to the nodes of a tree.

// NodeText returns the text that a reader sees in an element, taking the element
// itself for shown. Words are one space apart, unless it is, or is in, an element
// such as <pre> or <script>, whose text is as written.
func NodeText(n *html.Node) string {
	own := lookOfNode(n, 0) &^ unseen
	asWritten := own&keepsSpaces != 0 || n.DataAtom == atom.Script || n.DataAtom == atom.Style
	for outer := n.Parent; outer != nil && !asWritten; outer = outer.Parent {
		asWritten = outer.DataAtom == atom.Pre
	}
	var room [256]byte
	text := appendNodeText(room[:0], n, own)
	if !asWritten {
		text = CollapseSpaces(text)
	}
	return string(text)
}

func appendNodeText(dst []byte, parent *html.Node, outer look) []byte {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.TextNode && outer&unseen == 0 {
			dst = append(dst, n.Data...)
		}
		if n.Type != html.ElementNode || holdsNoText(n) {
			continue
		}
		switch l := lookOfNode(n, outer); {
		case l&removed != 0:
		case n.DataAtom == atom.Br:
			dst = append(dst, '\n')
		case l&ownBlock != 0:
			dst = endLine(appendNodeText(endLine(dst), n, l))
		case n.DataAtom == atom.Sup && endsInDigit(dst):
			start := len(dst)
			if dst = appendNodeText(dst, n, l); len(dst) > start && isDigit(dst[start]) {
				dst = slices.Insert(dst, start, ' ')
			}
		default:
			dst = appendNodeText(dst, n, l)
		}
	}
	return dst
}

func endLine(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(text, '\n')
}

// IsUnseen reports whether an element's name or attributes keep it from a reader.
func IsUnseen(n *html.Node) bool { return holdsNoText(n) || lookOfNode(n, 0)&unseen != 0 }

// IsBlock reports whether an element stands apart from the text round it.
func IsBlock(n *html.Node) bool { return lookOfNode(n, 0)&ownBlock != 0 }

func holdsNoText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Title, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	case atom.Desc, atom.Annotation, atom.AnnotationXml:
		return n.Namespace != ""
	}
	return isInert(n)
}

func isInert(n *html.Node) bool {
	return n.DataAtom == atom.Template && !slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "shadowrootmode" })
}

func kindOfNode(n *html.Node) kind { return slotIn(&tags, keyOf([]byte(n.Data))).kind }

func lookOfNode(n *html.Node, outer look) look {
	k := kindOfNode(n)
	if k&unstacked != 0 {
		return outer
	}
	mayHide := slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return canHide([]byte(a.Key), []byte(a.Val)) })
	if !mayHide && n.DataAtom != atom.Dialog {
		return usualLook(k, outer)
	}
	w := walker{name: []byte(n.Data)}
	for _, a := range n.Attr {
		w.attrs = fmt.Appendf(w.attrs, ` %s="%s"`, a.Key, html.EscapeString(a.Val))
	}
	return w.restyle(usualLook(k, outer), outer)
}

// Parts returns, as HTML in UTF-8, the elements below root that match, or nil if
// none does. Each is a block of its own, and is as visible as it was in the page.
// One inside another comes once.
func Parts(root *html.Node, match func(*html.Node) bool) []byte {
	var out bytes.Buffer
	var visit func(*html.Node, look)
	visit = func(parent *html.Node, outer look) {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			switch {
			case n.Type != html.ElementNode, isInert(n):
			case match(n):
				writePart(&out, n, outer)
			default:
				visit(n, lookOfNode(n, outer))
			}
		}
	}
	visit(root, 0)
	return out.Bytes()
}

func writePart(out *bytes.Buffer, n *html.Node, outer look) {
	start, end := "<div>", "</div>"
	switch {
	case n.Data == "script" && n.Namespace == "" && n.FirstChild != nil: // whoever selects a script wants its text
		n = &html.Node{Type: html.ElementNode, Data: "xmp", Attr: n.Attr, FirstChild: n.FirstChild}
	case outer&removed != 0:
		start = "<div hidden>"
	case outer&invisible != 0:
		start = `<div style="visibility:hidden">`
	}
	if n.Namespace != "" { // its tags mean something else in HTML
		start, end = start+"<"+n.Namespace+">", "</"+n.Namespace+">"+end
	} else if kindOfNode(n)&tablePart&^table != 0 {
		start, end = start+"<table>", "</table>"+end
	}
	out.WriteString(start)
	_ = html.Render(out, n) // it fails only for a tree that no parser makes
	out.WriteString(end)
}
