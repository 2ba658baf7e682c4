package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

type node = urltrack.PageNode

func sampleTree() *node {
	return &node{URL: "https://example.com/", Title: "Bakery", Nodes: []*node{
		{URL: "https://example.com/bread", Title: "Bread", Nodes: []*node{
			{URL: "https://example.com/rye?a&b", Title: "Rye", Modified: time.Date(2026, 5, 1, 8, 0, 0, 0, time.UTC)},
		}},
		{URL: "https://example.com/cakes", Error: "HTTP 404 Not Found", Status: 404, LinkedFrom: []string{"https://example.com/"}},
	}}
}

func ExampleCrawlJSON() {
	if err := report.CrawlJSON(os.Stdout, sampleTree()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"url":"https://example.com/","title":"Bakery","nodes":[
	//   {"url":"https://example.com/bread","title":"Bread","nodes":[
	//     {"url":"https://example.com/rye?a\u0026b","title":"Rye","modified":"2026-05-01T08:00:00Z","nodes":[]}]},
	//   {"url":"https://example.com/cakes","title":"","error":"HTTP 404 Not Found","status":404,"linkedFrom":["https://example.com/"],"nodes":[]}]}
}

func ExampleCrawlText() {
	if err := report.CrawlText(os.Stdout, sampleTree()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Bakery  https://example.com/
	// ├── Bread  https://example.com/bread
	// │   └── Rye  https://example.com/rye?a&b
	// └── https://example.com/cakes  [HTTP 404 Not Found]  [linked from https://example.com/]
}

func ExampleSitemap() {
	if err := report.Sitemap(os.Stdout, sampleTree()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
	//   <url><loc>https://example.com/</loc></url>
	//   <url><loc>https://example.com/bread</loc></url>
	//   <url><loc>https://example.com/rye?a&amp;b</loc><lastmod>2026-05-01T08:00:00Z</lastmod></url>
	// </urlset>
}

var crawlFormats = map[string]func(io.Writer, *node) error{
	"json": report.CrawlJSON, "text": report.CrawlText, "html": report.CrawlHTML, "sitemap": report.Sitemap,
}

func formatTree(t *testing.T, format string, root *node) string {
	t.Helper()
	var out strings.Builder
	if err := crawlFormats[format](&out, root); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// listedDepths returns how deep each link in the HTML's first list is nested.
func listedDepths(t *testing.T, page string) (depths []int) {
	t.Helper()
	_, pages, _ := strings.Cut(page, `id="pages"`)
	root, err := html.Parse(strings.NewReader(pages))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == "a" {
			lists := slices.DeleteFunc(slices.Collect(n.Ancestors()), func(n *html.Node) bool { return n.Data != "ul" })
			depths = append(depths, len(lists)-1)
		}
	}
	return depths
}

func TestCrawlFormatsKeepTheShape(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		root := &node{URL: "http://site.test/", Nodes: []*node{}}
		nodes, depth := []*node{root}, map[*node]int{}
		for _, back := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 2, 9}), 0, 120).Draw(r, "parents") {
			parent, child := nodes[max(len(nodes)-back, 0)], &node{URL: root.URL, Title: rapid.String().Draw(r, "title"), Nodes: []*node{}}
			parent.Nodes, nodes, depth[child] = append(parent.Nodes, child), append(nodes, child), min(depth[parent]+1, 40)
		}
		var back *node
		if err := json.Unmarshal([]byte(formatTree(t, "json", root)), &back); err != nil || !reflect.DeepEqual(back, root) {
			r.Fatalf("the JSON reads back differently: %v", err)
		}
		var want []int
		for n := range root.All() {
			want = append(want, depth[n])
		}
		if got := listedDepths(t, formatTree(t, "html", root)); !slices.Equal(got, want) {
			r.Fatalf("depths in the HTML %v, want %v", got, want)
		}
		if lines := strings.Count(formatTree(t, "text", root), "\n"); lines != len(nodes) {
			r.Fatalf("%d lines for %d pages", lines, len(nodes))
		}
	})
}

func TestCrawlTextStaysText(t *testing.T) {
	const nasty = `"><script>alert(1)</script> ]]> ` + "\x1b[2J\u009b2J\x07"
	root := &node{URL: `http://site.test/?"><script>]]>`, Title: nasty, Counts: urltrack.Counts{nasty: 1}, Nodes: []*node{
		{URL: "javascript:alert(1)", Title: nasty, Canonical: nasty, Error: nasty, LinkedFrom: []string{nasty}},
	}}
	for format := range crawlFormats {
		out := formatTree(t, format, root)
		if strings.ContainsAny(out, "\x1b\u009b\x07") || strings.Contains(out, `href="javascript`) ||
			format != "text" && (strings.Contains(out, "<script>alert") || strings.Contains(out, "]]>")) {
			t.Errorf("%s lets markup or control codes through:\n%q", format, out)
		}
	}
}

func TestCrawlFormatsCopeWithALongChain(t *testing.T) {
	var root *node
	for i := range 20_000 {
		next := &node{URL: fmt.Sprint("http://site.test/page", i)}
		if root != nil {
			next.Nodes = []*node{root}
		}
		root = next
	}
	for format := range crawlFormats {
		if out := formatTree(t, format, root); len(out) > 300*20_000 || !strings.Contains(out, "/page0") {
			t.Errorf("%s: %d bytes, or the last page is missing", format, len(out))
		}
	}
}

// locations reads a sitemap or an index.
func locations(t *testing.T, file string) []string {
	t.Helper()
	var doc struct {
		URLs     []string `xml:"url>loc"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	if err := xml.Unmarshal([]byte(file), &doc); err != nil {
		t.Fatal(err)
	}
	return append(doc.URLs, doc.Sitemaps...)
}

func TestSitemapLeavesOut(t *testing.T) {
	root := &node{URL: "http://site.test/", NoIndex: true, Nodes: []*node{
		{URL: "http://site.test/gone", Error: "HTTP 404 Not Found", Cause: "status", Status: 404},
		{URL: "http://site.test/copy", Canonical: "http://site.test/", Nodes: []*node{{URL: "http://site.test/a?b[]=|"}}},
		{URL: "http://docs.site.test/"},
		{URL: "http://site.test/" + strings.Repeat("a", 2048)},
	}}
	if got := locations(t, formatTree(t, "sitemap", root)); !slices.Equal(got, []string{"http://site.test/a?b%5B%5D=%7C"}) {
		t.Errorf("the sitemap lists %.60q", got)
	}
}

func TestSitemapSplits(t *testing.T) {
	for _, c := range []struct{ pages, padding, files int }{{50_000, 0, 1}, {50_001, 0, 2}, {5_500, 1900, 2}} {
		root := &node{URL: "http://site.test/"}
		for i := range c.pages - 1 {
			root.Nodes = append(root.Nodes, &node{URL: fmt.Sprint(root.URL, i, "?", strings.Repeat("&", c.padding))})
		}
		var single bytes.Buffer
		if err := report.Sitemap(&single, root); errors.Is(err, report.ErrSitemapTooLarge) != (c.files > 1) || (single.Len() == 0) != (c.files > 1) {
			t.Errorf("%d pages in one file: %v", c.pages, err)
		}
		if c.files == 1 {
			continue
		}
		dir, pages := filepath.Join(t.TempDir(), "new"), 0
		if err := report.SitemapDir(dir, root); err != nil {
			t.Fatal(err)
		}
		index := locations(t, readReport(t, dir, "sitemap.xml"))
		for _, loc := range index {
			file := readReport(t, dir, strings.TrimPrefix(loc, root.URL))
			urls := strings.Count(file, "<url>")
			if pages += urls; urls > 50_000 || len(file) > 50_000_000 {
				t.Errorf("%s has %d URLs in %d bytes", loc, urls, len(file))
			}
		}
		if len(index) != c.files || pages != c.pages {
			t.Errorf("%d of %d pages, in %q", pages, c.pages, index)
		}
	}
}
