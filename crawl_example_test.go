package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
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
