package unpack

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

const jsonSpace = " \t\r\n"

// cutTokens returns what follows the tokens in JSON, or nil if it does not start with them.
func cutTokens(json []byte, tokens ...string) []byte {
	for _, token := range tokens {
		var ok bool
		if json, ok = bytes.CutPrefix(bytes.TrimLeft(json, jsonSpace), []byte(token)); !ok {
			return nil
		}
	}
	return json
}

// isHAR knows a browser's record of its requests.
func isHAR(r *bufio.Reader) bool {
	head := peek(r, 8*headSize)
	if len(head) == 0 || head[0] != '{' && head[0] > ' ' && head[0] != bom[0] {
		return false
	}
	log := cutTokens(bytes.TrimPrefix(head, []byte(bom)), "{", `"log"`, ":", "{")
	return bytes.Contains(log, []byte(`"entries"`)) || bytes.Contains(log, []byte(`"creator"`)) || bytes.Contains(log, []byte(`"pages"`))
}

// har reads the JSON as it is, and each body that is in base64 as a file. A
// body's "encoding" may come after it, so it is known by its characters.
func (w *walker) har(in *input) error {
	text := harText{in: in.Reader}
	for {
		text.atBody = false
		if err := w.text(&text, in.member("")); err != nil || !text.atBody {
			return err
		}
		decoder := base64.NewDecoder(base64.RawStdEncoding, harBase64{in.Reader})
		body := readerFunc(func(p []byte) (int, error) {
			n, err := decoder.Read(p)
			if err != nil { // a digit is left over, so it was only a long word
				err = io.EOF
			}
			return n, err
		})
		if _, err := w.readWhole(body, in.member("entry "+strconv.Itoa(max(1, text.responses))), true); err != nil {
			return err
		}
	}
}

// harText reads up to the next body in base64. It follows the JSON far enough to know the keys, and whether it has ended.
type harText struct {
	in        *bufio.Reader
	clear     int // bytes ahead that have been followed
	responses int
	atBody    bool

	depth             int // of objects
	inString, escaped bool
}

// harLookAhead is enough to see a key, and to tell whether its value is base64.
const harLookAhead = 1 << 10

func (h *harText) Read(p []byte) (int, error) {
	if h.clear == 0 {
		if h.atBody {
			return 0, io.EOF
		}
		ahead, err := h.in.Peek(max(h.in.Buffered(), 2*harLookAhead))
		switch {
		case err == nil:
			h.clear = h.follow(ahead, len(ahead)-harLookAhead)
		case len(ahead) > 0:
			h.clear = h.follow(ahead, len(ahead))
		case ended(err) && h.depth > 0:
			return 0, fault.Damaged("HAR: its end is missing")
		default:
			return 0, err
		}
	}
	n, err := h.in.Read(p[:min(len(p), h.clear)])
	h.clear -= n
	return n, err
}

// follow goes through json up to end, or to the start of a body in base64, and returns how far that was.
func (h *harText) follow(json []byte, end int) (at int) {
	for at < end {
		if h.inString {
			at += h.skipString(json[at:end])
			continue
		}
		switch json[at] {
		case '{':
			h.depth++
		case '}':
			h.depth--
		case '"':
			h.inString = true
			next := json[at:min(len(json), at+harLookAhead)]
			if bytes.HasPrefix(next, []byte(`"response"`)) {
				h.responses++
			} else if bytes.HasPrefix(next, []byte(`"text"`)) {
				if value := cutTokens(next, `"text"`, ":", `"`); isBase64(value) {
					h.atBody = true
					return at + len(next) - len(value)
				}
			}
		}
		at++
	}
	return at
}

// skipString returns how much of json belongs to the string that is open, with its closing quote.
func (h *harText) skipString(json []byte) (n int) {
	if h.escaped {
		h.escaped = false
		return 1
	}
	for {
		start, length := n, bytes.IndexByte(json[n:], '"')
		if n += length; length < 0 {
			n = len(json)
		}
		escaped := false
		for i := n - 1; i >= start && json[i] == '\\'; i-- {
			escaped = !escaped
		}
		if length < 0 {
			h.escaped = escaped
			return n
		}
		if n++; !escaped {
			h.inString = false
			return n
		}
	}
}

func base64Run(s []byte) int {
	for i, c := range s {
		if lower := c | 0x20; (lower < 'a' || lower > 'z') && (c < '/' || c > '9') && c != '+' {
			return i
		}
	}
	return len(s)
}

// isBase64 reports whether the start of a JSON string is that. Text so plain can hold no URL.
func isBase64(value []byte) bool {
	const shortest = 12
	value, _, whole := bytes.Cut(value, []byte(`"`))
	if base64Run(value[:min(len(value), 2)]) < 2 {
		return false
	}
	for _, escape := range [...]string{`\r`, `\n`, `\u003d`, `\u003D`, `\u002b`, `\u002B`, `\`} {
		if bytes.IndexByte(value, '\\') >= 0 {
			value = bytes.ReplaceAll(value, []byte(escape), []byte("AAAA"))
		}
	}
	digits := bytes.TrimRight(value, "=")
	return len(digits) >= shortest && base64Run(digits) == len(digits) && (!whole || len(digits)%4 != 1)
}

// harBase64 reads the digits in a JSON string, without their escapes and their padding.
type harBase64 struct{ in *bufio.Reader }

func (h harBase64) Read(p []byte) (n int, err error) {
	for n < len(p) {
		ahead := peek(h.in, max(h.in.Buffered(), len(`\u002b`)))
		size := copy(p[n:], ahead[:base64Run(ahead[:min(len(ahead), len(p)-n)])])
		switch n += size; {
		case size > 0:
		case bytes.HasPrefix(ahead, []byte(`\/`)):
			size = 1
		case bytes.HasPrefix(ahead, []byte(`\n`)) || bytes.HasPrefix(ahead, []byte(`\r`)):
			size = 2
		case len(ahead) >= len(`\u002b`) && bytes.EqualFold(ahead[:len(`\u002b`)], []byte(`\u002b`)):
			p[n], size = '+', len(`\u002b`)
			n++
		default:
			return n, io.EOF
		}
		_, _ = h.in.Discard(size)
	}
	return n, nil
}
