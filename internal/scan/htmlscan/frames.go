package htmlscan

import "bytes"

// Frames returns the unresolved sources of the frames of an HTML page that has no
// text of its own, and its <base href> or nil. Any other page gives none.
func Frames(body []byte, contentType string) (sources [][]byte, base []byte) {
	if !IsHTML(contentType) {
		return nil, nil
	}
	w := Source{Text: bytes.TrimPrefix(body, []byte(byteOrderMark))}.walker() // text is text in any charset
	for w.scripting = true; w.next(); {
		switch text := bytes.TrimSpace(w.text); {
		case len(text) > 0 && w.templates == 0 && len(CollapseSpaces(appendUnescaped(nil, text))) > 0:
			return nil, nil
		case w.isStartOf("base") && base == nil:
			base = w.attr("href")
		case (w.isStartOf("frame") || w.isStartOf("iframe")) && w.lookOf(0, 0)&unseen == 0:
			sources = appendNonEmpty(sources, w.attr("src"))
		}
	}
	return sources, base
}

// HasScripts reports whether a page is HTML with a script that would run.
func HasScripts(body []byte, contentType string) bool {
	return IsHTML(contentType) && Read(body, contentType).has(isScript)
}
