package htmlscan

import (
	"bytes"
	"slices"
)

// Inside <svg> and <math>, tags such as <title> and <style> hold no raw text
// and may close themselves, so the walker has to know when it is there.

// An openElement is an SVG or MathML element whose end tag is still to come.
type openElement struct {
	name      []byte
	holdsHTML bool // its children are HTML again
	hidden    bool // its text is not drawn
}

// maxForeignDepth bounds the search for an end tag's element.
const maxForeignDepth = 128

func (w *walker) openForeign(name []byte, selfClosing bool) {
	if selfClosing || len(w.foreign) == maxForeignDepth {
		return
	}
	e := openElement{name: name, hidden: w.inHiddenForeign()}
	switch string(w.name) {
	case "title", "desc":
		e.holdsHTML, e.hidden = true, true
	case "foreignobject", "mi", "mo", "mn", "ms", "mtext":
		e.holdsHTML = true
	case "script", "style", "metadata", "annotation", "annotation-xml":
		e.hidden = true
	}
	w.foreign = append(w.foreign, e)
}

func (w *walker) inHiddenForeign() bool {
	return len(w.foreign) > 0 && w.foreign[len(w.foreign)-1].hidden
}

// stepForeign takes a tag met inside SVG or MathML, and reports whether it
// belongs to that language. If not, it is HTML.
func (w *walker) stepForeign(name []byte, selfClosing bool) bool {
	if w.closing {
		for i, e := range slices.Backward(w.foreign) {
			if bytes.EqualFold(e.name, name) {
				w.foreign = w.foreign[:i]
				return true
			}
		}
	}
	if w.foreign[len(w.foreign)-1].holdsHTML {
		return false
	}
	// Without a tree, an end tag that names a usual container is taken to close one.
	if endsForeign(w.name) || w.closing && (slotIn(&tags, keyOf(w.name)).kind&(block|container|anchor) != 0) {
		for len(w.foreign) > 0 && !w.foreign[len(w.foreign)-1].holdsHTML {
			w.foreign = w.foreign[:len(w.foreign)-1]
		}
		return false
	}
	if !w.closing {
		w.openForeign(name, selfClosing)
	}
	return true
}

// endsForeign lists the HTML tags that end an SVG or MathML element left open.
func endsForeign(name []byte) bool {
	switch string(name) {
	case "b", "big", "blockquote", "body", "br", "center", "code", "dd", "div", "dl", "dt", "em", "embed",
		"h1", "h2", "h3", "h4", "h5", "h6", "head", "hr", "i", "img", "li", "listing", "menu", "meta", "nobr",
		"ol", "p", "pre", "ruby", "s", "small", "span", "strong", "strike", "sub", "sup", "table", "tt", "u",
		"ul", "var":
		return true
	}
	return false
}
