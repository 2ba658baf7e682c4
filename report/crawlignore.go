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
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// An IgnoreList names the findings of a link check that are not to count.
// Its entries are known by their lines.
type IgnoreList struct {
	lines    []int
	patterns map[int]*regexp.Regexp
	findings map[string][]int // by page and href
}

var (
	lineEnd = lazy.Regexp(`\r\n?|\n`)

	plainURL = lazy.Regexp(`^https?://[^*\\^$|]*$`)

	// A line of CrawlLinks. Its href may hold ": " too, so it is not known where the cause begins.
	findingLine = lazy.Regexp(`^(?:(https?://\S+)|(.+?)(?::\d+)?): (.*: .*)$`)
)

// ParseIgnoreList reads a list with an entry on each line, besides blank lines and # comments.
// An entry is one of these:
//
//   - A line of [CrawlLinks]. It stands for that href on that page, whatever its line and cause.
//   - A URL, which stands for itself and all below it, with any query or fragment.
//   - A regular expression, which is searched for in a link's URL and in its href.
func ParseIgnoreList(text string) (*IgnoreList, error) {
	list := &IgnoreList{patterns: map[int]*regexp.Regexp{}, findings: map[string][]int{}}
	for i, entry := range lineEnd().Split(strings.TrimPrefix(text, "\ufeff"), -1) {
		if entry = strings.TrimSpace(entry); entry == "" || entry[0] == '#' {
			continue
		}
		line := i + 1
		list.lines = append(list.lines, line)
		if m := findingLine().FindStringSubmatch(entry); m != nil {
			list.addFinding(line, m[1]+m[2], m[3])
			continue
		}
		pattern := entry
		if plainURL().MatchString(entry) {
			pattern = "^" + regexp.QuoteMeta(strings.TrimSuffix(entry, "/")) + "([/?#]|$)"
		}
		var err error
		if list.patterns[line], err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf(`line %d, %q, is no regular expression: write ".*" for any text, and "\." for a dot`, line, entry)
		}
	}
	return list, nil
}

func (l *IgnoreList) addFinding(line int, page, hrefAndCause string) {
	for end := range len(hrefAndCause) {
		if strings.HasPrefix(hrefAndCause[end:], ": ") {
			key := page + "\n" + strings.TrimSpace(hrefAndCause[:end])
			l.findings[key] = append(l.findings[key], line)
		}
	}
}

// linesFor returns the lines of the entries that name a link.
func (l *IgnoreList) linesFor(page *urltrack.PageNode, link urltrack.BrokenLink) []int {
	key := plaintext.Printable(crawlview.Name(page)) + "\n" + strings.TrimSpace(plaintext.Printable(link.Href))
	lines := slices.Clone(l.findings[key])
	for line, pattern := range l.patterns {
		if slices.ContainsFunc([]string{link.URL, link.Href, weburl.Resolve(page.URL, link.Href)}, pattern.MatchString) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Apply takes the listed links out of a tree's Broken, Unverified and LinkedFrom. It
// returns how many those were, and the lines of the entries that matched none.
func (l *IgnoreList) Apply(root *urltrack.PageNode) (ignored int, unused []int) {
	used := map[int]bool{}
	isListed := func(page *urltrack.PageNode, link urltrack.BrokenLink) bool {
		lines := l.linesFor(page, link)
		for _, line := range lines {
			used[line] = true
		}
		return len(lines) > 0
	}
	before := countFindings(root)
	for page := range root.All() {
		onPage := func(link urltrack.BrokenLink) bool { return isListed(page, link) }
		page.Broken, page.Unverified = slices.DeleteFunc(page.Broken, onPage), slices.DeleteFunc(page.Unverified, onPage)
		page.LinkedFrom = slices.DeleteFunc(page.LinkedFrom, func(from string) bool {
			return isListed(&urltrack.PageNode{URL: from}, urltrack.BrokenLink{Href: page.URL, URL: page.URL})
		})
	}
	return before - countFindings(root), slices.DeleteFunc(slices.Clone(l.lines), func(line int) bool { return used[line] })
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
