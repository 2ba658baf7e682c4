package office

import (
	"bufio"
	"bytes"
	"strconv"
	"unicode/utf8"
)

// plainXML reads the tokens that office programs write, in place in the reader's buffer and several
// times as fast as encoding/xml. It gives up at any other, and that package reads the rest.
type plainXML struct {
	in      *bufio.Reader
	closes  bool              // the last tag was that of an empty element
	names   map[string]string // of elements, so that each is allocated once
	decoded []byte            // the values and text that had references
}

// next reads a token into t. If it returns false, it has consumed no part of one.
func (x *plainXML) next(t *token) bool {
	if x.closes {
		t.kind, x.closes = end, false
		return true
	}
	for refilled := false; ; {
		if refilled {
			_, _ = x.in.Peek(x.in.Size()) // the error comes again
		}
		data, _ := x.in.Peek(x.in.Buffered())
		ignored := ignoredLength(data)
		n := ignored
		if ignored == 0 {
			n = x.parse(data, t)
		}
		if n == 0 && refilled {
			return false
		}
		if _, _ = x.in.Discard(n); n > 0 && ignored == 0 {
			return true
		}
		refilled = n == 0
	}
}

// ignoredLength returns the length of the comment, or the declaration of UTF-8, that starts data, or 0.
func ignoredLength(data []byte) int {
	if len(data) < 2 || data[0] != '<' || data[1] != '!' && data[1] != '?' {
		return 0
	}
	if rest, ok := bytes.CutPrefix(data, []byte("<!--")); ok {
		if _, rest, _ = bytes.Cut(rest, []byte("--")); bytes.HasPrefix(rest, []byte(">")) {
			return len(data) - len(rest) + 1
		}
	}
	for _, start := range [...]string{
		`<?xml version="1.0" encoding="UTF-8"`, `<?xml version="1.0" encoding="utf-8"`, `<?xml version="1.0"?>`,
	} {
		if len(data) >= len(start) && string(data[:len(start)]) == start {
			if n := bytes.Index(data, []byte("?>")); n >= 0 {
				return n + len("?>")
			}
		}
	}
	return 0
}

// parse reads the token that starts data and returns its length, or 0 if it is not plain or not whole.
func (x *plainXML) parse(data []byte, t *token) int {
	x.decoded = x.decoded[:0]
	if len(data) < 2 {
		return 0
	}
	if data[0] != '<' {
		value, n := x.value(data, '<')
		t.kind, t.text = text, value
		return n
	}
	kind, rest := start, data[1:]
	if rest[0] == '/' {
		kind, rest = end, rest[1:]
	}
	name, _, rest := cutName(rest)
	t.attrs = t.attrs[:0]
	for rest = trimSpace(rest); len(name) > 0 && len(rest) > 0; rest = trimSpace(rest) {
		if empty := kind == start && bytes.HasPrefix(rest, []byte("/>")); empty || rest[0] == '>' {
			t.kind, t.name, x.closes = kind, x.intern(name), empty
			return len(data) - len(rest) + bytes.IndexByte(rest, '>') + 1
		}
		var a attribute
		a.name, a.prefixed, rest = cutName(rest)
		if kind == end || len(a.name) == 0 || len(rest) < 2 || rest[0] != '=' || rest[1] != '"' && rest[1] != '\'' {
			break
		}
		value, n := x.value(rest[2:], rest[1])
		if 2+n == len(rest) || rest[2+n] != rest[1] {
			break
		}
		a.value, rest = value, rest[2+n+1:]
		t.attrs = append(t.attrs, a)
	}
	return 0
}

func trimSpace(data []byte) []byte {
	for len(data) > 0 && (data[0] == ' ' || data[0] == '\n' || data[0] == '\r' || data[0] == '\t') {
		data = data[1:]
	}
	return data
}

// cutName takes an ASCII name from the start of data, and returns it without its prefix.
func cutName(data []byte) (name []byte, prefixed bool, rest []byte) {
	first := 0
	for i, c := range data {
		switch {
		case (c|0x20)-'a' < 26 || c == '_':
		case i > first && (c-'0' < 10 || c == '.' || c == '-'):
		case i > 0 && c == ':' && first == 0:
			first = i + 1
		default:
			return data[first:i], first > 0, data[i:]
		}
	}
	return nil, false, nil
}

func (x *plainXML) intern(name []byte) string {
	const longest = 64
	s, known := x.names[string(name)]
	if !known {
		if s = string(name); len(x.names) < maxNames && len(s) <= longest {
			x.names[s] = s
		}
	}
	return s
}

// maxNames is how many names a parser remembers.
const maxNames = 256

// value decodes what stands before closer, and returns the length of that, or 0 if it is not plain.
func (x *plainXML) value(data []byte, closer byte) (value []byte, n int) {
	n = bytes.IndexByte(data, closer)
	if n <= 0 {
		return nil, 0
	}
	data = data[:n]
	if isPrintableASCII(data) {
		return data, n
	}
	first := len(x.decoded)
	for len(data) > 0 {
		r, size := rune(data[0]), 1
		switch {
		case r >= utf8.RuneSelf:
			r, size = utf8.DecodeRune(data)
		case r == '&':
			r, size = reference(data)
		case r == '\r':
			if r = '\n'; bytes.HasPrefix(data, []byte("\r\n")) {
				size++
			}
		case r == '<', r == ']' && bytes.HasPrefix(data, []byte("]]>")):
			return nil, 0
		}
		if !isPlainRune(r) {
			return nil, 0
		}
		x.decoded, data = utf8.AppendRune(x.decoded, r), data[size:]
	}
	return x.decoded[first:], n
}

// isPrintableASCII reports whether text stands for itself.
func isPrintableASCII(text []byte) bool {
	for _, c := range text {
		if c-' ' > '~'-' ' || c == '&' || c|2 == '>' { // or '<'
			return false
		}
	}
	return true
}

func isPlainRune(r rune) bool {
	return r == '\t' || r == '\n' || r == '\r' || r >= ' ' && utf8.ValidRune(r) && (r < utf8.RuneError || r > 0xffff)
}

// reference decodes the "&amp;" or "&#10;" that starts data. It returns 0 for one that XML does not define.
func reference(data []byte) (r rune, size int) {
	name, _, closed := bytes.Cut(data[1:min(len(data), len("&#x0010ffff;"))], []byte(";"))
	if !closed {
		return 0, 0
	}
	var number uint64
	switch {
	case string(name) == "amp":
		number = '&'
	case string(name) == "lt":
		number = '<'
	case string(name) == "gt":
		number = '>'
	case string(name) == "quot":
		number = '"'
	case string(name) == "apos":
		number = '\''
	case bytes.HasPrefix(name, []byte("#x")):
		number, _ = strconv.ParseUint(string(name[2:]), 16, 31)
	case bytes.HasPrefix(name, []byte("#")):
		number, _ = strconv.ParseUint(string(name[1:]), 10, 31)
	}
	return rune(number), len(name) + len("&;")
}
