package htmlscan

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A Tokenizer gives the walk to those who build a tree. It steps as html.Tokenizer
// does, but tells only where things are. They are read later, if ever, by
// [ReadTag], [ReadComment] and [Unescape].
type Tokenizer struct {
	Source string // a copy of the page, with "\n" for each line end

	// These describe the current step.
	Text    Span   // what stood before the tag
	Tag     Span   // the tag, comment or doctype; empty after the last text
	RawText Span   // the content of an element such as <script>, which holds no tags
	Name    string // the tag's, in lower case; "" if it is no tag
	Closing bool

	w walker
}

// A Span is a part of a Tokenizer's Source, which must be under 2 GiB.
type Span struct{ Start, End int32 }

// In returns the span's text.
func (s Span) In(source string) string { return source[s.Start:s.End] }

// IsEmpty reports whether the span has no text.
func (s Span) IsEmpty() bool { return s.Start == s.End }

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
	start, end := from+len(w.text), min(w.pos, len(w.src))
	z.Text = Span{int32(from), int32(start)}
	z.Tag = Span{int32(start), int32(end - len(w.content))}
	z.RawText = Span{z.Tag.End, int32(end)}
	z.Name, z.Closing = "", w.closing
	if len(w.name) > 0 {
		if start++; w.closing {
			start++
		}
		z.Name = lowerASCII(z.Source[start : start+len(w.name)])
	}
	return true
}

// Atom returns the atom of the current tag's name, or 0.
func (z *Tokenizer) Atom() atom.Atom { return atom.Lookup(z.w.name) }

// IsSelfClosing reports whether the current tag ends in a slash that is no part of a value.
func (z *Tokenizer) IsSelfClosing() bool { return z.w.selfClosing }

// IsForeign reports whether the walk takes the current tag for one inside SVG, and not for HTML.
func (z *Tokenizer) IsForeign() bool { return z.w.isForeign }

// IsCutShort reports whether the page ends inside the current tag or comment.
func (z *Tokenizer) IsCutShort() bool {
	return z.w.pos > len(z.w.src) || z.Tag.IsEmpty() && bytes.IndexByte(z.w.text, '<') >= 0
}

// ReadTag returns the name of a start tag, and appends its attributes to attrs,
// which is empty. Of two attributes with one name, the first counts.
func ReadTag(tag string, attrs []html.Attribute) (name string, _ []html.Attribute) {
	raw := []byte(tag[:len(tag)-len(">")])
	i := len("<")
	for i < len(raw) && class[raw[i]]&endsName == 0 {
		i++
	}
	name = lowerASCII(tag[len("<"):i])
	for i < len(raw) {
		if class[raw[i]]&endsName != 0 {
			i++
			continue
		}
		start := i
		key, value, end := readAttribute(raw, i)
		i = end
		a := html.Attribute{Key: lowerASCII(tag[start : start+len(key)])}
		if len(value) > 0 {
			at := cap(raw) - cap(value)
			a.Val = tag[at : at+len(value)]
		}
		const many = 100 // past which the search for a repeat takes too long
		if len(attrs) == many {
			return name, readToken(tag).Attr
		}
		if strings.IndexByte(a.Val, '&') >= 0 {
			a.Val = string(attributeValue([]byte(tag[start:end]), []byte(a.Val)))
		}
		if !slices.ContainsFunc(attrs, func(earlier html.Attribute) bool { return earlier.Key == a.Key }) {
			attrs = append(attrs, a)
		}
	}
	return name, attrs
}

// ReadComment returns the text of a comment.
func ReadComment(comment string) string {
	if rest, ok := strings.CutPrefix(comment, "<!--"); ok && strings.HasSuffix(rest, "-->") && !strings.Contains(rest, "&") {
		return strings.TrimSuffix(rest, "-->")
	}
	return readToken(comment).Data
}

func readToken(raw string) html.Token {
	z := html.NewTokenizer(strings.NewReader(raw))
	z.Next()
	return z.Token()
}

// Unescape returns text with its character references replaced.
func Unescape(text string) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	var room [256]byte
	return string(appendUnescaped(room[:0], []byte(text)))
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
