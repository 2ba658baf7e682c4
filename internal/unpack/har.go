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

// harText reads up to the next body in base64.
type harText struct {
	in        *bufio.Reader
	clear     int // bytes ahead that hold no key
	responses int
	atBody    bool
	nesting   jsonNesting
}

func (h *harText) Read(p []byte) (int, error) {
	const textKey, responseKey, lookAhead = `"text"`, `"response"`, 1 << 10
	if h.clear == 0 {
		if h.atBody {
			return 0, io.EOF
		}
		ahead := peek(h.in, max(h.in.Buffered(), 2*lookAhead))
		if value := cutTokens(ahead[:min(len(ahead), lookAhead)], textKey, ":", `"`); isBase64(value) {
			h.clear, h.atBody = min(len(ahead), lookAhead)-len(value), true
		} else if i := bytes.Index(ahead[min(1, len(ahead)):], []byte(textKey)); i >= 0 {
			h.clear = i + 1
		} else {
			h.clear = max(1, len(ahead)-len(responseKey))
		}
		h.responses += bytes.Count(ahead[:min(len(ahead), h.clear+len(responseKey)-1)], []byte(responseKey))
	}
	n, err := h.in.Read(p[:min(len(p), h.clear)])
	h.clear -= n
	if h.nesting.follow(p[:n]); ended(err) && h.nesting.depth > 0 {
		err = fault.Damaged("HAR: its end is missing")
	}
	return n, err
}

// jsonNesting follows JSON far enough to tell whether it has ended.
type jsonNesting struct {
	depth             int // of objects
	inString, escaped bool
}

func (j *jsonNesting) follow(json []byte) {
	for len(json) > 0 {
		if j.inString {
			json = j.skipString(json)
			continue
		}
		switch json[0] {
		case '"':
			j.inString = true
		case '{':
			j.depth++
		case '}':
			j.depth--
		}
		json = json[1:]
	}
}

// skipString returns what follows the next quote, and notes whether that has ended the string.
func (j *jsonNesting) skipString(json []byte) []byte {
	if j.escaped {
		j.escaped = false
		return json[1:]
	}
	end := bytes.IndexByte(json, '"')
	if end < 0 {
		end = len(json)
	}
	escaped := false
	for i := end - 1; i >= 0 && json[i] == '\\'; i-- {
		escaped = !escaped
	}
	if end == len(json) {
		j.escaped = escaped
		return nil
	}
	j.inString = escaped
	return json[end+1:]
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
