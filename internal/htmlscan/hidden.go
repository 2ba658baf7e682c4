package htmlscan

import (
	"bytes"
	"slices"
)

// A hiddenElement is one that a browser would not draw, and whose end tag is
// still to come. Its text is taken back at that tag. So where the tag is left
// out, and only a tree could tell where the element ends, no text is lost.
type hiddenElement struct {
	name      string
	textStart int
	nested    int // open elements of the same name inside it
}

type hiddenElements []hiddenElement

// maxHidden bounds the work for each tag.
const maxHidden = 16

// open takes a start tag, met after textLen bytes of text.
func (h *hiddenElements) open(w *walker, textLen int) {
	for i := range *h {
		if e := &(*h)[i]; e.name == string(w.name) {
			e.nested++
		}
	}
	if w.isHidden() {
		*h = append((*h)[max(len(*h)+1-maxHidden, 0):], hiddenElement{name: string(w.name), textStart: textLen})
	}
}

// close takes an end tag, and returns the text without that element's, if it is hidden.
func (h *hiddenElements) close(name, text []byte) []byte {
	for i, e := range slices.Backward(*h) {
		if e.name == string(name) {
			if (*h)[i].nested--; e.nested == 0 {
				*h, text = (*h)[:i], text[:e.textStart]
			}
		}
	}
	return text
}

// isHidden reports whether the current start tag keeps its content from view.
func (w *walker) isHidden() bool {
	switch string(w.name) {
	case "audio", "canvas", "datalist", "meter", "progress", "rp", "video":
		return true
	case "dialog":
		return w.attr("open") == nil
	case "html", "body", "img", "input": // hidden only until a script has run, or without content
		return false
	}
	if !w.mayHide {
		return false
	}
	if hidden := w.attr("hidden"); hidden != nil {
		// React streams a page's parts as <div hidden id="S:1">, and moves them into view.
		return !equalFold(hidden, "until-found") && !bytes.HasPrefix(w.attr("id"), []byte("S:"))
	}
	for declaration := range bytes.SplitSeq(w.attr("style"), []byte(";")) {
		if property, value, _ := bytes.Cut(declaration, []byte(":")); equalFold(bytes.TrimSpace(property), "display") {
			value, _, _ = bytes.Cut(value, []byte("!"))
			return equalFold(bytes.TrimSpace(value), "none")
		}
	}
	return false
}
