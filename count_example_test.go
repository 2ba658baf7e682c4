package urltrack_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/urltrack/urltrack"
)

func ExampleHostExtractor_Matches() {
	report := strings.NewReader(`The mail links to
<a href="https://bank.example.com&x@evil.example.net/">your bank</a>,
which loads hxxps://bad[.]example/a.js`)
	for m, err := range (urltrack.HostExtractor{}).Matches(context.Background(), report) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(m.Line, m.Host, m.Defanged)
	}
	// Output:
	// 2 evil.example.net false
	// 3 bad.example true
}

// pageSize is a Counter of one's own.
type pageSize struct{}

func (pageSize) CountPage(p *urltrack.Page) (urltrack.Counts, error) {
	return urltrack.Counts{"words": len(strings.Fields(p.Text())), "links": len(p.Links())}, nil
}

func ExampleCounter() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<p>Tickets are <a href="/shop">on sale</a> now`)
	}))
	defer site.Close()

	crawler := urltrack.Crawler{MaxPages: 1, Counter: pageSize{}}
	root, err := crawler.Crawl(context.Background(), site.URL)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.Counts)
	// Output: map[links:1 words:5]
}
