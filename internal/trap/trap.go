// Package trap knows the URLs that a crawl should be wary of: those that have no
// end, and those that change something on the site.
package trap

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// Repeats reports whether a URL without its query names one folder twice, as
// those from a looping relative link do. Numbers, as in a date, may repeat.
func Repeats(url string) bool {
	_, path, _ := strings.Cut(url, "://")
	_, path, _ = strings.Cut(path, "/")
	var room [16]string
	seen := room[:0]
	for {
		folder, rest, ok := strings.Cut(path, "/")
		if !ok {
			return false
		}
		if !isNumber(folder) {
			if slices.Contains(seen, folder) {
				return true
			}
			seen = append(seen, folder)
		}
		path = rest
	}
}

func isNumber(folder string) bool {
	return folder != "" && strings.Trim(folder, "0123456789") == ""
}

// A loop is beyond doubt when its links have led minRounds times to a page with
// those links again, and the site would need over maxAlike such folders.
const (
	minRounds = 5
	maxAlike  = 1000
)

// Endless returns those of a page's links that loop beyond doubt, as a set. The
// page is in the folder dir, and links are URLs.
func Endless(dir string, links []string) map[string]bool {
	if strings.Count(dir, "/") < len("///")+minRounds {
		return nil
	}
	looping, folders := map[string]bool{}, map[string]bool{}
	for _, link := range links {
		below, ok := strings.CutPrefix(link, dir)
		below, _, _ = strings.Cut(below, "?")
		if folder, _, isFolder := strings.Cut(below, "/"); ok && isFolder && !isNumber(folder) {
			looping[link], folders[folder] = true, true
		}
	}
	rounds := 0
	for _, folder := range slices.Backward(strings.Split(strings.TrimSuffix(dir, "/"), "/")) {
		if !folders[folder] {
			break
		}
		rounds++
	}
	if rounds < minRounds || math.Pow(float64(len(folders)), float64(rounds)) <= maxAlike {
		return nil
	}
	return looping
}

var (
	// Java's and PHP's parameter, and the folder of ASP.NET without cookies.
	sessionInPath = regexp.MustCompile(`(?i:;(?:jsessionid|phpsessid|sessionid|session_id|sid)=[^/;]*)|/\((?:[A-Z]\([\w-]+\))+\)`)

	// A short "sid" or "sessionid" may be the number of a story or a talk.
	sessionParam = regexp.MustCompile(`(?i)^(?:(?:jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid|cftoken)=|(?:sid|sessid|sessionid|session_id)=\w{26,}$)`)
)

// WithoutSession returns a path and query without the id of a session.
func WithoutSession(target string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	if strings.ContainsAny(path, ";(") {
		path = "/" + strings.TrimPrefix(sessionInPath.ReplaceAllString(path, ""), "/")
	}
	if !hasQuery {
		return path
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), sessionParam.MatchString)
	if len(kept) == 0 {
		return path
	}
	return path + "?" + strings.Join(kept, "&")
}
