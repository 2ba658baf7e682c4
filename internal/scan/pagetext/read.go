package pagetext

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/unpack"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A document or a compressed file may unpack to maxUnpacked bytes, and hold maxText of text.
const maxUnpacked, maxText = 256 << 20, 64 << 20

// A reading gathers the text of a page.
type reading struct {
	raw            bool // markup and escapes are left as they are
	text           []byte
	isHTML         bool // and has been read as such
	hasTitle       bool // which is its first block
	showsPassword  bool
	unnamedCharset bool // some of it was taken for Windows-1252

	buffer *[]byte
}

// read returns the text of a page. Release it, whatever the error.
func read(p Page, raw bool) (*reading, error) {
	buffer := buffers.Get().(*[]byte)
	r := &reading{raw: raw, text: (*buffer)[:0], buffer: buffer}
	return r, r.readPage(p)
}

func (r *reading) release() {
	*r.buffer = r.text
	buffers.Put(r.buffer)
}

func (r *reading) readPage(p Page) error {
	isEmpty := len(bytes.TrimSpace(bytes.TrimPrefix(p.Body, []byte("\uFEFF")))) == 0
	if isEmpty && htmlscan.MediaType(p.ContentType) != "text/plain" { // a list of errors may well be empty
		return failure.Empty
	}
	contentType := p.ContentType
	if isDocument(p.Body, contentType) {
		return r.readDocument(p.Body, contentType)
	}
	if !htmlscan.IsText(contentType) {
		if contentType = sniff(p.Body, contentType); contentType == "" {
			return NotText(p.ContentType)
		}
	}
	if bytes.IndexByte(p.Body[:min(len(p.Body), 512)], 0) >= 0 {
		if actual := http.DetectContentType(p.Body); !MayHoldText(actual) { // whatever its label says
			return NotText(actual)
		}
	}
	source := r.readText(p.Body, contentType)
	r.isHTML = !r.raw && htmlscan.IsHTML(contentType)
	isFinal := p.Rendered || p.Findings != nil && p.Findings.IsPart
	if r.isHTML && !isFinal && isShell(source, r.text) {
		return failure.NeedsScripts
	}
	return nil
}

// isShell is source.IsShell, but quicker for a page with much text.
func isShell(source htmlscan.Source, text []byte) bool {
	const mostInFrame = 16 << 10 // bytes of menus and footer
	if hasMuchText(text) {
		return len(text) < mostInFrame && source.IsFrameOnly()
	}
	return source.IsShell()
}

func hasMuchText(text []byte) bool {
	letters := 0
	for _, c := range text {
		if c > ' ' {
			letters++
		}
		if letters > 600 { // more than a title and a few notices
			return true
		}
	}
	return false
}

// isDocument reports whether a body needs package unpack. Servers often call any
// file text, so that type is believed only if the body looks like text.
func isDocument(body []byte, contentType string) bool {
	if htmlscan.IsText(contentType) && !strings.HasSuffix(htmlscan.MediaType(contentType), "/rtf") &&
		strings.HasPrefix(http.DetectContentType(body), "text/") {
		return false
	}
	return unpack.Format(body) != ""
}

// sniff returns the type of text whose label does not tell it, with that label's
// parameters, or "" if it is not text.
func sniff(body []byte, label string) string {
	mediaType := htmlscan.MediaType(http.DetectContentType(body))
	if !strings.HasPrefix(mediaType, "text/") {
		return ""
	}
	firstLine, _, _ := bytes.Cut(body, []byte("\n"))
	if start := bytes.TrimSpace(body); len(start) > 0 && (start[0] == '{' || start[0] == '[') && (json.Valid(firstLine) || json.Valid(body)) {
		mediaType = "application/json"
	}
	_, parameters, _ := strings.Cut(label, ";")
	return mediaType + ";" + parameters
}

// readText adds a body of a type of text.
func (r *reading) readText(body []byte, contentType string) htmlscan.Source {
	source := htmlscan.Read(body, contentType)
	r.unnamedCharset = r.unnamedCharset || source.Unnamed
	switch mediaType := htmlscan.MediaType(contentType); {
	case r.raw:
		r.text = append(r.text, source.Text...)
	case source.IsFeed():
		r.text = source.AppendXML(r.text)
	case htmlscan.IsHTML(mediaType):
		r.text, r.hasTitle, r.showsPassword = source.AppendPage(r.text)
	case strings.HasSuffix(mediaType, "json"):
		r.text = source.AppendJSON(r.text)
	case strings.HasSuffix(mediaType, "xml"):
		r.text = source.AppendXML(r.text)
	default:
		r.text = append(r.text, source.Text...)
	}
	return source
}

// readDocument adds the text of a document, a compressed file or an archive.
func (r *reading) readDocument(body []byte, contentType string) error {
	var content bytes.Buffer
	walker := unpack.Walker{MaxBytes: maxUnpacked, VisibleText: true}
	err := walker.Walk(context.Background(), bytes.NewReader(body), func(s *unpack.Stream) error {
		content.Reset()
		room := int64(maxText - len(r.text))
		if n, err := content.ReadFrom(io.LimitReader(s, room+1)); err != nil {
			return err
		} else if n > room {
			return &unpack.Error{Member: s.Member, Cause: unpack.PastLimit, Err: fmt.Errorf("over %d MiB of text", maxText>>20)}
		}
		switch s.Kind {
		case unpack.Text:
			r.text = append(r.text, content.Bytes()...)
		case unpack.HTML:
			r.readText(content.Bytes(), "text/html; charset=utf-8")
		case unpack.Raw:
			if contentType := sniff(content.Bytes(), ""); contentType != "" {
				r.readText(content.Bytes(), contentType)
			}
		case unpack.Links:
		}
		if strings.HasPrefix(s.Member, "page ") { // a sentence of a PDF goes on overleaf
			r.text = append(r.text, ' ')
		} else {
			r.text = append(r.text, htmlscan.Break)
		}
		return nil
	})
	if err == nil && len(bytes.TrimSpace(r.text)) == 0 {
		return fmt.Errorf("%w, and no text could be found in it", NotText(contentType))
	}
	return err
}
