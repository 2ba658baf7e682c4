package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/urltrack/urltrack"
)

// newBakery starts a small site on this machine.
func newBakery() *httptest.Server {
	return httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"index.html": {Data: []byte(`<title>Bakery</title><a href="bread.html">Bread</a> <a href="cakes.html">Cakes</a>`)},
		"bread.html": {Data: []byte(`<title>Bread</title><a href="rye.html">Rye</a> <a href="/">Home</a>`)},
		"rye.html":   {Data: []byte(`<title>Rye</title><a href="cakes.html">Cakes</a>`)},
	}))
}

func ExampleCrawler() {
	site := newBakery()
	defer site.Close()

	crawler := urltrack.Crawler{MaxDepth: 1}
	root, err := crawler.Crawl(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.Title, "links", len(root.Nodes), "pages; more lie past the limit of", root.Truncated)
	// Output: Bakery links 2 pages; more lie past the limit of depth
}

func ExamplePageNode() {
	site := newBakery()
	defer site.Close()

	root, err := new(urltrack.Crawler).Crawl(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	for page := range root.All() {
		if path := strings.TrimPrefix(page.URL, site.URL); page.Failed() {
			fmt.Println(path, "gives", page.Error, "and is linked from", len(page.LinkedFrom), "pages")
		} else {
			fmt.Println(path, page.Title)
		}
	}
	// Output:
	// / Bakery
	// /bread.html Bread
	// /rye.html Rye
	// /cakes.html gives HTTP 404 Not Found and is linked from 2 pages
}

func ExampleClient() {
	site := newBakery()
	defer site.Close()

	client := &urltrack.Client{UserAgent: "mybot/1.0", Timeout: 10 * time.Second}
	page, err := client.Get(context.Background(), site.URL+"/bread.html")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(page.Status, page.Title())
	// Output: 200 Bread
}

func ExampleStatusError() {
	site := newBakery()
	defer site.Close()

	_, err := new(urltrack.Client).Get(context.Background(), site.URL+"/cakes.html")
	if failed, ok := errors.AsType[*urltrack.StatusError](err); ok {
		fmt.Println(failed.Status)
	}
	// Output: 404
}

func ExampleReach() {
	site := newBakery()
	defer site.Close()

	forStrangers := &urltrack.Client{Reach: urltrack.ReachPublic}
	_, err := forStrangers.Get(context.Background(), site.URL)
	fmt.Println(errors.Is(err, urltrack.ErrPrivateAddress))
	// Output: true
}

func ExamplePage() {
	page := urltrack.Page{
		URL:  "https://example.com/shop/bread",
		Body: []byte(`<title>Bread</title><script>track()</script><p>Fresh <b>r</b>ye. <a href="../map">Find us</a>`),
	}
	fmt.Println(page.Title())
	fmt.Println(page.Links())
	fmt.Println(page.Text())
	// Output:
	// Bread
	// [https://example.com/map]
	// Bread Fresh rye. Find us
}

func ExampleBrokenLink() {
	site := newBakery()
	defer site.Close()

	crawler := urltrack.Crawler{Check: true}
	root, err := crawler.Crawl(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	for page := range root.All() {
		for _, link := range page.Broken {
			fmt.Printf("%s: %s: %s\n", page.Title, link.Href, link.Error)
		}
	}
	// Output:
	// Bakery: cakes.html: HTTP 404 Not Found
	// Rye: cakes.html: HTTP 404 Not Found
}

// Links lets each page choose where the crawl goes, and Pages yields what it finds.
func ExampleCrawler_Pages() {
	site := newBakery()
	defer site.Close()

	crawler := urltrack.Crawler{Links: func(page *urltrack.Page) (next []string) {
		for _, link := range page.Select("a:first-of-type") {
			next = append(next, link.URL("href"))
		}
		return next
	}}
	for page, err := range crawler.Pages(context.Background(), site.URL) {
		if status, ok := errors.AsType[*urltrack.StatusError](err); ok {
			fmt.Println("a page gave", status.Status)
		} else if err != nil {
			log.Fatal(err)
		} else {
			fmt.Println(page.Title())
		}
	}
	// Output:
	// Bakery
	// Bread
	// Rye
	// a page gave 404
}

// The URLs of a page's links are those of the pages that they lead to, so they make a graph.
func ExampleCrawler_Pages_linkGraph() {
	site := newBakery()
	defer site.Close()

	titles, links := map[string]string{}, map[string][]urltrack.Link{}
	for page, err := range new(urltrack.Crawler).Pages(context.Background(), site.URL) {
		if err == nil {
			titles[page.URL], links[page.URL] = page.Title(), page.Anchors()
		}
	}
	for _, from := range slices.Sorted(maps.Keys(links)) {
		for _, link := range links[from] {
			if to, ok := titles[link.URL]; ok {
				fmt.Printf("%q -> %q [label=%q]\n", titles[from], to, link.Text)
			}
		}
	}
	// Output:
	// "Bakery" -> "Bread" [label="Bread"]
	// "Bread" -> "Rye" [label="Rye"]
	// "Bread" -> "Bakery" [label="Home"]
}

// With a CacheDir, a second crawl downloads only the pages that have changed.
func ExampleCrawler_Pages_corpus() {
	monday := time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)
	files := fstest.MapFS{
		"index.html": {Data: []byte(`<h1>Bakery</h1><a href="rye.html">Rye</a>`), ModTime: monday},
		"rye.html":   {Data: []byte(`<h1>Rye</h1><p>Sold out`), ModTime: monday},
	}
	site := httptest.NewServer(http.FileServerFS(files))
	defer site.Close()
	cache, err := os.MkdirTemp("", "cache")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)

	corpus := map[string]string{}
	update := func() (changed int) {
		crawler := urltrack.Crawler{Client: &urltrack.Client{CacheDir: cache}}
		for page, err := range crawler.Pages(context.Background(), site.URL) {
			if err != nil {
				log.Fatal(err)
			}
			if _, isStored := corpus[page.URL]; !isStored || !page.Unchanged {
				corpus[page.URL] = page.Markdown()
				changed++
			}
		}
		return changed
	}
	fmt.Println(update(), "pages stored")
	files["rye.html"] = &fstest.MapFile{Data: []byte(`<h1>Rye</h1><p>Back <b>today</b>`), ModTime: monday.AddDate(0, 0, 1)}
	fmt.Println(update(), "page stored")
	fmt.Println(corpus[site.URL+"/rye.html"])
	// Output:
	// 2 pages stored
	// 1 page stored
	// # Rye
	//
	// Back **today**
}

// To test a scraper, mount the pages that it is to find.
func ExampleCrawler_Pages_test() {
	files := fstest.MapFS{
		"index.html": {Data: []byte(`<li>Rye</li><a class=next href="2.html">Next</a> <a href="old.html">Old</a>`)},
		"2.html":     {Data: []byte(`<li>Spelt</li>`)},
		"old.html":   {Data: []byte(`<li>Stale</li>`)},
	}
	crawler := urltrack.Crawler{
		Client: &urltrack.Client{Mount: map[string]fs.FS{"https://example.com/": files}},
		Links: func(page *urltrack.Page) (next []string) {
			for _, link := range page.Select("a.next") {
				next = append(next, link.URL("href"))
			}
			return next
		},
	}
	for page, err := range crawler.Pages(context.Background(), "https://example.com/") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Select("li")[0].Text())
	}
	// Output:
	// Rye
	// Spelt
}

// A mounted folder is checked as the site that it will be, which is sent nothing.
func ExampleCrawler_folder() {
	build := fstest.MapFS{ // or os.DirFS("public")
		"index.html": {Data: []byte("<h1>Bakery</h1>\n<a href=\"https://example.com/cakes/\">Cakes</a>")},
	}
	crawler := urltrack.Crawler{Check: true, Client: &urltrack.Client{Mount: map[string]fs.FS{"https://example.com/": build}}}
	root, err := crawler.Crawl(context.Background(), "https://example.com/")
	if err != nil {
		log.Fatal(err)
	}
	for page := range root.All() {
		for _, link := range page.Broken {
			fmt.Printf("%s:%d: %s: %s\n", page.File, link.Line, link.Href, link.Error)
		}
	}
	// Output: index.html:2: https://example.com/cakes/: HTTP 404 Not Found
}
