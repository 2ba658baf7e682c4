package htmlscan

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

const (
	byteOrderMark = "\uFEFF"
	headSize      = 1024 // how far a page that is valid UTF-8 is searched for another charset
)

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
// declaration, in that order. Without any, it is UTF-8 or else Windows-1252.
func Read(body []byte, contentType string) Source {
	s, isUTF8 := Source{Text: body, contentType: contentType}, utf8.Valid(body)
	name, isCertain := "", false
	if mayHaveMark := len(body) > 0 && body[0] >= byteOrderMark[0]; mayHaveMark || strings.Contains(contentType, "=") {
		_, name, isCertain = charset.DetermineEncoding(body[:min(len(body), len(byteOrderMark))], contentType)
	}
	if !isCertain {
		_, name = charset.Lookup(declaredCharset(body, contentType, isUTF8))
		s.Unnamed = name == "" && !isUTF8
		// Old templates say Latin-1 or UTF-16 over text that is in UTF-8.
		if isUTF8 && (name == "" || name == "windows-1252") || strings.HasPrefix(name, "utf-16") {
			name = "utf-8"
		} else if s.Unnamed {
			_, name, _ = charset.DetermineEncoding(bytes.TrimLeftFunc(body, func(r rune) bool { return r < utf8.RuneSelf }), "")
		}
	}
	own, _ := charset.Lookup(name)
	if !isUTF8 || name != "utf-8" {
		s.Text, _ = own.NewDecoder().Bytes(body) // decoders replace bad input, and do not fail
	}
	if !strings.HasPrefix(name, "utf-") {
		s.charset = own
	}
	s.Text = bytes.TrimPrefix(s.Text, []byte(byteOrderMark))
	return s
}

var charsetLabel = regexp.MustCompile(`(?i)(?:charset|encoding)\s*=[\s"']*([\w:.-]+)`)

// declaredCharset returns the charset in a <meta> or an XML declaration, or "".
// Browsers honour a <meta> anywhere, while package charset reads only a kilobyte.
func declaredCharset(body []byte, contentType string, isUTF8 bool) string {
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
			if label := charsetLabel.FindSubmatch(w.attr("content")); label != nil {
				return string(label[1])
			}
		}
	}
	if bytes.HasPrefix(body, []byte("<?xml")) {
		if label := charsetLabel.FindSubmatch(body[:indexFrom(body, 0, '>')]); label != nil {
			return string(label[1])
		}
	} else if !strings.HasSuffix(MediaType(contentType), "json") {
		return ""
	}
	return "utf-8" // the default of XML and JSON
}
