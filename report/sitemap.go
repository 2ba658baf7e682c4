package report

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// The limits of the sitemaps.org protocol.
const (
	maxSitemapURLs  = 50_000
	maxSitemapBytes = 49_900_000 // leaves room under 50 MB for the last entry
	maxLocLength    = 2047
)

const maxEntryMarkup = len("  <url><loc></loc><lastmod>2006-01-02T15:04:05Z</lastmod></url>\n")

// The reasons why no sitemap is written, for [errors.Is].
var (
	// ErrSitemapTooLarge is Sitemap's error for a site that needs [SitemapDir].
	ErrSitemapTooLarge = errors.New("too many pages for one sitemap, which holds 50,000 URLs or 50 MB")

	// ErrEmptySitemap means that no page is [InSitemap].
	ErrEmptySitemap = errors.New("the sitemap would be empty")

	// ErrIncompleteCrawl is SitemapDir's error when it keeps the sitemap that it finds.
	ErrIncompleteCrawl = errors.New("the crawl is incomplete")
)

// Sitemap writes the pages that are [InSitemap] as one sitemap.xml. If there are
// none, or too many, it writes nothing.
func Sitemap(w io.Writer, root *urltrack.PageNode) error {
	files, err := sitemaps(root)
	if err != nil {
		return err
	}
	if len(files) > 1 {
		return ErrSitemapTooLarge
	}
	return files[0].write(w)
}

// SitemapDir writes sitemap.xml in dir, which it creates if need be. For a site
// too large for one file, that is an index of sitemap-1.xml, sitemap-2.xml and
// so on, which are to be served from the top of the site.
//
// It does not replace a sitemap with that of a crawl which was stopped, ran out of
// time or memory, met a rate limit, or was kept from going past its start page.
func SitemapDir(dir string, root *urltrack.PageNode) error {
	if why := whyIncomplete(root); why != "" {
		path := filepath.Join(dir, "sitemap.xml")
		if _, err := os.Stat(path); err == nil {
			return fmt.Errorf("%w (%s), so %s is left as it is", ErrIncompleteCrawl, why, path)
		}
	}
	files, err := sitemaps(root)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if len(files) == 1 {
		return files[0].save(dir, "sitemap.xml")
	}
	index := sitemap{element: "sitemapindex", entryElement: "sitemap"}
	for i, file := range files {
		name := fmt.Sprintf("sitemap-%d.xml", i+1)
		if err := file.save(dir, name); err != nil {
			return err
		}
		index.pages = append(index.pages, &urltrack.PageNode{URL: weburl.Split(root.URL).Origin() + "/" + name})
	}
	return index.save(dir, "sitemap.xml")
}

// whyIncomplete names what cut a crawl short that the user did not choose, or returns "".
func whyIncomplete(root *urltrack.PageNode) string {
	switch root.Truncated {
	case urltrack.TruncatedStopped, urltrack.TruncatedDeadline, urltrack.TruncatedRateLimit, urltrack.TruncatedMemory:
		return root.Truncated
	}
	for _, cause := range []string{urltrack.SkippedNoFollow, urltrack.SkippedRedirectedAway, urltrack.SkippedScripts} {
		if len(root.Nodes) == 0 && root.Skipped[cause] > 0 {
			return cause
		}
	}
	return ""
}

// InSitemap reports whether the sitemap for root lists a page. It leaves out pages
// that are gone or refused, assets, noindex and non-canonical pages and, as the
// protocol demands, other hosts and URLs of 2,048 bytes or more. A page that failed
// with a 5xx, a time-out or the like stays, as it may well be back soon.
func InSitemap(root, page *urltrack.PageNode) bool {
	wanted := !isGone(page) && !page.Asset && !page.NoIndex && page.Canonical == ""
	return wanted && len(strictURL(page.URL)) <= maxLocLength && weburl.Split(page.URL).Host == weburl.Split(root.URL).Host
}

func isGone(page *urltrack.PageNode) bool {
	isClientError := page.Status != 0 && page.Status < http.StatusInternalServerError && page.Status != http.StatusRequestTimeout
	return page.Failed() && (isClientError || page.Cause == string(failure.Redirects))
}

// whyEmpty explains a sitemap with no pages.
func whyEmpty(root *urltrack.PageNode) error {
	for page := range root.All() {
		if host := weburl.Split(page.Canonical).Host; host != "" && host != weburl.Split(root.URL).Host {
			return fmt.Errorf("%w, as the pages name canonical URLs on another host, %s; crawl that host, or build the site for this one",
				ErrEmptySitemap, plaintext.Printable(host))
		}
	}
	return fmt.Errorf("%w, as every page is gone, noindex, not canonical or no document", ErrEmptySitemap)
}

// strictURL escapes what browsers allow in a URL but RFC 3986, and so the protocol, does not.
func strictURL(url string) string {
	if url = weburl.Escape(url); strings.ContainsAny(url, "[]") {
		p := weburl.Split(url)
		return p.Origin() + strings.NewReplacer("[", "%5B", "]", "%5D").Replace(p.Target)
	}
	return url
}

// A sitemap is one file: a list of pages, or an index of such lists.
type sitemap struct {
	element, entryElement string
	pages                 []*urltrack.PageNode
}

// sitemaps shares the pages among as many files as they need.
func sitemaps(root *urltrack.PageNode) (files []sitemap, err error) {
	file, size := sitemap{element: "urlset", entryElement: "url"}, 0
	for page := range root.All() {
		if !InSitemap(root, page) {
			continue
		}
		if len(file.pages) == maxSitemapURLs || size > maxSitemapBytes {
			files, file.pages, size = append(files, file), nil, 0
		}
		file.pages, size = append(file.pages, page), size+len(location(page))+maxEntryMarkup
	}
	if file.pages == nil {
		return nil, whyEmpty(root)
	}
	return append(files, file), nil
}

func location(page *urltrack.PageNode) string { return html.EscapeString(strictURL(page.URL)) }

func (s sitemap) write(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s<%s xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n", xml.Header, s.element)
	for _, page := range s.pages {
		var lastmod string
		if !page.Modified.IsZero() {
			lastmod = "<lastmod>" + page.Modified.UTC().Format(time.RFC3339) + "</lastmod>"
		}
		fmt.Fprintf(out, "  <%s><loc>%s</loc>%s</%[1]s>\n", s.entryElement, location(page), lastmod)
	}
	fmt.Fprintf(out, "</%s>\n", s.element)
	return out.Flush()
}

func (s sitemap) save(dir, name string) error {
	return atomicfile.Write(filepath.Join(dir, name), s.write)
}
