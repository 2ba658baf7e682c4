package trap

import (
	"net/url"
	"path"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

const verbs = `delete|del|destroy|remove|trash|untrash|purge|erase|discard|revoke|reset|cancel|unsubscribe|` +
	`deactivate|disable|ban|spam|approve|unapprove|reject|revert|rollback|unpublish|unwatch|unfollow|upvote|downvote|flush|wipe`

const logout = `(?:log|sign)[-_ ]?(?:out|off)|abmelden|ausloggen|d[eé]connexion|d[eé]connecter|` +
	`cerrar[-_ ]?sesi[oó]n|uitloggen|wyloguj|end[-_]?session`

var (
	verb = lazy.Regexp(`(?i)^(?:` + verbs + `)$`)

	// "logout", "sign_out", "doLogout" and "Special:UserLogout", but not "how-to-log-out".
	logoutName = lazy.Regexp(`^(?:(?i:(?:[a-z]+:)?(?:user|do)?[-_]?(?:` + logout + `))|[a-z]+(?:Log|Sign)(?:[Oo]ut|[Oo]ff))$`)
	logoutText = lazy.Regexp(`(?i)(?:^|[^a-z])(?:` + logout + `)(?:[^a-z]|$)`)

	// A script named for a verb and at most one other word, such as "delete_post.php" or "userDelete.do".
	scriptEnding = lazy.Regexp(`(?i)^\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm)$`)
	scriptName   = lazy.Regexp(`^(?:(?i:(?:[a-z]+[-_])?(?:` + verbs + `|` + logout + `)|(?:` + verbs + `)[-_][a-z]+)|` +
		`(?i:` + verbs + `)[A-Z][a-z]+|[A-Za-z][a-z]+(?:Delete|Remove))$`)

	staticFile = lazy.Regexp(`(?i)\.(?:css|js|png|gif|jpe?g|svg|ico|webp|woff2?)$`)

	// Sites add one-time tokens to exactly those links that change something.
	tokenName = lazy.Regexp(`(?i)nonce|csrf|xsrf|sesskey|sectok|form_?key|^sesc$|token$`)
	pageToken = lazy.Regexp(`(?i)page|next|continuation|cursor`)

	verbParam   = lazy.Regexp(`(?i)^(?:_?(?:action|method)\d?|act|do|op|cmd|command|task|mode)$`)
	verbFirst   = lazy.Regexp(`(?i)^(?:` + verbs + `)`) // as in "action=deletecomment"
	searchParam = lazy.Regexp(`(?i)^(?:q|s|query|search|tag|filter|\w*status)$`)
)

// IsAction reports whether a request for a path and query might log the user out or
// change something: it has a verb for a whole path segment, a script's name or a
// query value, or it has a one-time token. A word in a page's name is no verb.
func IsAction(target string) bool {
	segments, query, _ := strings.Cut(target, "?")
	if staticFile().MatchString(segments) {
		segments = "" // as in "icons/delete/large.png"
	}
	for segment := range strings.SplitSeq(segments, "/") {
		segment, _, _ = strings.Cut(unescape(segment), ";")
		ending := path.Ext(segment)
		name := strings.TrimSuffix(segment, ending)
		if verb().MatchString(segment) || logoutName().MatchString(name) || scriptEnding().MatchString(ending) && scriptName().MatchString(name) {
			return true
		}
	}
	for param := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(param, "=")
		if isActionParam(unescape(name), unescape(value)) {
			return true
		}
	}
	return false
}

func isActionParam(name, value string) bool {
	switch {
	case tokenName().MatchString(name) && !pageToken().MatchString(name), name == "add-to-cart", isVerb(name):
		return true
	case verbParam().MatchString(name) && (verbFirst().MatchString(value) || scriptName().MatchString(value)):
		return true
	case strings.Contains(value, "/"): // as in "index.php?r=post/delete"
		return IsAction(value)
	}
	return isVerb(value) && !searchParam().MatchString(name)
}

func isVerb(word string) bool { return verb().MatchString(word) || logoutName().MatchString(word) }

// SaysLogout reports whether the text of a link is a short phrase such as "Log out".
func SaysLogout(text string) bool {
	return len(strings.Fields(text)) <= 3 && logoutText().MatchString(text)
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}
