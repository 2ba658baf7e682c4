package office

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

const (
	maxToken = 8 << 20 // the longest tag or run of text
	maxDepth = 10_000
)

const (
	errLongText = limit.Error("an XML tag or text is longer than 8 MiB")
	errTooDeep  = limit.Error("XML elements are nested more than 10,000 deep")
)

type tokenKind int

const (
	start tokenKind = iota
	end
	text
)

// A token is a tag or a run of text. It is valid until the next one.
type token struct {
	kind  tokenKind
	name  string // of the element, without its prefix
	depth int    // of the element; the root's is 1
	attrs []attribute
	text  []byte

	skipDepth int
}

type attribute struct {
	name, value []byte
	prefixed    bool // its name had a prefix
}

// attr returns the value of the attribute with this name, whatever its prefix.
func (t *token) attr(name string) string { return string(t.attrBytes(name)) }

// attrBytes is like attr, and valid until the next token.
func (t *token) attrBytes(name string) []byte {
	for _, a := range t.attrs {
		if string(a.name) == name {
			return a.value
		}
	}
	return nil
}

// skip leaves out the rest of the element that t starts, including its end.
func (t *token) skip() { t.skipDepth = t.depth }

// eachToken calls handle for each token of an XML file.
func eachToken(r io.Reader, handle func(*token) error) error {
	plain, ok := parsers.Get().(*plainXML)
	if !ok {
		plain = &plainXML{in: bufio.NewReaderSize(nil, 64<<10), names: map[string]string{}}
	}
	in, names := plain.in, plain.names
	in.Reset(withoutBOM(r))
	defer func() {
		if in.Reset(nil); len(names) == maxNames { // to make room for those of other parts
			clear(names)
		}
		*plain = plainXML{in: in, names: names}
		parsers.Put(plain)
	}()
	var t token
	for plain.next(&t) {
		if err := t.pass(handle); err != nil {
			return err
		}
	}
	return decodeRest(in, &t, handle)
}

// parsers keep their buffer, and the names that they have met, from one part to the next.
var parsers sync.Pool

// pass keeps track of the depth, and calls handle unless the token is to be skipped.
func (t *token) pass(handle func(*token) error) error {
	if t.kind == start {
		if t.depth++; t.depth > maxDepth {
			return errTooDeep
		}
	}
	if t.skipDepth == 0 {
		if err := handle(t); err != nil {
			return err
		}
	}
	if t.kind == end {
		if t.depth == t.skipDepth {
			t.skipDepth = 0
		}
		t.depth--
	}
	return nil
}

// decodeRest passes on the tokens that follow t, with encoding/xml.
func decodeRest(in *bufio.Reader, t *token, handle func(*token) error) error {
	if _, err := in.Peek(1); err == io.EOF && t.depth == 0 {
		return nil
	}
	bounded := &io.LimitedReader{R: in}
	decoder := xml.NewDecoder(bounded)
	decoder.Strict = false
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") {
			return r, nil // decoded already, by its byte-order mark
		}
		return charset.NewReaderLabel(label, r)
	}
	for {
		bounded.N = maxToken
		raw, err := decoder.RawToken()
		malformed, isMalformed := errors.AsType[*xml.SyntaxError](err)
		switch ended := err == io.EOF; { //nolint:errorlint // a failure may wrap it
		case bounded.N == 0:
			return errLongText
		case isMalformed:
			return errors.New("damaged XML: " + malformed.Msg)
		case ended && t.depth != 0:
			return errors.New("damaged XML: its tags do not match")
		case ended:
			return nil
		case err != nil:
			return err
		}
		switch raw := raw.(type) {
		case xml.StartElement:
			t.kind, t.name, t.attrs = start, raw.Name.Local, t.attrs[:0]
			for _, a := range raw.Attr {
				t.attrs = append(t.attrs, attribute{[]byte(a.Name.Local), []byte(a.Value), a.Name.Space != ""})
			}
		case xml.EndElement:
			t.kind, t.name = end, raw.Name.Local
		case xml.CharData:
			t.kind, t.text = text, raw
		default:
			continue
		}
		if err := t.pass(handle); err != nil {
			return err
		}
	}
}

// withoutBOM decodes r as its byte-order mark says, if it has one. Its error comes again at each read.
func withoutBOM(r io.Reader) io.Reader {
	first := make([]byte, 1)
	n, err := io.ReadFull(r, first)
	whole := io.MultiReader(bytes.NewReader(first[:n]), &finalError{r, err})
	if first[0] == '<' {
		return whole
	}
	return transform.NewReader(whole, unicode.BOMOverride(transform.Nop))
}

// A finalError is a reader that repeats its first error.
type finalError struct {
	r   io.Reader
	err error
}

func (f *finalError) Read(p []byte) (n int, _ error) {
	if f.err == nil {
		n, f.err = f.r.Read(p)
	}
	return n, f.err
}
