// Package htmlscan reads the title, links and visible text of a page in one
// quick walk over its tags, without building a tree.
package htmlscan

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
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
	head := body
	if t := MediaType(contentType); t != "text/html" && t != "" {
		// Other formats are UTF-8 unless they say otherwise.
		if !strings.Contains(strings.ToLower(contentType), "charset=") {
			contentType = "text/plain; charset=utf-8"
			if m := xmlDeclaration.FindSubmatch(body[:min(len(body), 256)]); m != nil {
				contentType = "text/plain; charset=" + string(m[1])
			}
		}
		head = body[:min(len(body), len(byteOrderMark))]
	}
	encoding, name, certain := charset.DetermineEncoding(head, contentType)
	// Windows-1252 is also the guess for any page whose first kilobyte is ASCII.
	maybeUTF8 := name == "utf-8" || name == "windows-1252" && !certain
	if !maybeUTF8 || !utf8.Valid(body) {
		body, _ = encoding.NewDecoder().Bytes(body) // decoders replace bad input, and do not fail
	}
	return bytes.TrimPrefix(body, []byte(byteOrderMark))
}

const byteOrderMark = "\uFEFF"
