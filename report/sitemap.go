package report

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/weburl"
)

// The limits of the sitemaps.org protocol.
const (
	maxSitemapURLs  = 50_000
	maxSitemapBytes = 49_900_000 // leaves room under 50 MB for the last entry
	maxLocLength    = 2047
)

const maxEntryMarkup = len("  <url><loc></loc><lastmod>2006-01-02T15:04:05Z</lastmod></url>\n")

// ErrSitemapTooLarge is Sitemap's error for a site that needs [SitemapDir].
var ErrSitemapTooLarge = errors.New("too many pages for one sitemap, which holds 50,000 URLs or 50 MB")

// Sitemap writes a crawl as one sitemap.xml, or writes nothing and returns
// [ErrSitemapTooLarge]. It lists the pages that are [InSitemap].
func Sitemap(w io.Writer, root *urltrack.PageNode) error {
	files := sitemaps(root)
	if len(files) > 1 {
		return ErrSitemapTooLarge
	}
	return files[0].write(w)
}

// SitemapDir writes sitemap.xml in dir, which it creates if need be. For a site
// too large for one file, that is an index of sitemap-1.xml, sitemap-2.xml and
// so on, which are to be served from the top of the site.
func SitemapDir(dir string, root *urltrack.PageNode) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	files := sitemaps(root)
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

// InSitemap reports whether the sitemap for root lists a page. It leaves out
// failed, noindex and non-canonical pages and, as the protocol demands, other
// hosts and URLs of 2,048 bytes or more.
func InSitemap(root, page *urltrack.PageNode) bool {
	return page.Error == "" && !page.NoIndex && page.Canonical == "" &&
		len(strictURL(page.URL)) <= maxLocLength && weburl.Split(page.URL).Host == weburl.Split(root.URL).Host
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

// sitemaps shares the pages among as many files as they need, and at least one.
func sitemaps(root *urltrack.PageNode) (files []sitemap) {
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
	return append(files, file)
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
	var file bytes.Buffer
	_ = s.write(&file) // a Buffer does not fail
	return maybe.WriteFile(filepath.Join(dir, name), file.Bytes(), 0o666)
}
