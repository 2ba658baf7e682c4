// Package sitemap reads the files of the sitemaps.org protocol: XML lists and
// indexes, plain text, and RSS or Atom feeds, each perhaps compressed with gzip.
package sitemap

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// The protocol's limits for one file.
const (
	MaxURLs  = 50_000
	MaxBytes = 50 << 20
)

const maxNesting = 64

// ErrNotSitemap is Parse's error for some other kind of file.
var ErrNotSitemap = errors.New("it is not a sitemap")

// A File is what a sitemap lists.
type File struct {
	URLs    []string // as written
	IsIndex bool     // they are sitemaps, not pages
	Entries int      // how many it has, with a URL or without
	IsCut   bool     // there were more than MaxURLs
}

var (
	startsWithURL = lazy.Regexp(`(?i)^https?://`)
	xmlVersion    = lazy.Regexp(`^<\?xml\s+version\s*=\s*["'](1\.[1-9])`)
	rootElement   = lazy.Regexp(`<(urlset|sitemapindex)[\s>]`)
)

// HasRootElement reports whether a file seems to start as an XML sitemap does.
// Scripts often serve one as HTML.
func HasRootElement(body []byte) bool { return rootElement().Match(body[:min(len(body), 1024)]) }

// Parse reads a sitemap. A damaged one gives no URLs.
func Parse(body []byte) (File, error) {
	if isGzip(body) {
		var err error
		body, err = gunzip(body)
		if err != nil {
			return File{}, fmt.Errorf("it is damaged: %w", err)
		}
	}
	if len(body) > MaxBytes {
		return File{}, errors.New("it is over the protocol's limit of 50 MB")
	}
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body) // decoders replace bad input, and do not fail
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return parseXML(body)
	}
	if !startsWithURL().Match(body) {
		return File{}, ErrNotSitemap
	}
	var file File
	for line := range bytes.FieldsFuncSeq(body, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if startsWithURL().Match(bytes.TrimSpace(line)) {
			file.add(string(line))
		}
	}
	return file, nil
}

// gunzip unpacks up to a byte more than MaxBytes, and ignores what follows the compressed data.
func gunzip(packed []byte) ([]byte, error) {
	var plain bytes.Buffer
	var member gzip.Reader
	for rest := bytes.NewReader(packed); isGzip(packed[len(packed)-rest.Len():]) && plain.Len() <= MaxBytes; {
		if err := member.Reset(rest); err != nil {
			return nil, err
		}
		member.Multistream(false)
		if _, err := plain.ReadFrom(io.LimitReader(&member, int64(MaxBytes+1-plain.Len()))); err != nil {
			return nil, err
		}
	}
	return plain.Bytes(), nil
}

func isGzip(body []byte) bool { return bytes.HasPrefix(body, []byte("\x1f\x8b")) }

func (f *File) add(url string) {
	if url = strings.TrimSpace(url); url == "" {
		return
	}
	if f.IsCut = len(f.URLs) == MaxURLs; !f.IsCut {
		f.URLs = append(f.URLs, url)
	}
}

// A format names the element of an entry, and the one in that which holds its URL.
type format struct{ entry, url string }

var formats = map[string]format{ // by root element
	"urlset": {"url", "loc"}, "sitemapindex": {"sitemap", "loc"}, "rss": {"item", "link"}, "feed": {"entry", "link"},
}

func parseXML(body []byte) (file File, err error) {
	if m := xmlVersion().FindSubmatchIndex(body); m != nil { // encoding/xml refuses 1.1, which differs in nothing that matters here
		body = slices.Concat(body[:m[2]], []byte("1.0"), body[m[3]:])
	}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict = false // many leave "&" unescaped
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") { // decoded by its byte-order mark
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	var open []xml.Name
	var f format
	for {
		token, err := decoder.Token()
		if err != nil && open == nil {
			return File{}, ErrNotSitemap
		} else if err != nil {
			return File{}, fmt.Errorf("it is damaged: %w", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if open == nil {
				if f, file.IsIndex = formats[t.Name.Local], t.Name.Local == "sitemapindex"; f.entry == "" {
					return File{}, ErrNotSitemap
				}
			} else if parent := open[len(open)-1]; parent.Local == f.entry && t.Name == (xml.Name{Space: parent.Space, Local: f.url}) {
				if err := file.addElement(decoder, t); err != nil {
					return File{}, fmt.Errorf("it is damaged: %w", err)
				}
				continue
			}
			if t.Name.Local == f.entry {
				file.Entries++
			}
			if open = append(open, t.Name); len(open) > maxNesting {
				return File{}, ErrNotSitemap
			}
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 0 {
				return file, nil
			}
		}
	}
}

func (f *File) addElement(decoder *xml.Decoder, start xml.StartElement) error {
	var link struct {
		Text string `xml:",chardata"`
		Href string `xml:"href,attr"` // in Atom
		Rel  string `xml:"rel,attr"`
	}
	err := decoder.DecodeElement(&link, &start)
	if link.Rel == "" || link.Rel == "alternate" {
		f.add(link.Href + link.Text)
	}
	return err
}
