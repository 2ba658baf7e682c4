package htmlscan

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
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
	name, isCertain := "", false
	if label, mayHaveMark := charsetParameter(contentType), len(body) > 0 && body[0] >= byteOrderMark[0]; mayHaveMark || label != "" {
		_, name, isCertain = charset.DetermineEncoding(body[:min(len(body), len(byteOrderMark))], "text/html; charset="+strconv.Quote(label))
	}
	if !isCertain {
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

// charsetParameter returns the charset in a Content-Type, or "". Browsers pass
// over a faulty parameter, while package charset then reads none.
func charsetParameter(contentType string) string {
	for _, m := range parameter().FindAllStringSubmatch(contentType, -1) {
		if value := m[2] + m[3]; strings.EqualFold(m[1], "charset") && value != "" {
			return strings.ReplaceAll(value, `\`, "")
		}
	}
	return ""
}

// declaredCharset returns the first known charset in a <meta> or an XML declaration,
// or "". Browsers honour a <meta> anywhere, while package charset reads only a kilobyte.
func declaredCharset(body []byte, contentType string, isUTF8 bool) string {
	if isUTF8 {
		body = body[:min(len(body), headSize)]
	}
	for w := (walker{src: body}); IsHTML(contentType) && w.next(); {
		if string(w.name) != "meta" || w.closing {
			continue
		}
		label := w.attr("charset")
		if label == nil && equalFold(w.attr("http-equiv"), "content-type") {
			label = labelIn(w.attr("content"), contentLabel())
		}
		if _, name := charset.Lookup(string(label)); name == "x-user-defined" {
			return "windows-1252" // as the HTML standard has it
		} else if name != "" {
			return name
		}
	}
	if _, name := charset.Lookup(string(labelIn(body, xmlLabel()))); name != "" {
		return name
	}
	if bytes.HasPrefix(body, []byte("<?xml")) || strings.HasSuffix(MediaType(contentType), "json") {
		return "utf-8" // the default of XML and JSON
	}
	return ""
}

func labelIn(text []byte, pattern *regexp.Regexp) []byte {
	if m := pattern.FindSubmatch(text); m != nil {
		return slices.Concat(m[1:]...)
	}
	return nil
}
