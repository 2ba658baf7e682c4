package weburl

import (
	"net/url"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// UserContent starts the ids that GitHub and Gitea give to headings. Their scripts
// take a fragment, in any letter case, to such an id.
const UserContent = "user-content-"

var (
	lineBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")
	lineRange  = lazy.Regexp(`^(L?\d+)-(L?\d+)$`)
)

// FindsAnchor reports whether the fragment of a link, as written, leads somewhere
// on a page that has the anchors for which has is true. Some fragments need none:
// the top of the page, a piece of text, and a route. A range of lines in a listing,
// such as "#L10-L20", needs those of its two ends.
func FindsAnchor(link string, has func(anchor string) bool) bool {
	_, name, _ := strings.Cut(link, "#")
	name, _, _ = strings.Cut(strings.TrimRight(name, " \t\n\f\r"), ":~:")
	if name == "" || name[0] == '!' || name[0] == '/' || has(name) {
		return true
	}
	if ends := lineRange().FindStringSubmatch(name); ends != nil && has(ends[1]) && has(ends[2]) {
		return true
	}
	name = lineBreaks.Replace(name)
	decoded, _ := url.PathUnescape(Escape(name)) // Escape left no bad escape
	return has(decoded) || has(UserContent+decoded) || has(UserContent+strings.ToLower(decoded)) ||
		has(strings.TrimPrefix(Resolve("http://h/", "#"+name), "http://h/#")) || strings.EqualFold(decoded, "top")
}
