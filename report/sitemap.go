package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/weburl"
)

// The limits of the sitemaps.org protocol.
const (
	maxSitemapURLs  = 50_000
	maxSitemapBytes = 50_000_000 // the protocol's 52,428,800, rounded down
	maxLocLength    = 2047
)

// ErrSitemapTooLarge is Sitemap's error for a site that needs [SitemapDir].
var ErrSitemapTooLarge = errors.New("too many pages for one sitemap, which holds 50,000 URLs or 50 MB")

// Sitemap writes a crawl as one sitemap.xml, or writes nothing and returns
// [ErrSitemapTooLarge]. It lists the pages that are [InSitemap].
func Sitemap(w io.Writer, root *urltrack.PageNode) error {
	files := sitemaps(root)
	if len(files) > 1 {
		return ErrSitemapTooLarge
	}
	_, err := w.Write(files[0])
	return err
}

// SitemapDir writes sitemap.xml in dir, which it creates if need be. For a site
// too large for one file, that is an index of sitemap-1.xml, sitemap-2.xml and
// so on, which are to be served from the top of the site.
func SitemapDir(dir string, root *urltrack.PageNode) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	files := sitemaps(root)
	if len(files) > 1 {
		var index bytes.Buffer
		for i, file := range files {
			name := fmt.Sprintf("sitemap-%d.xml", i+1)
			if err := maybe.WriteFile(filepath.Join(dir, name), file, 0o666); err != nil {
				return err
			}
			writeEntry(&index, "sitemap", weburl.Split(root.URL).Origin()+"/"+name, time.Time{})
		}
		files[0] = document("sitemapindex", index.Bytes())
	}
	return maybe.WriteFile(filepath.Join(dir, "sitemap.xml"), files[0], 0o666)
}

// InSitemap reports whether the sitemap for root lists a page. It leaves out
// failed, noindex and non-canonical pages and, as the protocol demands, other
// hosts and URLs of 2,048 bytes or more.
func InSitemap(root, page *urltrack.PageNode) bool {
	return page.Error == "" && !page.NoIndex && page.Canonical == "" &&
		len(weburl.Escape(page.URL)) <= maxLocLength && weburl.Split(page.URL).Host == weburl.Split(root.URL).Host
}

// sitemaps returns as many files as the pages need, and at least one.
func sitemaps(root *urltrack.PageNode) (files [][]byte) {
	var entries bytes.Buffer
	count := 0
	for page := range root.All() {
		if !InSitemap(root, page) {
			continue
		}
		if count == maxSitemapURLs || entries.Len() > maxSitemapBytes-8*maxLocLength {
			files = append(files, document("urlset", entries.Bytes()))
			entries.Reset()
			count = 0
		}
		writeEntry(&entries, "url", weburl.Escape(page.URL), page.Modified)
		count++
	}
	return append(files, document("urlset", entries.Bytes()))
}

func writeEntry(b *bytes.Buffer, element, loc string, modified time.Time) {
	b.WriteString("  <" + element + "><loc>")
	_ = xml.EscapeText(b, []byte(loc)) // a Buffer does not fail
	b.WriteString("</loc>")
	if !modified.IsZero() {
		b.WriteString("<lastmod>" + modified.UTC().Format(time.RFC3339) + "</lastmod>")
	}
	b.WriteString("</" + element + ">\n")
}

func document(element string, entries []byte) []byte {
	return fmt.Appendf(nil, "%s<%s xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n%s</%[2]s>\n", xml.Header, element, entries)
}
