package htmlscan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

const (
	byteOrderMark = "\uFEFF"
	headSize      = 1024 // how far a page that is valid UTF-8 is searched for another charset
)

// A Source is a body in UTF-8.
type Source struct {
	Text    []byte // without a byte-order mark; part of the body itself if that is UTF-8
	Charset string // the name of the one that it was decoded from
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
	name := charsetOfType(contentType)
	if len(body) > 0 && body[0] >= byteOrderMark[0] {
		if _, marked, isCertain := charset.DetermineEncoding(body[:min(len(body), len(byteOrderMark))], ""); isCertain {
			name = marked
		}
	}
	if name == "" {
		name = declaredCharset(body, contentType, isUTF8)
		s.Unnamed = name == "" && !isUTF8
		// Old templates say Latin-1 or UTF-16 over text that is in UTF-8.
		if isUTF8 && (name == "" || name == "windows-1252" && utf8.RuneCount(body) < len(body)) || strings.HasPrefix(name, "utf-16") {
			name = "utf-8"
		} else if s.Unnamed {
			_, name, _ = charset.DetermineEncoding(bytes.TrimLeftFunc(body, func(r rune) bool { return r < utf8.RuneSelf }), "")
		}
	}
	own, _ := charset.Lookup(name)
	s.Charset = name
	if isASCII := name == "windows-1252" && isUTF8 && utf8.RuneCount(body) == len(body); !isASCII && (!isUTF8 || name != "utf-8") {
		s.Text, _ = own.NewDecoder().Bytes(body) // decoders replace bad input, and do not fail
	}
	if !strings.HasPrefix(name, "utf-") {
		s.charset = own
	}
	s.Text = bytes.TrimPrefix(s.Text, []byte(byteOrderMark))
	return s
}

var (
	parameter    = lazy.Regexp(`;[ \t]*([^;=]*)(?:=(?:"((?:\\.|[^"\\])*)[^;]*|([^;,]*)))?`)
	contentLabel = lazy.Regexp(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))`)
	xmlLabel     = lazy.Regexp(`^<\?xml[^>]*encoding\s*=\s*["']([^"'>]*)`)
)

// charsetOfType returns the charset that a Content-Type names, or "". Browsers pass
// over a faulty parameter, while package mime then reads none.
var charsetOfType = lazy.Last(func(contentType string) string {
	for _, m := range parameter().FindAllStringSubmatch(contentType, -1) {
		if label := m[2] + m[3]; strings.EqualFold(m[1], "charset") && label != "" {
			_, name := charset.Lookup(strings.ReplaceAll(label, `\`, ""))
			return name
		}
	}
	return ""
})

// labelInContent returns the charset label in the content of a <meta http-equiv>.
var labelInContent = lazy.Last(func(content string) string { return labelIn([]byte(content), contentLabel()) })

// declaredCharset returns the first known charset in a <meta> or an XML declaration,
// or "". Browsers honour a <meta> anywhere, while package charset reads only a kilobyte.
func declaredCharset(body []byte, contentType string, isUTF8 bool) string {
	if isUTF8 {
		body = body[:min(len(body), headSize)]
	}
	w, isHTML := &walker{src: body}, IsHTML(contentType)
	for isHTML && w.next() {
		if string(w.name) != "meta" || w.closing {
			continue
		}
		label := string(w.attr("charset"))
		if label == "" && equalFold(w.attr("http-equiv"), "content-type") {
			label = labelInContent(string(w.attr("content")))
		}
		if _, name := charset.Lookup(label); name == "x-user-defined" {
			return "windows-1252" // as the HTML standard has it
		} else if name != "" {
			return name
		}
	}
	if _, name := charset.Lookup(labelIn(body, xmlLabel())); name != "" {
		return name
	}
	if bytes.HasPrefix(body, []byte("<?xml")) || strings.HasSuffix(MediaType(contentType), "json") {
		return "utf-8" // the default of XML and JSON
	}
	return ""
}

func labelIn(text []byte, pattern *regexp.Regexp) string {
	if m := pattern.FindSubmatch(text); m != nil {
		return string(slices.Concat(m[1:]...))
	}
	return ""
}
