package office

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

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
	attrs []xml.Attr
	text  []byte

	skipDepth int
}

// attr returns the value of the attribute with this name, whatever its prefix.
func (t *token) attr(name string) string {
	for _, a := range t.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// skip leaves out the rest of the element that t starts, including its end.
func (t *token) skip() { t.skipDepth = t.depth }

// eachToken calls handle for each token of an XML file.
func eachToken(r io.Reader, handle func(*token) error) error {
	bounded := &io.LimitedReader{R: withoutBOM(r)}
	decoder := xml.NewDecoder(bounded)
	decoder.Strict = false
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") {
			return r, nil // decoded already, by its byte-order mark
		}
		return charset.NewReaderLabel(label, r)
	}
	var t token
	for {
		bounded.N = maxToken
		raw, err := decoder.RawToken()
		_, malformed := errors.AsType[*xml.SyntaxError](err)
		switch ended := err == io.EOF; { //nolint:errorlint // a failure may wrap it
		case bounded.N == 0:
			return errLongText
		case t.depth > maxDepth:
			return errTooDeep
		case malformed:
			return fmt.Errorf("damaged XML: %w", err)
		case ended && t.depth != 0:
			return errors.New("damaged XML: its tags do not match")
		case ended:
			return nil
		case err != nil:
			return err
		}
		switch raw := raw.(type) {
		case xml.StartElement:
			t.kind, t.name, t.attrs, t.depth = start, raw.Name.Local, raw.Attr, t.depth+1
		case xml.EndElement:
			t.kind, t.name = end, raw.Name.Local
		case xml.CharData:
			t.kind, t.text = text, raw
		default:
			continue
		}
		if t.skipDepth == 0 {
			if err := handle(&t); err != nil {
				return err
			}
		}
		if t.kind == end {
			if t.depth == t.skipDepth {
				t.skipDepth = 0
			}
			t.depth--
		}
	}
}

// withoutBOM decodes r as its byte-order mark says, if it has one.
func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
