package pdf

import (
	"bytes"
	"encoding/hex"
	"strings"
)

type kind uint8

const (
	null kind = iota // also the end of the data
	number
	str
	name
	keyword // also a bracket
	array
	dict
	stream
	reference
)

// A token is a number, a string, a name or a keyword.
type token struct {
	kind kind
	num  float64
	text []byte
}

func (t token) is(word string) bool { return t.kind == keyword && string(t.text) == word }

// A lexer splits data into tokens. It accepts anything.
type lexer struct {
	data []byte
	pos  int
}

const spaces = "\x00\t\n\f\r "

const (
	regular = iota
	space
	delimiter
)

var class = [256]uint8{
	0: space, '\t': space, '\n': space, '\f': space, '\r': space, ' ': space,
	'(': delimiter, ')': delimiter, '<': delimiter, '>': delimiter, '[': delimiter,
	']': delimiter, '{': delimiter, '}': delimiter, '/': delimiter, '%': delimiter,
}

func (l *lexer) next() token {
	for l.pos < len(l.data) {
		c := l.data[l.pos]
		if class[c] == regular {
			return l.numberOrKeyword()
		}
		l.pos++
		switch {
		case class[c] == space:
		case c == '(':
			return token{kind: str, text: l.literal()}
		case c == '/':
			return token{kind: name, text: unescapeName(l.word())}
		case c == '%':
			for l.pos < len(l.data) && l.data[l.pos] != '\n' && l.data[l.pos] != '\r' {
				l.pos++
			}
		case (c == '<' || c == '>') && l.pos < len(l.data) && l.data[l.pos] == c:
			l.pos++
			return token{kind: keyword, text: l.data[l.pos-2 : l.pos]}
		case c == '<':
			digits, _, _ := bytes.Cut(l.data[l.pos:], []byte(">"))
			l.pos = min(l.pos+len(digits)+1, len(l.data))
			return token{kind: str, text: unhex(digits)}
		default:
			return token{kind: keyword, text: l.data[l.pos-1 : l.pos]}
		}
	}
	return token{}
}

func (l *lexer) word() []byte {
	start := l.pos
	for l.pos < len(l.data) && class[l.data[l.pos]] == regular {
		l.pos++
	}
	return l.data[start:l.pos]
}

func (l *lexer) numberOrKeyword() token {
	word := l.word()
	digits, scale, fraction := 0.0, 1.0, false
	for _, c := range word {
		switch {
		case '0' <= c && c <= '9':
			if digits = digits*10 + float64(c-'0'); fraction {
				scale *= 10
			}
		case c == '.':
			fraction = true
		case c != '-' && c != '+':
			return token{kind: keyword, text: word}
		}
	}
	if word[0] == '-' {
		digits = -digits
	}
	return token{kind: number, num: digits / scale}
}

// literal reads the rest of a string in parentheses.
func (l *lexer) literal() []byte {
	start, depth, plain := l.pos, 1, true
	for ; l.pos < len(l.data) && depth > 0; l.pos++ {
		switch l.data[l.pos] {
		case '(':
			depth++
		case ')':
			depth--
		case '\\':
			l.pos, plain = min(l.pos+1, len(l.data)-1), false
		}
	}
	if depth > 0 {
		return nil
	}
	if plain {
		return l.data[start : l.pos-1]
	}
	return unescapeString(l.data[start : l.pos-1])
}

// unescapeString decodes s, in which no backslash comes last.
func unescapeString(s []byte) []byte {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' {
			out = append(out, s[i])
			continue
		}
		i++
		switch c, control := s[i], strings.IndexByte("nrtbf", s[i]); {
		case control >= 0:
			out = append(out, "\n\r\t\b\f"[control])
		case isOctal(c):
			c -= '0'
			for end := min(i+2, len(s)-1); i < end && isOctal(s[i+1]); i++ {
				c = c<<3 | (s[i+1] - '0')
			}
			out = append(out, c)
		case bytes.HasPrefix(s[i:], []byte("\r\n")):
			i++
		case c != '\r' && c != '\n':
			out = append(out, c)
		}
	}
	return out
}

func isOctal(c byte) bool { return '0' <= c && c <= '7' }

func unescapeName(s []byte) []byte {
	if bytes.IndexByte(s, '#') < 0 {
		return s
	}
	var out []byte
	for ; len(s) > 0; s = s[1:] {
		if s[0] == '#' && len(s) > 2 {
			out, s = append(out, unhex(s[1:3])...), s[2:]
		} else {
			out = append(out, s[0])
		}
	}
	return out
}

// unhex decodes hexadecimal digits, which may have spaces among them and lack a last zero.
func unhex(digits []byte) []byte {
	if out, err := hex.AppendDecode(nil, digits); err == nil {
		return out
	}
	out, _ := hex.AppendDecode(nil, append(bytes.Join(bytes.Fields(digits), nil), '0'))
	return out
}
