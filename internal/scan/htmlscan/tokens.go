package htmlscan

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A Tokenizer gives the walk to those who build a tree. It reads a page as
// html.Tokenizer does, but its strings are parts of one copy of the page.
type Tokenizer struct {
	// These describe the current step.
	Text        string // what stood before the tag
	Name        string // the tag's, in lower case; "" for a comment, a doctype or the last text
	Closing     bool
	SelfClosing bool
	Start, End  int // of the tag or comment in Source, with any raw text after it

	Source string // the page, with "\n" for each line end

	w     walker
	attrs []html.Attribute // room for those of later tags
}

// Tokenizer returns a Tokenizer that stands before the page's first tag.
func (s Source) Tokenizer() *Tokenizer {
	src := s.Text
	if bytes.IndexByte(src, '\r') >= 0 {
		src = bytes.ReplaceAll(bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return &Tokenizer{Source: string(src), w: walker{src: src, scripting: true}}
}

// Next moves to the next tag or comment. The last step may have only text.
func (z *Tokenizer) Next() bool {
	w := &z.w
	from := w.pos
	if !w.next() {
		return false
	}
	z.Start, z.End = from+len(w.text), min(w.pos, len(w.src))
	z.Text = z.unescaped(w.text)
	z.Name, z.Closing, z.SelfClosing = "", w.closing, w.selfClosing
	if len(w.name) > 0 {
		start := z.Start + len("<")
		if w.closing {
			start++
		}
		z.Name = lowerASCII(z.Source[start : start+len(w.name)])
	}
	return true
}

// IsCutShort reports whether the page ends inside the current tag or comment.
func (z *Tokenizer) IsCutShort() bool {
	return z.w.pos > len(z.w.src) || z.Start == z.End && bytes.IndexByte(z.w.text, '<') >= 0
}

// RawText returns the content of the current start tag's element, if that is
// one such as <script> or <title>, which holds no tags.
func (z *Tokenizer) RawText() string {
	if z.Name == "title" || z.Name == "textarea" {
		return z.unescaped(z.w.content)
	}
	return z.part(z.w.content)
}

// Attributes returns those of the current tag. Of two with one name, the first counts.
func (z *Tokenizer) Attributes() []html.Attribute {
	const batch = 128 // allocated at a time
	raw := z.w.attrs
	if len(raw) == 0 {
		return nil
	}
	if cap(z.attrs) < batch/16 {
		z.attrs = make([]html.Attribute, 0, batch)
	}
	attrs := z.attrs
	for i := 0; i < len(raw); {
		if class[raw[i]]&endsName != 0 {
			i++
			continue
		}
		if len(attrs) == batch { // the search for repeats would take too long
			return z.Token().Attr
		}
		start := i
		var name, value []byte
		name, value, i = readAttribute(raw, i)
		a := html.Attribute{Key: lowerASCII(z.part(name)), Val: z.part(value)}
		if bytes.IndexByte(value, '&') >= 0 {
			a.Val = string(attributeValue(raw[start:i], value))
		}
		if !slices.ContainsFunc(attrs, func(earlier html.Attribute) bool { return earlier.Key == a.Key }) {
			attrs = append(attrs, a)
		}
	}
	z.attrs = attrs[len(attrs):]
	return slices.Clip(attrs)
}

// Atom returns the atom of the current tag's name, or 0.
func (z *Tokenizer) Atom() atom.Atom {
	return atom.Lookup(z.w.name)
}

// Token returns the current tag, comment or doctype as html.Tokenizer reads it.
// Only a plain comment is read quickly.
func (z *Tokenizer) Token() html.Token {
	raw := z.Source[z.Start:z.End]
	if rest, ok := strings.CutPrefix(raw, "<!--"); ok && strings.HasSuffix(rest, "-->") && !strings.Contains(rest, "&") {
		return html.Token{Type: html.CommentToken, Data: strings.TrimSuffix(rest, "-->")}
	}
	slow := html.NewTokenizer(strings.NewReader(raw))
	slow.Next()
	return slow.Token()
}

// part returns a slice of the walker's source as the same part of z.Source.
func (z *Tokenizer) part(b []byte) string {
	if len(b) == 0 {
		return ""
	}
	start := cap(z.w.src) - cap(b)
	return z.Source[start : start+len(b)]
}

func (z *Tokenizer) unescaped(text []byte) string {
	if len(text) == 0 || bytes.IndexByte(text, '&') < 0 {
		return z.part(text)
	}
	var room [256]byte
	return string(appendUnescaped(room[:0], text))
}

func lowerASCII(name string) string {
	for i := range len(name) {
		if class[name[i]]&upper != 0 {
			lower := []byte(name)
			for i, c := range lower {
				lower[i] = c | class[c]&upper
			}
			return string(lower)
		}
	}
	return name
}

// attributeValue returns the value of name=value with its references replaced.
func attributeValue(attribute, value []byte) []byte {
	if onlyJoinsParameters(value) {
		return bytes.ReplaceAll(value, []byte("&amp;"), []byte("&"))
	}
	return unescapeAttribute(attribute)
}
