package trap

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

const verbs = `delete|del|destroy|remove|trash|untrash|purge|erase|discard|revoke|reset|cancel|unsubscribe|` +
	`deactivate|disable|ban|spam|approve|unapprove|reject|revert|rollback|unpublish|unwatch|unfollow|upvote|downvote|flush|wipe`

var (
	// "logout.php", "Special:UserLogout" and "sign_out", but not "blog-outline".
	logout = regexp.MustCompile(`(?i)(?:^|[^a-z]|user|do)(?:log|sign)[-_ ]?(?:out|off)(?:[^a-z]|$)|(?-i:[a-z](?:Log|Sign)(?:[Oo]ut|[Oo]ff))|` +
		`(?:^|[^a-z])(?:abmelden|ausloggen|d[eé]connexion|d[eé]connecter|cerrar[-_ ]?sesi[oó]n|uitloggen|wyloguj|end[-_]?session)(?:[^a-z]|$)`)

	// A verb with at most one other word: "delete", "delete_post" or "userDelete",
	// but neither "deleted" nor "how-to-delete-files".
	command = regexp.MustCompile(`^(?:(?i:(?:[a-z]+[-_.:])?(?:` + verbs + `)|(?:` + verbs + `)[-_.][a-z]+)|(?i:` + verbs + `)[A-Z][a-z]+|[A-Za-z][a-z]+(?:Delete|Remove))$`)

	staticFile = regexp.MustCompile(`(?i)\.(?:css|js|png|gif|jpe?g|svg|ico|webp|woff2?)$`)

	// Sites add one-time tokens to exactly those links that change something.
	tokenName = regexp.MustCompile(`(?i)nonce|csrf|xsrf|sesskey|sectok|form_?key|^sesc$|token$`)
	pageToken = regexp.MustCompile(`(?i)page|next|continuation|cursor`)

	verbParam = regexp.MustCompile(`(?i)^(?:_?(?:action|method)\d?|act|do|op|cmd|command|task|mode)$`)
	verbFirst = regexp.MustCompile(`(?i)^(?:` + verbs + `)`) // as in "action=deletecomment"
)

// IsAction reports whether a request for a path and query might log the user
// out or change something. It errs on the side of yes.
func IsAction(target string) bool {
	folders, query, _ := strings.Cut(target, "?")
	if staticFile.MatchString(folders) {
		folders = "" // as in "icons/delete.png"
	}
	for name := range strings.SplitSeq(folders, "/") {
		name = unescape(name)
		if isCommand(name) || isCommand(strings.TrimSuffix(name, path.Ext(name))) {
			return true
		}
	}
	for param := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(param, "=")
		name, value = unescape(name), unescape(value)
		isToken := tokenName.MatchString(name) && !pageToken.MatchString(name)
		namesVerb := verbParam.MatchString(name) && (verbFirst.MatchString(value) || isCommand(value))
		if isToken || namesVerb || isCommand(name) || name == "add-to-cart" || logout.MatchString(value) || strings.Contains(value, "/") && IsAction(value) {
			return true
		}
	}
	return false
}

// SaysLogout reports whether the text of a link is a short phrase such as "Log out".
func SaysLogout(text string) bool { return len(strings.Fields(text)) <= 3 && logout.MatchString(text) }

func isCommand(word string) bool { return command.MatchString(word) || logout.MatchString(word) }

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}
