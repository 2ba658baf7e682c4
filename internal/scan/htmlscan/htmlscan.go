// Package htmlscan reads the title, links and visible text of a page in one
// quick walk over its tags, without building a tree.
package htmlscan

import (
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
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
	return t == "" || strings.HasPrefix(t, "text/") || textType().MatchString(t)
}

var textType = lazy.Regexp(`^application/(.*\+|x-)?(json|ndjson|xml|yaml|toml|javascript)$`)
