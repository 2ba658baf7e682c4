package trap

import (
	"bytes"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var (
	// The parameters of Java, PHP and ATG, and the folder of ASP.NET without cookies.
	sessionInPath = lazy.Regexp(`(?i:(?:;|%3B)(?:(?:jsessionid|phpsessid|sessionid|session_id|sid)(?:=|%3D)|\$sessionid\$)[^/;]*)|` +
		`/\((?:[A-Z]\([\w-]+\))+\)`)

	sessionParam    = lazy.Regexp(`(?i)^(?:jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid|cftoken)=`)
	coldFusionParam = lazy.Regexp(`(?i)^cfid=`) // it names a session only beside a cftoken

	// These names may as well give the id of a story or a talk.
	possibleSession = lazy.Regexp(`(?i)[?&;]((?:s|sid|sess|sessid|session|session_?id)=` +
		`(?:[[:alnum:]]{16,}|[[:xdigit:]-]{36}))(?:[&;#]|$)`)
)

// WithoutSession returns a path and query without what can only be the id of a session.
func WithoutSession(target string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	if strings.ContainsAny(path, ";(") || strings.Contains(path, "%3") {
		path = "/" + strings.TrimPrefix(sessionInPath().ReplaceAllString(path, ""), "/")
	}
	if !hasQuery {
		return path
	}
	params := strings.Split(query, "&")
	kept := slices.DeleteFunc(params, sessionParam().MatchString)
	if len(kept) < len(params) {
		kept = slices.DeleteFunc(kept, coldFusionParam().MatchString)
	}
	if len(kept) == 0 {
		return path
	}
	return path + "?" + strings.Join(kept, "&")
}

// WithoutTokens returns a URL, which has no query, without its path parameters and
// the folders that look random. Either may hold a session id of an unknown kind.
func WithoutTokens(url string) string {
	url, _, _ = strings.Cut(url, ";")
	for folder := range strings.SplitSeq(url[:strings.LastIndexByte(url, '/')+1], "/") {
		if len(folder) >= minTokenBytes && strings.ContainsAny(folder, "0123456789") && !strings.ContainsAny(folder, "-_.%") {
			url = strings.Replace(url, folder, "", 1)
		}
	}
	return url
}

const minTokenBytes = 20

// SharedSession returns a parameter such as "sid=…" that most of a page's links
// share, and that may therefore be the id of a session, or nil. One in the page's own
// URL may be what the page is about.
func SharedSession(page string, hrefs [][]byte) (param []byte) {
	links, queries := 0, 0
	for _, href := range hrefs {
		if len(href) > 0 && href[0] != '#' {
			links++
		}
		if bytes.IndexByte(href, '?') >= 0 {
			queries++
		}
	}
	isMost := func(n int) bool { return n >= 3 && 2*n > links }
	if !isMost(queries) {
		return nil
	}
	// If most links have it, so do some of these.
	for i := 0; i < len(hrefs) && param == nil; i += len(hrefs)/8 + 1 {
		if m := possibleSession().FindSubmatch(hrefs[i]); m != nil {
			param = m[1]
		}
	}
	if param == nil || strings.Contains(page, string(param)) {
		return nil
	}
	sharing := map[string]bool{}
	for _, href := range hrefs {
		if bytes.Contains(href, param) {
			sharing[string(href)] = true
		}
	}
	if !isMost(len(sharing)) {
		return nil
	}
	return param
}

// WithoutParam returns a link without a parameter from SharedSession.
func WithoutParam(href, param []byte) []byte {
	before, after, found := bytes.Cut(href, param)
	switch {
	case !found || len(before) == 0 || !strings.Contains("?&;", string(before[len(before)-1:])):
		return href
	case len(after) > 0 && after[0] != '#':
		return slices.Concat(before, after[1:])
	}
	return slices.Concat(before[:len(before)-1], after)
}
