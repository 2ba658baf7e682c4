// Package trap knows the URLs that a crawl should be wary of: those that have no
// end, and those that change something on the site.
package trap

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/web/weburl"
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

// Descends reports whether a link leads into a folder below dir.
func Descends(dir, link string) bool { return step(dir, link) != "" }

// step returns the folders by which a link goes down from dir, such as "en/docs/".
// Numbers alone, as in a date, do not count.
func step(dir, link string) string {
	below, ok := strings.CutPrefix(link, dir)
	if !ok {
		return ""
	}
	below, _, _ = strings.Cut(below, "?")
	if below = below[:strings.LastIndexByte(below, '/')+1]; strings.Trim(below, "0123456789/") == "" {
		return ""
	}
	return below
}

// A page is in the first round of a loop if one of its links goes down by the
// same folders that its own path ends with. The loop is beyond doubt when its next
// round would have over maxRoundSize pages, and it has gone on for minRounds, or
// for minRoundsAlike with the same title and links in each.
const (
	maxRoundSize   = 4000
	minRounds      = 5
	minRoundsAlike = 2
)

// A LoopFinder finds the pages of one crawl whose relative links loop. The zero
// value is ready, and it is safe for concurrent use.
type LoopFinder struct {
	seen sync.Map // of loopingPage
}

type loopingPage struct {
	dir  string
	look uint64 // a hash of its title and looping links
}

var seed = maphash.MakeSeed()

// Judge reports whether a page in the folder dir seems to be in a loop, and
// whether that is beyond doubt. If so, the links that loop are those for which
// Descends is true. Both dir and links are URLs.
func (f *LoopFinder) Judge(dir, title string, links []string) (loops, endless bool) {
	repeatsOwnFolder := func(link string) bool { s := step(dir, link); return s != "" && endsWithFolders(dir, s) }
	if strings.Count(dir, "/") <= len("///") || !slices.ContainsFunc(links, repeatsOwnFolder) {
		return false, false
	}
	title = strings.Replace(title, strings.TrimSuffix(weburl.Split(dir).Target, "/"), "", 1) // as in "Index of /a/b"
	steps, looping, look := map[string]bool{}, 0, maphash.String(seed, title)
	for _, link := range links {
		if s := step(dir, link); s != "" {
			path, _, _ := strings.Cut(link[len(dir):], "?")
			steps[s], looping, look = true, looping+1, look+maphash.String(seed, path)
		}
	}
	f.seen.Store(loopingPage{dir, look}, nil)

	rounds, alike := 0, 0
	for above, ok := stepBack(dir, steps); ok; above, ok = stepBack(dir, steps) {
		if _, same := f.seen.Load(loopingPage{dir, look}); same && alike == rounds {
			alike++
		}
		dir, rounds = above, rounds+1
	}
	isVast := func(rounds int) bool {
		return float64(looping)*math.Pow(float64(len(steps)), float64(rounds)) > maxRoundSize
	}
	return true, rounds >= minRounds && isVast(rounds) || alike >= minRoundsAlike && isVast(alike)
}

func endsWithFolders(dir, folders string) bool {
	above, ok := strings.CutSuffix(dir, folders)
	return ok && strings.HasSuffix(above, "/")
}

// stepBack returns the folder from which the longest of some steps leads to dir.
func stepBack(dir string, steps map[string]bool) (above string, ok bool) {
	for i := range len(dir) {
		if dir[i] == '/' && steps[dir[i+1:]] {
			return dir[:i+1], true
		}
	}
	return "", false
}
