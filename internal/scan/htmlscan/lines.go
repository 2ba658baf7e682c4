package htmlscan

import "bytes"

// Lines holds the line, from 1, of each URL in the lists of an Outline that have the same names.
type Lines struct{ Links, Actions, Resources, Related []int }

// A LineCounter turns offsets into lines. It is quickest when they come in order.
type LineCounter struct {
	Text []byte

	lineEnd        []byte
	offset, breaks int // as last asked for
}

// At returns the line, from 1, that holds an offset.
func (c *LineCounter) At(offset int) int {
	if c.lineEnd == nil {
		if c.lineEnd = []byte("\n"); !bytes.Contains(c.Text, c.lineEnd) {
			c.lineEnd = []byte("\r")
		}
	}
	if offset >= c.offset {
		c.breaks += bytes.Count(c.Text[c.offset:offset], c.lineEnd)
	} else {
		c.breaks -= bytes.Count(c.Text[offset:c.offset], c.lineEnd)
	}
	c.offset = offset
	return c.breaks + 1
}

// noteLines gives a line to each URL that the current tag has added.
func (o *Outline) noteLines(w *walker, counter *LineCounter) {
	note := func(lines []int, urls [][]byte) []int {
		for _, url := range urls[len(lines):] {
			offset := cap(w.src) - cap(url)
			if len(url) == 0 || offset < 0 || offset >= len(w.src) || &w.src[offset] != &url[0] { // it was unescaped
				offset = w.nearestOffset(url)
			}
			lines = append(lines, counter.At(offset))
		}
		return lines
	}
	o.Lines.Links, o.Lines.Actions = note(o.Lines.Links, o.Links), note(o.Lines.Actions, o.Actions)
	o.Lines.Resources, o.Lines.Related = note(o.Lines.Resources, o.Resources), note(o.Lines.Related, o.Related)
}

// nearestOffset returns where the start of a URL is in the current tag, or else where that tag is.
func (w *walker) nearestOffset(url []byte) int {
	tag := max(w.pos-len(w.content)-len(w.attrs), 0)
	start, _, _ := bytes.Cut(url, []byte("&"))
	return tag + max(bytes.Index(w.src[tag:w.pos], start), 0)
}
