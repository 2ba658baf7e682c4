package office

import (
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
const maxToken = 32 << 20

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
	data  []byte // the text, or the element's name in lower case without its prefix
	depth int    // of the element; the root's is 1

	tokenizer *html.Tokenizer
	unread    bool // there are attributes not yet in attrs
	attrs     [][2][]byte
	skipDepth int
}

// attr returns the value of the attribute with this lower-case name, whatever its prefix.
func (t *token) attr(name string) string {
	for t.unread {
		var key, value []byte
		key, value, t.unread = t.tokenizer.TagAttr()
		t.attrs = append(t.attrs, [2][]byte{localName(key), value})
	}
	for _, attr := range t.attrs {
		if string(attr[0]) == name {
			return string(attr[1])
		}
	}
	return ""
}

// skip leaves out the rest of the element that t starts, including its end.
func (t *token) skip() { t.skipDepth = t.depth }

func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

// eachToken calls handle for each token of an XML file. It uses the HTML
// tokenizer, which unlike encoding/xml bounds a token's size and allocates
// nothing for it.
func eachToken(r io.Reader, handle func(*token) error) error {
	z := html.NewTokenizer(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	z.AllowCDATA(true)
	z.SetMaxBuf(maxToken)
	t := &token{tokenizer: z}
	emit := func(kind tokenKind) error {
		if t.kind = kind; t.skipDepth > 0 {
			return nil
		}
		return handle(t)
	}
	for {
		var err error
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return finish(z.Err(), t.depth)
		case html.TextToken:
			t.data = z.Text()
			err = emit(text)
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			z.NextIsNotRawText()
			t.data, t.unread = z.TagName()
			t.data, t.attrs = localName(t.data), t.attrs[:0]
			if kind != html.EndTagToken {
				t.depth++
				err = emit(start)
			}
			if kind != html.StartTagToken && err == nil {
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
}

// finish says what it means that the tokenizer stopped with err at depth.
func finish(err error, depth int) error {
	switch {
	case errors.Is(err, html.ErrBufferExceeded):
		return errLongText
	case !errors.Is(err, io.EOF):
		return err
	case depth != 0:
		return errors.New("damaged XML: its tags do not match")
	}
	return nil
}
