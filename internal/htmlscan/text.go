package htmlscan

import (
	"bytes"

	"golang.org/x/net/html"
)

// AppendText appends the text of a body to dst, in UTF-8. For HTML that is the
// title and what a browser shows without style sheets: inline elements join, a
// line break stands at each edge of a block, and white space is left as written.
// Any other type is appended as sent.
func AppendText(dst, body []byte, contentType string) []byte {
	if !IsHTML(contentType) {
		return append(dst, Decode(body, contentType)...)
	}
	w := newWalker(body, contentType)
	w.scripting = true
	var hidden hiddenElements
	for visible, titled := true, false; w.next(); {
		if visible && len(w.text) > 0 {
			dst = appendUnescaped(dst, w.text)
		}
		if visible = w.templates == 0 && !w.inHiddenForeign(); !visible {
			continue
		}
		if !w.closing {
			hidden.open(w, len(dst))
		}
		if isBlock(w.name) {
			dst = append(dst, '\n')
		}
		if w.closing && len(hidden) > 0 {
			dst = hidden.close(w.name, dst)
		}
		if len(w.content) == 0 {
			continue
		}
		switch string(w.name) {
		case "title":
			if !titled {
				dst, titled = append(appendUnescaped(append(dst, '\n'), w.content), '\n'), true
			}
		case "textarea":
			dst = appendUnescaped(dst, w.content)
		case "xmp", "plaintext", "":
			dst = append(dst, w.content...)
		}
	}
	return dst
}

// appendUnescaped appends text with its character references replaced.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '&')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		// The commonest few are spared the library's allocations.
		end := bytes.IndexByte(text[:min(len(text), len("&nbsp;"))], ';') + 1
		switch string(text[:end]) {
		case "&lt;":
			dst = append(dst, '<')
		case "&gt;":
			dst = append(dst, '>')
		case "&amp;":
			dst = append(dst, '&')
		case "&quot;":
			dst = append(dst, '"')
		case "&#39;":
			dst = append(dst, '\'')
		case "&nbsp;":
			dst = append(dst, "\u00a0"...)
		default:
			return append(dst, html.UnescapeString(string(text))...)
		}
		text = text[end:]
	}
}

// isBlock reports whether an element parts the text before it from the text after.
func isBlock(name []byte) bool {
	switch string(name) {
	case "address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "details",
		"dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form",
		"h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "listing", "main", "menu",
		"nav", "ol", "optgroup", "option", "p", "plaintext", "pre", "search", "section", "select", "summary",
		"table", "tbody", "td", "text", "textarea", "tfoot", "th", "thead", "tr", "ul", "xmp":
		return true
	}
	return false
}
