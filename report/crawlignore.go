package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
)

// An IgnoreList names the findings of a link check that are not to count.
type IgnoreList struct {
	patterns []pattern
	known    map[string][]int // the entries that have a page and an href
	entries  int
}

type pattern struct {
	*regexp.Regexp
	entry int
}

var (
	lineEnd = lazy.Regexp(`\r\n?|\n`)

	// A line of CrawlLinks. Its href may hold ": " too, so it is not known where the cause begins.
	findingLine = lazy.Regexp(`^(?:(https?://\S+)|(.+?)(?::\d+)?): (.*: .*)$`)
)

// ParseIgnoreList reads a list with an entry on each line, besides blank lines and # comments.
// An entry is a URL, a regular expression that is searched for in a link's URL and href, or a line
// of [CrawlLinks]. Such a line stands for that href on that page, whatever its line and cause.
func ParseIgnoreList(text string) (*IgnoreList, error) {
	list := &IgnoreList{known: map[string][]int{}}
	for number, line := range lineEnd().Split(strings.TrimPrefix(text, "\ufeff"), -1) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if m := findingLine().FindStringSubmatch(line); m != nil {
			list.addFinding(m[1]+m[2], m[3])
		} else if re, err := regexp.Compile("^" + regexp.QuoteMeta(line) + "$|" + line); err == nil {
			list.patterns = append(list.patterns, pattern{re, list.entries})
		} else if strings.HasPrefix(line, "http") { // a URL with an open bracket, say
			list.patterns = append(list.patterns, pattern{regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(line, ""))), list.entries})
		} else {
			return nil, fmt.Errorf(`line %d, %q, is no regular expression: write ".*" for any text, and "\." for a dot`, number+1, line)
		}
		list.entries++
	}
	return list, nil
}

func (l *IgnoreList) addFinding(page, hrefAndCause string) {
	for end := range len(hrefAndCause) {
		if strings.HasPrefix(hrefAndCause[end:], ": ") {
			key := page + "\n" + strings.TrimSpace(hrefAndCause[:end])
			l.known[key] = append(l.known[key], l.entries)
		}
	}
}

// Apply takes the listed links out of a tree's Broken, Unverified and LinkedFrom. It
// returns how many those were, and how many entries matched none.
func (l *IgnoreList) Apply(root *urltrack.PageNode) (ignored, unused int) {
	used := map[int]bool{}
	isListed := func(page string, link urltrack.BrokenLink) bool {
		entries := l.known[plaintext.Printable(page)+"\n"+strings.TrimSpace(plaintext.Printable(link.Href))]
		for _, p := range l.patterns {
			if p.MatchString(link.URL) || p.MatchString(link.Href) {
				entries = append(slices.Clip(entries), p.entry)
			}
		}
		for _, entry := range entries {
			used[entry] = true
		}
		return entries != nil
	}
	before := countFindings(root)
	for page := range root.All() {
		onPage := func(link urltrack.BrokenLink) bool { return isListed(crawlview.Name(page), link) }
		page.Broken, page.Unverified = slices.DeleteFunc(page.Broken, onPage), slices.DeleteFunc(page.Unverified, onPage)
		page.LinkedFrom = slices.DeleteFunc(page.LinkedFrom, func(from string) bool {
			return isListed(from, urltrack.BrokenLink{Href: page.URL, URL: page.URL})
		})
	}
	return before - countFindings(root), l.entries - len(used)
}

func countFindings(root *urltrack.PageNode) (n int) {
	for range crawlview.Broken(root) {
		n++
	}
	for range crawlview.Unverified(root) {
		n++
	}
	return n
}
