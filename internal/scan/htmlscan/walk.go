package htmlscan

import (
	"bytes"

	"golang.org/x/text/encoding"
)

// A walker steps from tag to tag as an HTML tokenizer does, but copies nothing
// and reads attributes only when asked.
type walker struct {
	src       []byte            // in UTF-8
	charset   encoding.Encoding // the page's own, or nil for Unicode
	pos       int
	scripting bool // <noscript> holds raw text, as it does in a browser that runs scripts
	xml       bool // <script/> is a whole element
	notHTML   bool // no name means anything: all are plain XML elements

	text        []byte // what stood before the current tag or comment
	name        []byte // the current tag's, in lower case; empty for a comment
	closing     bool
	selfClosing bool
	attrs       []byte // the tag from after its name to its end
	mayHide     bool   // it has an attribute that can hide it
	content     []byte // of a raw text element such as <script>, or of a CDATA section

	templates int           // open <template> elements, but for shadow trees, which are drawn
	foreign   []openElement // open SVG and MathML elements
	isForeign bool          // the current tag is one of those
	lower     [16]byte
}

func newWalker(body []byte, contentType string) *walker { return Read(body, contentType).walker() }

func (s Source) walker() *walker {
	return &walker{src: s.Text, charset: s.charset, xml: MediaType(s.contentType) == xhtml}
}

// next moves to the next tag or comment. The last step has only text.
func (w *walker) next() bool {
	src, start := w.src, w.pos
	if start >= len(src) {
		return false
	}
	w.name, w.content, w.mayHide = nil, nil, false
	for i := start; ; i++ {
		if i < len(src) && src[i] != '<' {
			i = indexNear(src, i, '<')
		}
		if i+2 >= len(src) {
			w.text, w.pos = src[start:], len(src)
			return true
		}
		switch c := src[i+1]; {
		case isLetter(c):
			w.readTag(i+1, false)
		case c == '/' && isLetter(src[i+2]):
			w.readTag(i+2, true)
		case c == '!' || c == '?' || c == '/':
			w.skipComment(i)
		default:
			continue
		}
		w.text = src[start:i]
		return true
	}
}

// readTag reads the tag whose name starts at start, and any raw text after it.
func (w *walker) readTag(start int, closing bool) {
	src, i := w.src, start
	var seen byte
	for ; i < len(src) && class[src[i]]&endsName == 0; i++ {
		seen |= class[src[i]]
	}
	name, nameEnd, selfClosing := src[start:i], i, false
	if i < len(src) && src[i] != '>' {
		i, selfClosing = w.skipAttributes(i)
	}
	w.pos = i + 1
	if i >= len(src) {
		return // a tag cut short is no tag
	}
	if seen&upper != 0 && len(name) <= len(w.lower) {
		for j, c := range name {
			w.lower[j] = c | class[c]&upper
		}
		name = w.lower[:len(name)]
	}
	w.name, w.closing, w.selfClosing, w.attrs = name, closing, selfClosing, src[nameEnd:i]
	if w.notHTML {
		return
	}

	w.isForeign = len(w.foreign) > 0 && w.stepForeign(src[start:nameEnd], selfClosing)
	if !w.isForeign && len(name) >= len("svg") && (!selfClosing || !w.xml) {
		w.stepHTML(selfClosing)
	}
}

// skipAttributes returns where the tag whose attributes start at i ends.
func (w *walker) skipAttributes(i int) (end int, selfClosing bool) {
	for src := w.src; i < len(src) && src[i] != '>'; {
		if class[src[i]]&endsName != 0 {
			selfClosing = src[i] == '/'
			i++
			continue
		}
		// Most attributes of most pages are these two, which need no closer look.
		if selfClosing = false; i+8 <= len(src) {
			if start := src[i : i+8]; string(start[:7]) == `class="` {
				i = min(indexNear(src, i+7, '"')+1, len(src))
				continue
			} else if string(start[:6]) == `href="` {
				i = min(indexNear(src, i+6, '"')+1, len(src))
				continue
			}
		}
		var name, value []byte
		name, value, i = readAttribute(src, i)
		w.mayHide = w.mayHide || canHide(name, value)
	}
	return i, selfClosing
}

func (w *walker) isShadowTree() bool {
	mode := w.attr("shadowrootmode")
	return equalFold(mode, "open") || equalFold(mode, "closed")
}

func canHide(attribute, value []byte) bool {
	if equalFold(attribute, "style") { // display and visibility both end in y
		return bytes.IndexByte(value, 'y') >= 0 || bytes.IndexByte(value, 'Y') >= 0
	}
	return equalFold(attribute, "hidden") || equalFold(attribute, "popover")
}

// stepHTML handles the tags that change how what follows them is read.
func (w *walker) stepHTML(selfClosing bool) {
	if w.closing {
		if w.templates > 0 && string(w.name) == "template" {
			w.templates--
		}
		return
	}
	end := w.pos
	switch string(w.name) {
	case "template":
		if w.templates > 0 || !w.isShadowTree() {
			w.templates++
		}
	case "svg", "math":
		w.openForeign(bytes.Clone(w.name), selfClosing)
	case "script":
		end = scriptEnd(w.src, w.pos)
	case "style", "title", "textarea", "xmp", "iframe", "noembed", "noframes":
		end = rawTextEnd(w.src, w.pos, string(w.name))
	case "noscript":
		if w.scripting {
			end = rawTextEnd(w.src, w.pos, "noscript")
		}
	case "plaintext":
		end = len(w.src)
	}
	w.content, w.pos = w.src[w.pos:end], end
}

// skipComment passes the comment, doctype or CDATA section that starts at i.
func (w *walker) skipComment(i int) {
	rest := w.src[i:]
	switch {
	case bytes.HasPrefix(rest, []byte("<!--")):
		end := indexFrom(rest, len("<!--"), '>')
		for end < len(rest) && string(rest[end-2:end]) != "--" && (end < len("<!----!") || string(rest[end-3:end]) != "--!") {
			end = indexFrom(rest, end+1, '>')
		}
		w.pos = i + end + 1
	case (w.xml || len(w.foreign) > 0) && bytes.HasPrefix(rest, []byte("<![CDATA[")):
		w.content, rest, _ = bytes.Cut(rest[len("<![CDATA["):], []byte("]]>"))
		w.pos = len(w.src) - len(rest)
	default:
		w.pos = indexFrom(w.src, i, '>') + 1
	}
}

// rawTextEnd returns where the end tag of a raw text element starts.
func rawTextEnd(src []byte, i int, name string) int {
	for i = indexFrom(src, i, '<'); i < len(src) && !isEndTag(src[i:], name); {
		i = indexFrom(src, i+1, '<')
	}
	return i
}

// scriptEnd is rawTextEnd for a script, which after "<!--" may hold a whole
// <script></script> of its own.
func scriptEnd(src []byte, i int) int {
	inComment, nested := false, false
	for from := i; ; from = i + 1 {
		if i = indexFrom(src, from, '<'); i == len(src) {
			return i
		}
		if inComment && bytes.Contains(src[from:i], []byte("-->")) {
			inComment, nested = false, false
		}
		switch rest := src[i:]; {
		case isEndTag(rest, "script"):
			if !nested {
				return i
			}
			nested = false
		case inComment:
			nested = nested || hasName(rest[1:], "script")
		default:
			inComment = bytes.HasPrefix(rest, []byte("<!--"))
		}
	}
}

func isEndTag(b []byte, name string) bool {
	return len(b) > 2 && b[1] == '/' && hasName(b[2:], name)
}

// hasName reports whether b starts with a tag's whole name.
func hasName(b []byte, name string) bool {
	return len(b) > len(name) && class[b[len(name)]]&endsName != 0 && equalFold(b[:len(name)], name)
}
