package notify

import (
	"fmt"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// A Sighting is one URL of a host, and where in its file it is.
type Sighting struct {
	URL    string `json:"url"`
	Member string `json:"member,omitempty"` // as in a urltrack.Match
	Line   int    `json:"line,omitempty"`
}

const maxURLShown = 200 // characters

// sightings returns the detail of an event about a host.
func (e Event) sightings() string {
	parts := []string{fmt.Sprintf(": %d in %q", e.Count, e.File)}
	for _, s := range e.URLs {
		parts = append(parts, fmt.Sprintf("%.*s%s", maxURLShown, defang(s.URL), s.place()))
	}
	return strings.Join(parts, ", ")
}

func (s Sighting) place() string {
	switch {
	case s.Member != "" && s.Line > 0:
		return fmt.Sprintf(" (%q, line %d)", s.Member, s.Line)
	case s.Member != "":
		return fmt.Sprintf(" (%q)", s.Member)
	case s.Line > 0:
		return fmt.Sprintf(" (line %d)", s.Line)
	}
	return ""
}

var (
	webScheme = lazy.Regexp(`(?i)http(s?://)`)
	// Hosts come first, after the slashes of a URL within a URL, or in a query.
	hostInURL = lazy.Regexp(`(^|//)[^/?#]+|[?#].*`)
)

// defang writes a host or URL so that no chat or mail program makes a link of it.
func defang(url string) string {
	url = hostInURL().ReplaceAllStringFunc(url, func(part string) string { return strings.ReplaceAll(part, ".", "[.]") })
	return webScheme().ReplaceAllString(url, "hxxp$1")
}
