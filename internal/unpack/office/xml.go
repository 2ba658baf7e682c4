package office

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// maxToken is the longest tag or run of text.
const maxToken = 8 << 20

var errLongText = fmt.Errorf("%w: an XML tag or text is longer than %d MiB", limit.Err, maxToken>>20)

type tokenKind int

const (
	start tokenKind = iota
	end
	text
)

// A token is a tag or a run of text. It is valid until the next one.
type token struct {
	kind  tokenKind
	data  []byte // the text, or the element's name without its prefix
	depth int    // of the element; the root's is 1

	attrs     []byte // as written
	skipDepth int
}

// attr returns the value of the attribute with this name, whatever its prefix.
func (t *token) attr(name string) string {
	for rest := t.attrs; ; {
		key, value, _ := bytes.Cut(rest, []byte("="))
		if value = bytes.TrimSpace(value); len(value) == 0 {
			return ""
		}
		value, rest, _ = bytes.Cut(value[1:], value[:1])
		if string(localName(bytes.TrimSpace(key))) == name {
			return string(withoutEntities(value))
		}
	}
}

// skip leaves out the rest of the element that t starts, including its end.
func (t *token) skip() { t.skipDepth = t.depth }

func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

func withoutEntities(s []byte) []byte {
	if bytes.IndexByte(s, '&') < 0 {
		return s
	}
	return []byte(html.UnescapeString(string(s)))
}

// eachToken calls handle for each token of an XML file. Unlike encoding/xml it
// bounds a token's size, and parses no attribute that is not asked for.
func eachToken(r io.Reader, handle func(*token) error) error {
	s := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	s.Buffer(make([]byte, 16<<10), maxToken)
	s.Split(new(splitter).split)
	var t token
	emit := func(kind tokenKind) error {
		if t.kind = kind; t.skipDepth > 0 {
			return nil
		}
		return handle(&t)
	}
	for s.Scan() {
		var err error
		switch raw := s.Bytes(); {
		case raw[0] != '<':
			t.data = withoutEntities(raw)
			err = emit(text)
		case bytes.HasPrefix(raw, []byte(cdataStart)):
			t.data = raw[len(cdataStart) : len(raw)-len(cdataEnd)]
			err = emit(text)
		case raw[1] != '!' && raw[1] != '?':
			closing, empty := raw[1] == '/', raw[len(raw)-2] == '/'
			if t.setTag(raw); !closing {
				t.depth++
				err = emit(start)
			}
			if (closing || empty) && err == nil {
				if err = emit(end); t.depth == t.skipDepth {
					t.skipDepth = 0
				}
				t.depth--
			}
		}
		if err != nil {
			return err
		}
	}
	switch err := s.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errLongText
	case err == nil && t.depth != 0:
		return errors.New("damaged XML: its tags do not match")
	default:
		return err
	}
}

func (t *token) setTag(raw []byte) {
	from, to := 1, 1
	for ; raw[to] > ' ' && raw[to] != '>' && (raw[to] != '/' || to == 1); to++ {
		if raw[to] == ':' || raw[to] == '/' {
			from = to + 1
		}
	}
	t.data, t.attrs = raw[from:to], raw[to:]
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

// A splitter cuts XML into text and markup. It resumes where its data ran out,
// so that a long token is searched once.
type splitter struct {
	searched int
	quote    byte // that is open there
}

func (s *splitter) split(data []byte, atEOF bool) (int, []byte, error) {
	n := 0
	switch {
	case len(data) == 0 || len(data) < len(cdataStart) && !atEOF:
	case data[0] != '<':
		n = max(0, s.through(data, "<")-1)
	case bytes.HasPrefix(data, []byte(cdataStart)):
		n = s.through(data, cdataEnd)
	case bytes.HasPrefix(data, []byte("<!--")):
		n = s.through(data, "-->")
	default:
		n = s.throughTag(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	*s = splitter{}
	return n, data[:n], nil
}

// through returns the length of data up to the end of mark, or 0.
func (s *splitter) through(data []byte, mark string) int {
	if i := bytes.Index(data[s.searched:], []byte(mark)); i >= 0 {
		return s.searched + i + len(mark)
	}
	s.searched = len(data) - len(mark) + 1
	return 0
}

// throughTag returns the length of data up to the first ">" outside quotes, or 0.
func (s *splitter) throughTag(data []byte) int {
	quote := s.quote
	for i := s.searched; i < len(data); i++ {
		switch c := data[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '>':
			return i + 1
		case c == '"' || c == '\'':
			quote = c
		}
	}
	s.searched, s.quote = len(data), quote
	return 0
}
