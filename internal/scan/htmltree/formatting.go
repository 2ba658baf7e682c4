package htmltree

import (
	"slices"

	a "golang.org/x/net/html/atom"
)

// A formatting element such as <b> that is ended by anything but its own end tag
// is interrupted: a copy of it is opened before the next text or inline element.

// noteFormatting takes note of a formatting element that has just been opened.
func (b *builder) noteFormatting(atom a.Atom) {
	alike := 0
	for _, e := range b.open {
		if e.atom == atom {
			alike++
		}
	}
	b.crowded = b.crowded || alike > 3
}

// interrupt notes the formatting elements among some that are about to be ended.
func (b *builder) interrupt(ended []openElement) {
	for _, e := range slices.Backward(ended) {
		switch {
		case e.traits&formatting != 0:
			b.inexact = b.inexact || b.crowded
			b.interrupted = slices.Insert(b.interrupted, 0, e)
		case e.traits&marker != 0:
			b.inexact = b.inexact || e.traits&tablePart == 0
			b.interrupted = nil
		}
	}
}

// resume opens the interrupted elements again.
func (b *builder) resume() {
	for _, e := range b.interrupted {
		if !b.inexact {
			b.pushElement(e.name, b.nodes[e.index], e.traits)
		}
	}
	b.interrupted = nil
}

// endFormatting takes an end tag such as </b>. If a block has been opened inside
// the element, the standard moves that out, which the builder does not.
func (b *builder) endFormatting(atom a.Atom) {
	for i, n := range slices.Backward(b.interrupted) {
		if n.atom == atom {
			b.interrupted = slices.Delete(b.interrupted, i, i+1)
			return
		}
	}
	switch i := b.find(atom, marker); {
	case i == 0:
	case b.crowded || b.find(atom, special) == 0:
		b.inexact = true
	default:
		b.interrupt(b.open[i+1:])
		b.open = b.open[:i]
	}
}
