package rtf

import (
	"bufio"
	"strings"
)

// A control is a word such as \fs24, or a symbol such as \~.
type control struct {
	word     []byte // valid until the next control
	param    int
	hasParam bool
}

type lexer struct {
	in   *bufio.Reader
	word [32]byte
}

// run takes the text up to the next brace, backslash or line end, as far as it is buffered.
func (l *lexer) run() []byte {
	ahead, _ := l.in.Peek(l.in.Buffered())
	n := 0
	for n < len(ahead) && !isSpecial[ahead[n]] {
		n++
	}
	_, _ = l.in.Discard(n) // buffered, so it cannot fail
	return ahead[:n]
}

var isSpecial = [256]bool{'\\': true, '{': true, '}': true, '\r': true, '\n': true, 0: true}

// control reads what follows a backslash. A read error is left for the next read to meet.
func (l *lexer) control() (c control) {
	const longest = 300 // beyond which Word too gives up
	ahead, _ := l.in.Peek(longest)
	n := 0
	for n < len(ahead) && 'a' <= ahead[n]|0x20 && ahead[n]|0x20 <= 'z' {
		n++
	}
	switch {
	case len(ahead) == 0:
	case ahead[0] == '\'' && len(ahead) > 2:
		c.word, c.param, n = append(l.word[:0], '\''), max(0, hexDigit(ahead[1])<<4|hexDigit(ahead[2])), 3
	case n == 0:
		c.word, n = append(l.word[:0], ahead[0]), 1
	default:
		c.word = l.word[:copy(l.word[:], ahead[:n])]
		sign := 1
		if n < len(ahead) && ahead[n] == '-' {
			sign, n = -1, n+1
		}
		for ; n < len(ahead) && '0' <= ahead[n] && ahead[n] <= '9'; n++ {
			c.param, c.hasParam = min(c.param, 1<<27)*10+int(ahead[n]-'0'), true
		}
		if c.param *= sign; n < len(ahead) && ahead[n] == ' ' {
			n++
		}
	}
	_, _ = l.in.Discard(n)
	return c
}

// hexDigit returns the value of a digit, or -1.
func hexDigit(c byte) int {
	switch lower := c | 0x20; {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= lower && lower <= 'f':
		return int(lower-'a') + 10
	}
	return -1
}

// codePageOf returns the code page of a font's character set, or 0 for the document's.
func codePageOf(charset int) int {
	const charsets = "\x00\x4d\x80\x81\x86\x88\xa1\xa2\xa3\xb1\xb2\xba\xcc\xde\xee"
	pages := [...]int{0, 1252, 10000, 932, 949, 936, 950, 1253, 1254, 1258, 1255, 1256, 1257, 1251, 874, 1250}
	return pages[strings.IndexByte(charsets, byte(charset))+1]
}

// symbol returns the character that a word or a symbol stands for, or "".
func symbol(word []byte) string {
	switch string(word) {
	case `\`:
		return `\`
	case "{":
		return "{"
	case "}":
		return "}"
	case "_":
		return "-"
	case "~", "tab", "emspace", "enspace", "qmspace":
		return " "
	case "lquote":
		return "‘"
	case "rquote":
		return "’"
	case "ldblquote":
		return "“"
	case "rdblquote":
		return "”"
	case "endash":
		return "–"
	case "emdash":
		return "—"
	case "bullet":
		return "•"
	}
	return ""
}
