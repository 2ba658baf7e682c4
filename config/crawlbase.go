package config

import (
	"fmt"
	"io/fs"
	"log"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/web/sitemap"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// defaultBase is where a folder stands if nothing says otherwise. No real site can have this name.
const defaultBase = "https://folder.invalid/"

// baseOf returns the URL at which a folder will be served: that of -base, or else the one that the
// build gives itself, in its sitemaps and its index page's canonical link.
func (f *CrawlFlags) baseOf(folder fs.FS) (string, error) {
	if f.base != "" {
		base, err := weburl.Parse(f.base)
		if err != nil {
			return "", fmt.Errorf("-base: %w", err)
		}
		return strings.TrimSuffix(weburl.Redact(base), "/") + "/", nil
	}
	index := htmlscan.Outline{Want: htmlscan.Extras{Resources: true}}
	page, _ := fs.ReadFile(folder, "index.html") // a repository has none
	index.Scan(page, "text/html")

	own := []string{string(index.Canonical)}
	sitemaps, _ := fs.Glob(folder, "sitemap*.xml") // the pattern is sound
	for _, name := range sitemaps {
		text, _ := fs.ReadFile(folder, name) // one that cannot be read says nothing
		file, _ := sitemap.Parse(text)
		own = append(own, file.URLs...)
	}
	if base, _ := bestBase(folder, own, true); base != "" {
		if base != defaultBase {
			log.Printf("the folder stands for %s, as it says itself; -base sets another address", plaintext.Printable(base))
		}
		return base, nil
	}

	if f.Crawler.Check {
		return defaultBase, doubtAbsoluteLinks(folder, slices.Concat(index.Links, index.Resources, index.Related))
	}
	return defaultBase, nil
}

// doubtAbsoluteLinks looks for links of the index page that name the folder's own files at some site. That may be the
// folder's address, or another site with a like file, so it warns. If there are more of those than there are relative
// links, a check would pass without seeing the site, so it is an error.
func doubtAbsoluteLinks(folder fs.FS, links [][]byte) error {
	var absolute []string
	relative := 0
	for _, link := range links {
		if u := weburl.Resolve(defaultBase, string(link)); !strings.HasPrefix(u, defaultBase) {
			absolute = append(absolute, u)
		} else if weburl.WithoutFragment(u) != defaultBase {
			relative++
		}
	}
	base, votes := bestBase(folder, absolute, false)
	if base = plaintext.Printable(base); votes > relative {
		return fmt.Errorf("index.html links the folder's own files at %s: give -base %[1]s, or -base %s if that is another site",
			base, defaultBase)
	}
	if votes > 0 {
		log.Printf("warning: links to %s count as links to another site; if the folder will be served there, give it as -base", base)
	}
	return nil
}

// bestBase returns the base under which the most URLs name files of a folder, and how many do. It is the shortest
// of several, or "" if there is none. Any URL can be the index page's, so that counts only with withIndex.
func bestBase(folder fs.FS, urls []string, withIndex bool) (best string, count int) {
	const enough = 200
	votes := map[string]int{}
	for _, written := range urls[:min(len(urls), enough)] {
		u := weburl.Resolve(defaultBase, written)
		if !weburl.IsWeb(u) || !strings.Contains(written, "/") || strings.HasPrefix(written, ".") { // MkDocs writes "None"
			continue
		}
		u, _, _ = strings.Cut(weburl.Redact(weburl.WithoutFragment(u)), "?")
		if !strings.Contains(path.Base(u), ".") {
			u = strings.TrimSuffix(u, "/") + "/"
		}
		for end := len(weburl.Split(u).Origin()) + 1; end <= len(u); end++ {
			base, name := u[:end], u[end:]
			if u[end-1] != '/' || name == "" && !withIndex || !hasPage(folder, name) {
				continue
			}
			if votes[base]++; votes[base] > votes[best] || votes[base] == votes[best] && len(base) < len(best) {
				best = base
			}
		}
	}
	return best, votes[best]
}

// hasPage reports whether some static server would answer a relative URL from a folder.
func hasPage(folder fs.FS, escaped string) bool {
	name, err := url.PathUnescape(strings.TrimSuffix(escaped, "/"))
	return err == nil && slices.ContainsFunc([]string{name, name + ".html", path.Join(name, "index.html")}, func(file string) bool {
		info, err := fs.Stat(folder, file)
		return err == nil && !info.IsDir()
	})
}
