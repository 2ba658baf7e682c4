// Package htmlscan reads the title, links and visible text of a page in one
// quick walk over its tags, without building a tree.
package htmlscan

import (
	"bytes"
	"cmp"
	"fmt"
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

var (
	textType       = regexp.MustCompile(`^application/(.*\+|x-)?(json|ndjson|xml|yaml|toml|javascript)$`)
	xmlDeclaration = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
)

// Decode returns a body as UTF-8 without a byte-order mark. The result is part
// of body itself if that is UTF-8 already.
func Decode(body []byte, contentType string) []byte {
	text, _ := decode(body, contentType)
	return text
}

// decode also returns the body's charset, or nil if that is a form of Unicode.
func decode(body []byte, contentType string) ([]byte, encoding.Encoding) {
	isUTF8, head := utf8.Valid(body), body
	if t := MediaType(contentType); t != "text/html" && t != "" {
		// Other formats are UTF-8 unless they say otherwise.
		if !strings.Contains(strings.ToLower(contentType), "charset=") {
			contentType = "text/plain; charset=" + cmp.Or(xmlCharset(body), "utf-8")
		}
		head = body[:min(len(body), len(byteOrderMark))]
	}
	own, name, certain := charset.DetermineEncoding(head, contentType)
	if !certain && !isUTF8 {
		if tag := charsetTag(body); tag != nil {
			own, name, _ = charset.DetermineEncoding(tag, "")
		}
	}
	// Windows-1252 is also the guess for any page whose first kilobyte is ASCII.
	if isUTF8 && (name == "utf-8" || name == "windows-1252" && !certain) {
		return bytes.TrimPrefix(body, []byte(byteOrderMark)), nil
	}
	body, _ = own.NewDecoder().Bytes(body) // decoders replace bad input, and do not fail
	if strings.HasPrefix(name, "utf-") {
		own = nil
	}
	return bytes.TrimPrefix(body, []byte(byteOrderMark)), own
}

const byteOrderMark = "\uFEFF"

// charsetTag returns a <meta> that names a page's charset, or nil. Browsers
// honour it anywhere, while package charset looks only in the first kilobyte.
func charsetTag(page []byte) []byte {
	for w := (walker{src: page}); w.next(); {
		if string(w.name) == "meta" && (w.attr("charset") != nil || equalFold(w.attr("http-equiv"), "content-type")) {
			return fmt.Appendf(nil, "<meta%s>", w.attrs)
		}
	}
	if name := xmlCharset(page); name != "" {
		return fmt.Appendf(nil, "<meta charset=%s>", name)
	}
	return nil
}

// xmlCharset returns the encoding in an XML declaration, or "".
func xmlCharset(body []byte) string {
	if m := xmlDeclaration.FindSubmatch(body[:min(len(body), 256)]); m != nil {
		return string(m[1])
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
