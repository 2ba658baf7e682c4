package crawlview

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Finding is a broken or unverified link, and the page, style sheet or sitemap that has it.
type Finding struct {
	urltrack.BrokenLink
	Page *urltrack.PageNode
}

// Name returns a page's file if it has one, or else its URL.
func Name(page *urltrack.PageNode) string { return cmp.Or(page.File, page.URL) }

// Place returns the page's name and, in a file, the line.
func (f Finding) Place() string {
	if f.Line == 0 {
		return Name(f.Page)
	}
	return Name(f.Page) + ":" + strconv.Itoa(f.Line)
}

// String returns "place: href: cause", safe for a terminal.
func (f Finding) String() string {
	return plaintext.Printable(f.Place() + ": " + f.Href + ": " + f.Error)
}

// Broken yields the broken links. Of a page that was not checked, and of a sitemap, only
// the links to failed pages are known, and each Href is that page's URL.
func Broken(root *urltrack.PageNode) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		pages := map[string]*urltrack.PageNode{}
		for page := range root.All() {
			pages[page.URL] = page
			for _, link := range page.Broken {
				if !yield(Finding{link, page}) {
					return
				}
			}
		}
		for page := range root.All() {
			link := urltrack.BrokenLink{Href: page.URL, URL: page.URL, Error: page.Error, Cause: page.Cause, Status: page.Status}
			for _, url := range page.LinkedFrom {
				from := cmp.Or(pages[url], &urltrack.PageNode{URL: url, Asset: true})
				if wasChecked := root.Checked && !from.Asset; !wasChecked && !yield(Finding{link, from}) {
					return
				}
			}
		}
	}
}

// Unverified yields the links that got no verdict.
func Unverified(root *urltrack.PageNode) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for page := range root.All() {
			for _, link := range page.Unverified {
				if !yield(Finding{link, page}) {
					return
				}
			}
		}
	}
}

// A Target is a URL, or an href that is no URL, with the links to it.
type Target struct {
	URL     string
	Failure failure.Failure
	Links   []Finding
	Pages   int // how many those are on
}

// ByTarget groups findings by where they lead, those on the most pages first.
func ByTarget(findings iter.Seq[Finding]) (targets []*Target) {
	byURL := map[string]*Target{}
	for f := range findings {
		url := cmp.Or(f.URL, f.Href)
		t := byURL[url]
		if t == nil {
			t = &Target{URL: url, Failure: failure.Failure{Error: f.Error, Cause: failure.Kind(f.Cause)}}
			byURL[url], targets = t, append(targets, t)
		}
		if len(t.Links) == 0 || t.Links[len(t.Links)-1].Page.URL != f.Page.URL {
			t.Pages++
		}
		t.Links = append(t.Links, f)
	}
	slices.SortStableFunc(targets, func(a, b *Target) int { return b.Pages - a.Pages })
	return targets
}

// WasRead reports whether a page's answer was read, so that its title and links are known.
func WasRead(page *urltrack.PageNode) bool {
	return page.Error == "" || page.Cause == string(failure.Counter)
}

// keptFromSite are the causes for which a link to the site itself leaves a part of it unchecked.
var keptFromSite = []failure.Kind{failure.Unavailable, failure.Disallowed, failure.RobotsFile, failure.NotChecked, failure.Unreadable}

// Unchecked says why part of the site itself went unchecked, or returns "" if none did.
func Unchecked(root *urltrack.PageNode) string {
	switch {
	case root.Truncated != "":
		return "the crawl was cut short (" + root.Truncated + ")"
	case root.Skipped[urltrack.SkippedNoFollow] > 0:
		return "some pages are linked only from pages that say nofollow"
	case root.Skipped[urltrack.SkippedScripts] > 0:
		return "some pages are empty until their scripts run"
	case root.NoLinks:
		return "no link was found at all"
	}
	hosts, unread, example := map[string]bool{}, 0, ""
	for page := range root.All() {
		hosts[hostOf(page.URL)] = true
		// One that is listed as unverified is counted below, unless the links to it are ignored.
		isListed := page.LinksIn > 0 && slices.Contains(keptFromSite, failure.Kind(page.Cause))
		if !WasRead(page) && !page.Failed() && !isListed {
			unread++
			example = cmp.Or(example, plaintext.Printable(" ("+Name(page)+": "+page.Error+")"))
		}
	}
	urls := map[string]bool{}
	for f := range Unverified(root) {
		isOwn := weburl.IsWeb(f.URL) && hosts[hostOf(f.URL)] || strings.HasPrefix(f.URL, ".") // or it climbs out of a folder
		if isOwn && slices.Contains(keptFromSite, failure.Kind(f.Cause)) {
			urls[f.URL] = true
		}
	}
	if unread += len(urls); unread > 0 {
		return "the crawl did not read " + webpage.Count(unread, "URL") + " of its own" + example
	}
	return ""
}

func hostOf(url string) string { return strings.TrimPrefix(weburl.Split(url).Host, "www.") }
