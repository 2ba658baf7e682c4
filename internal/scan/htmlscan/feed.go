package htmlscan

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

// IsFeed reports whether s is an RSS or Atom feed, whatever type it was served as.
func (s Source) IsFeed() bool {
	w, _ := s.feed()
	return w != nil
}

// feed returns a walker at the root element of a feed, or nil.
func (s Source) feed() (w *walker, isAtom bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(s.Text), []byte("<")) {
		return nil, false
	}
	w = &walker{src: s.Text, xml: true, notHTML: true}
	for w.next() && w.name == nil { //nolint:revive // past the declaration and comments
	}
	switch name := string(w.name); {
	case name == "rss", name == "rdf:rdf" && bytes.Contains(w.attrs, []byte("/rss/")):
		return w, false
	case name == "feed" && (bytes.Contains(bytes.ToLower(w.attrs), []byte("/atom")) || bytes.Contains(s.Text, []byte("<entry"))):
		return w, true
	}
	return nil, false
}

// appendFeed appends the text of each field of a feed as a block.
func appendFeed(dst []byte, w *walker, isAtom bool) []byte {
	var summary, content []byte // of the current entry
	for w.next() {
		dst = append(appendUnescaped(dst, w.text), w.content...)
		if w.name == nil {
			continue
		}
		dst = append(dst, Break)
		name := string(w.name)
		if name == "item" || name == "entry" {
			dst, summary, content = appendEntry(dst, summary, content), summary[:0], content[:0]
		}
		if w.closing || w.selfClosing {
			continue
		}
		switch name {
		case "description", "summary":
			summary = appendField(summary, w, isAtom)
		case "content:encoded", "content":
			content = appendField(content, w, isAtom)
		case "title", "subtitle", "tagline", "info", "rights", "copyright", "itunes:summary", "media:description":
			dst = appendField(dst, w, isAtom)
		case "link", "guid", "id", "uri", "url", "icon", "logo", "docs", "generator", "language", "ttl", "lastbuilddate",
			"comments", "wfw:commentrss", "sy:updateperiod", "post-id": // for programs
			appendField(nil, w, isAtom)
		}
	}
	return appendEntry(dst, summary, content)
}

// appendEntry leaves out a summary that only repeats how the content begins.
func appendEntry(dst, summary, content []byte) []byte {
	opening := bytes.TrimRight(CollapseSpaces(bytes.Clone(summary)), " .…[]")
	if !bytes.HasPrefix(CollapseSpaces(bytes.Clone(content)), opening) {
		dst = append(dst, summary...)
	}
	return append(dst, content...)
}

// appendField appends the text of the element that w has just entered, and moves to its end.
func appendField(dst []byte, w *walker, isAtom bool) []byte {
	name, format := string(w.name), w.attr("type")
	isEscaped := !bytes.Contains(format, []byte("xhtml"))
	// Atom 0.3 says so. In Atom 1.0 it is content of any media type but text and XML.
	isBase64 := equalFold(w.attr("mode"), "base64") || isAtom && w.attr("mode") == nil && bytes.Contains(format, []byte("/")) &&
		!bytes.HasPrefix(format, []byte("text/")) && !bytes.HasSuffix(format, []byte("xml"))
	var value []byte
	for start := w.pos; w.next(); start = w.pos {
		if isEscaped {
			value = appendUnescaped(value, w.text)
		} else {
			value = append(value, w.text...)
		}
		if w.name == nil {
			value = append(value, w.content...)
		} else if w.closing && string(w.name) == name {
			break
		} else {
			value = append(value, w.src[start+len(w.text):w.pos]...)
		}
	}
	if isBase64 {
		if decoded, err := base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(value), nil)); err == nil && utf8.Valid(decoded) {
			value = decoded
		}
	}
	switch {
	case bytes.Contains(format, []byte("html")), !isAtom && name != "title":
		dst = Source{Text: value}.AppendText(dst)
	case isAtom:
		dst = append(dst, value...)
	default: // RSS titles are plain text, but are often escaped twice
		dst = appendUnescaped(dst, value)
	}
	return append(dst, Break)
}
