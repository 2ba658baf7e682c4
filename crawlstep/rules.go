package crawlstep

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/crawl/trap"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// Limits bound a crawl. They come from Crawler.Limits, and math.MaxInt is no limit.
type Limits struct{ Depth, Pages int }

// maxSitemapNesting allows for an index of indexes, which the protocol does not.
const maxSitemapNesting = 3

// Step returns the depth of a key that is one link from a key at some depth,
// and whether it is then to be fetched. The depth of a sitemap is how deep it
// lies in indexes, and the pages that it lists are one click from the root.
func (l Limits) Step(from Kind, depth int, to Kind) (int, bool) {
	switch {
	case to.IsCheck():
		return 0, true // nothing follows from these, so no shorter path matters
	case to == Sitemap:
		return depth + 1, depth < maxSitemapNesting && l.Depth > 0
	case from == Sitemap:
		return 1, l.Depth > 0
	}
	return depth + 1, depth < l.Depth
}

// DepthMatters reports whether a shorter path to a key can bring others within
// the limit. If not, a scheduler need not pass on a depth that has fallen.
func (l Limits) DepthMatters() bool { return l.Depth != math.MaxInt }

// Offers yields the jobs that follow from a record whose key has some depth. A
// key may come more than once. The function redirect returns the Redirect in a
// key's record, or "" if it has none or there is no record yet.
func (l Limits) Offers(r *Record, at Job, redirect func(key string) string) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		if r.Redirect != "" { // it costs no click
			if end, ok := ChainEnd(r.Key, redirect); ok {
				yield(Job{Key: end, From: at.From, Depth: at.Depth})
			}
			return
		}
		if r.Away != "" && !yield(Job{Key: r.Away, From: at.From}) {
			return
		}
		kind, url := SplitKey(r.Key)
		for _, key := range r.Links {
			to, _ := SplitKey(key)
			if depth, ok := l.Step(kind, at.Depth, to); ok && !yield(Job{Key: key, From: url, Depth: depth, URL: r.Spellings[key]}) {
				return
			}
		}
		_, crawled := l.Step(kind, at.Depth, Page)
		for _, ref := range r.Refs {
			if ref.URL == "" || ref.Kind == Page && crawled {
				continue
			}
			if !yield(Job{Key: cmp.Or(ref.Kind, Inside).Key(ref.URL), From: url, URL: r.Spellings[ref.URL]}) {
				return
			}
		}
	}
}

// MaxRedirects is the most redirects that a chain with an end has.
const MaxRedirects = transport.MaxRedirects

// ChainEnd returns where the redirects from a key end. If there are too many, it
// returns that key and false. The function redirect returns K's zero value for a
// key that is not known to redirect.
func ChainEnd[K comparable](key K, redirect func(K) K) (end K, ok bool) {
	var none K
	end = key
	for range MaxRedirects + 1 {
		next := redirect(end)
		if next == none {
			return end, true
		}
		end = next
	}
	return key, false
}

// CookieLoop returns the keys of the redirect loop that a job's records close
// with those of other jobs, starting with its last record's, or nil. The function
// redirect is as for Offers, and knows these records too.
//
// A site may redirect to set a cookie, and back again. If two jobs each took one
// half of that, it looks like a loop. So, if the crawl has cookies, the first key
// is fetched once more, and may then claim the others.
func CookieLoop(records []Record, redirect func(key string) string) (loop []string) {
	if len(records) == 0 {
		return nil
	}
	last := records[len(records)-1]
	if slices.ContainsFunc(records, func(r Record) bool { return r.Key == last.Redirect }) {
		return nil // this job has been all the way round
	}
	loop = []string{last.Key}
	for key := last.Redirect; key != "" && len(loop) <= MaxRedirects; key = redirect(key) {
		if key == last.Key {
			return loop
		}
		loop = append(loop, key)
	}
	return nil
}

// MergeCookies joins two Cookie headers. Where both have a name, the later counts.
func MergeCookies(earlier, later string) string {
	byName := map[string]string{}
	for pair := range strings.SplitSeq(earlier+"; "+later, "; ") {
		if name, _, ok := strings.Cut(pair, "="); ok {
			byName[name] = pair
		}
	}
	return strings.Join(slices.Sorted(maps.Values(byName)), "; ")
}

// EagerVariants is how many variants of one path, by query or by token, are fetched in their turn.
const EagerVariants = 100

// Family names the series of URLs, perhaps endless, that a key may belong to,
// or returns "". The first eager pages of a family that are met are fetched in
// their turn. The rest wait until no other page is left or can still turn up, so
// that filters, calendars and looping links cannot use up Limits.Pages.
func Family(key string) (name string, eager int) {
	kind, url := SplitKey(key)
	path, _, hasQuery := strings.Cut(url, "?")
	switch plain := trap.WithoutTokens(path); {
	case kind != Page:
		return "", 0
	case trap.Repeats(path):
		return "repeats", 0
	case hasQuery || plain != path:
		return plain, EagerVariants
	}
	return "", 0
}

// InLoop reports whether a key is one of the looping links of a page whose record
// has Loops set. Such a key waits, as the later pages of a [Family] do.
func InLoop(page, key string) bool { return trap.Descends(weburl.Dir(page), key) }
