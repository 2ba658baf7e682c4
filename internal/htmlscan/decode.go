// Package htmlscan reads the title, links and visible text of a page in one
// quick walk over its tags, without building a tree.
package htmlscan

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

// MediaType returns a Content-Type in lower case and without its parameters.
func MediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

// IsHTML reports whether a Content-Type is HTML or XHTML. An empty one counts.
func IsHTML(contentType string) bool {
	t := MediaType(contentType)
	return t == "text/html" || t == xhtml || t == ""
}

const xhtml = "application/xhtml+xml"

// IsText reports whether a Content-Type is HTML, plain text, JSON, XML or the like.
func IsText(contentType string) bool {
	t := MediaType(contentType)
	return t == "" || strings.HasPrefix(t, "text/") || textType.MatchString(t)
}

var textType = regexp.MustCompile(`^application/(.*\+|x-)?(json|ndjson|xml|yaml|toml|javascript)$`)

// A Source is a body in UTF-8.
type Source struct {
	Text    []byte // without a byte-order mark; part of the body itself if that is UTF-8
	Unnamed bool   // the body is not UTF-8 and names no charset, so Text may be garbled

	contentType string
	charset     encoding.Encoding // the body's own, or nil for Unicode
}

// Decode returns the Text of what Read does.
func Decode(body []byte, contentType string) []byte { return Read(body, contentType).Text }

// Read decodes a body by its byte-order mark, its Content-Type or its own
// declaration, in that order.
func Read(body []byte, contentType string) Source {
	s, isUTF8 := Source{Text: body, contentType: contentType}, utf8.Valid(body)
	own, name, isNamed := encoding.Nop, "", false
	if mayHaveMark := len(body) > 0 && body[0] >= byteOrderMark[0]; mayHaveMark || strings.Contains(contentType, "=") {
		own, name, isNamed = charset.DetermineEncoding(body[:min(len(body), len(byteOrderMark))], contentType)
	}
	if !isNamed {
		own, name = charset.Lookup(declaredCharset(body, contentType, isUTF8))
		// A declaration that could be read as ASCII is not in UTF-16.
		if isUTF8 && (own == nil || name == "windows-1252") || strings.HasPrefix(name, "utf-16") {
			own, name = charset.Lookup("utf-8")
		} else if s.Unnamed = own == nil; s.Unnamed {
			own, name = charset.Lookup(defaultCharset(body))
		}
	}
	if !isUTF8 || name != "utf-8" {
		s.Text, _ = own.NewDecoder().Bytes(body) // decoders replace bad input, and do not fail
	}
	if !strings.HasPrefix(name, "utf-") {
		s.charset = own
	}
	s.Text = bytes.TrimPrefix(s.Text, []byte(byteOrderMark))
	return s
}

// defaultCharset is for a body that is not UTF-8 throughout. One that starts so has a stray byte.
func defaultCharset(body []byte) string {
	if _, size := utf8.DecodeRune(bytes.TrimLeftFunc(body, func(r rune) bool { return r < utf8.RuneSelf })); size > 1 {
		return "utf-8"
	}
	return "windows-1252"
}

const (
	byteOrderMark = "\uFEFF"
	headSize      = 1024 // how far a page that is valid UTF-8 is searched for another charset
)

// declaredCharset returns the charset in a <meta> or an XML declaration, or "".
// Browsers honour a <meta> anywhere, while package charset reads only a kilobyte.
func declaredCharset(body []byte, contentType string, isUTF8 bool) string {
	if strings.HasSuffix(MediaType(contentType), "json") {
		return "utf-8"
	}
	if isUTF8 {
		body = body[:min(len(body), headSize)]
	}
	for w := (walker{src: body}); IsHTML(contentType) && w.next(); {
		if string(w.name) != "meta" {
			continue
		}
		if label := w.attr("charset"); label != nil {
			return string(label)
		}
		if equalFold(w.attr("http-equiv"), "content-type") {
			if label := valueOf("charset", w.attr("content")); label != "" {
				return label
			}
		}
	}
	if !bytes.HasPrefix(body, []byte("<?xml")) {
		return ""
	}
	return cmp.Or(valueOf("encoding", body[:indexFrom(body, 0, '>')]), "utf-8")
}

// valueOf returns the word after "name=" in a declaration, or "".
func valueOf(name string, declaration []byte) string {
	_, rest, _ := strings.Cut(strings.ToLower(string(declaration)), name)
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune(spaces+`="';?`, r) }) {
		return word
	}
	return ""
}

var nonASCII = regexp.MustCompile(`[^[:ascii:]]+`)

// encodeQuery escapes a link's query in its page's charset, as browsers send it.
func encodeQuery(ref []byte, own encoding.Encoding) []byte {
	end := indexFrom(ref, 0, '#')
	start := indexFrom(ref[:end], 0, '?')
	if start == end {
		return ref
	}
	return slices.Concat(ref[:start], nonASCII.ReplaceAllFunc(ref[start:end], func(text []byte) []byte {
		text, _ = own.NewEncoder().Bytes(text) // what it lacks becomes "&#8364;"
		return []byte(url.QueryEscape(string(text)))
	}), ref[end:])
}
