package htmlscan

import "bytes"

// An Anchor is an <a> or <area> with an href.
type Anchor struct {
	Href string // unresolved
	Text string // what it shows, or else the alt text of its picture
	Rel  string
}

// Anchors returns the links of an HTML page in document order, and its first
// <base href>, or nil.
func (s Source) Anchors() (anchors []Anchor, base []byte) {
	var text []byte
	w := s.walker()
	for w.nextNotPlain(false) {
		switch {
		case w.closing || w.templates > 0:
		case string(w.name) == "a" || w.isStartOf("area"):
			if href := w.href(); href != nil {
				text = w.appendLinkText(text[:0])
				anchors = append(anchors, Anchor{s.AsSent(string(href)), string(text), string(bytes.TrimSpace(w.attr("rel")))})
			}
		case base == nil && w.isStartOf("base"):
			base = w.attr("href")
		}
	}
	return anchors, base
}

// AsSent returns a link of the page with its query in the page's charset, as browsers send it.
func (s Source) AsSent(href string) string {
	if s.charset == nil {
		return href
	}
	return string(encodeQuery([]byte(href), s.charset))
}

// appendLinkText appends the Text of the current start tag's Anchor to an empty dst.
func (w *walker) appendLinkText(dst []byte) []byte {
	content, alt := w.linkContent()
	if bytes.IndexByte(content, '<') < 0 {
		dst = appendUnescaped(dst, content)
	} else {
		dst = Source{Text: content}.AppendText(dst)
	}
	if dst = CollapseSpaces(dst); len(dst) > 0 {
		return dst
	}
	return CollapseSpaces(append(dst, alt...))
}

// linkContent returns the HTML inside the current link, and the first alt text
// there. A link that is left open ends at the next link, or with its table cell.
func (w *walker) linkContent() (content, alt []byte) {
	if string(w.name) == "area" {
		return nil, w.attr("alt")
	}
	if w.selfClosing && w.mayCloseItself() {
		return nil, nil
	}
	inner, tables := walker{src: w.src[w.pos:], xml: w.xml, scripting: true}, 0
	for from := 0; inner.next(); from = inner.pos {
		switch name := string(inner.name); {
		case name == "table" && !inner.closing:
			tables++
		case name == "table" && tables > 0:
			tables--
		case name == "a", tables == 0 && slotIn(&tags, keyOf(inner.name)).kind&tablePart != 0:
			return inner.src[:from+len(inner.text)], alt
		case name == "img" && len(alt) == 0:
			alt = inner.attr("alt")
		}
	}
	return inner.src, alt
}
