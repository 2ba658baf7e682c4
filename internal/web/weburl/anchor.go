package weburl

import (
	"net/url"
	"strings"
)

// UserContent starts the ids that GitHub and Gitea give to headings. Their scripts
// take a fragment, in any letter case, to such an id.
const UserContent = "user-content-"

var lineBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")

// FindsAnchor reports whether the fragment of a link, as written, leads somewhere
// on a page that has the anchors for which has is true. Some fragments need none:
// the top of the page, a piece of text, and a route.
func FindsAnchor(link string, has func(anchor string) bool) bool {
	_, name, _ := strings.Cut(link, "#")
	name, _, _ = strings.Cut(strings.TrimRight(name, " \t\n\f\r"), ":~:")
	if name == "" || name[0] == '!' || name[0] == '/' || has(name) {
		return true
	}
	name = lineBreaks.Replace(name)
	decoded, _ := url.PathUnescape(Escape(name)) // Escape left no bad escape
	return has(decoded) || has(UserContent+decoded) || has(UserContent+strings.ToLower(decoded)) ||
		has(strings.TrimPrefix(Resolve("http://h/", "#"+name), "http://h/#")) || strings.EqualFold(decoded, "top")
}
