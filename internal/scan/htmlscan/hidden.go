package htmlscan

import "bytes"

// A look is how an element is drawn, as far as its attributes and those of the
// elements round it tell.
type look uint8

const (
	removed     look = 1 << iota // with all inside it, as by display:none
	invisible                    // by visibility:hidden, which an element inside it may undo
	keepsSpaces                  // as <pre> does
	ownBlock
	blockChildren // as in display:flex

	inherited = removed | invisible | keepsSpaces
	unseen    = removed | invisible
)

// lookOf returns the look of the current start tag's element.
func (w *walker) lookOf(k kind, parent look) look {
	l := usualLook(k, parent)
	if w.mayHide || k&ownText != 0 && string(w.name) == "dialog" {
		return w.restyle(l, parent)
	}
	return l
}

// usualLook returns the look of an element whose attributes say nothing of it.
func usualLook(k kind, parent look) look {
	l := parent & inherited
	if k&block != 0 || parent&blockChildren != 0 {
		l |= ownBlock
	}
	if k&preformatted != 0 {
		l |= keepsSpaces
	}
	if k&undrawn != 0 {
		l |= removed
	}
	return l
}

// restyle applies the current tag's attributes to its usual look.
func (w *walker) restyle(l, parent look) look {
	style := w.attr("style")
	switch display := property(style, "display"); {
	case display == nil:
		if w.hasHidingAttribute() {
			l |= removed
		}
	case equalFold(display, "none"):
		l |= removed
	case equalFold(display, "flex"), equalFold(display, "grid"):
		l |= ownBlock | blockChildren
	case equalFold(display, "contents"):
		l = l&^ownBlock | parent&blockChildren
	case !equalFold(display[:min(len(display), len("inline"))], "inline"):
		l |= ownBlock
	case parent&blockChildren == 0:
		l &^= ownBlock
	}
	switch visibility := property(style, "visibility"); {
	case equalFold(visibility, "hidden"), equalFold(visibility, "collapse"):
		l |= invisible
	case equalFold(visibility, "visible"):
		l &^= invisible
	}
	if equalFold(property(style, "content-visibility"), "hidden") {
		l |= removed
	}
	return l
}

func (w *walker) hasHidingAttribute() bool {
	if hidden := w.attr("hidden"); hidden != nil {
		// React streams a page's parts as <div hidden id="S:1">, and moves them into view.
		return !equalFold(hidden, "until-found") && !bytes.HasPrefix(w.attr("id"), []byte("S:"))
	}
	if string(w.name) == "dialog" {
		return w.attr("open") == nil
	}
	return w.attr("popover") != nil
}

// property returns the value that wins in a style attribute, or nil: the last
// that is !important, or else the last.
func property(style []byte, name string) (winner []byte) {
	settled := false
	for declaration := range bytes.SplitSeq(style, []byte(";")) {
		if key, value, _ := bytes.Cut(declaration, []byte(":")); equalFold(bytes.TrimSpace(key), name) {
			value, _, important := bytes.Cut(value, []byte("!"))
			if value = bytes.TrimSpace(value); len(value) > 0 && (important || !settled) {
				winner, settled = value, important
			}
		}
	}
	return winner
}
