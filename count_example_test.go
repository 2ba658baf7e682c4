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

func ExampleTermCounter() {
	counter, err := urltrack.NewTermCounter([]string{"on sale", "café", "sold out", `re:\d+% off`}, urltrack.TermOptions{})
	if err != nil {
		log.Fatal(err)
	}
	counts, err := counter.Count(strings.NewReader("ON\nSALE at the Café: 25% off cakes, 10% off tea"))
	fmt.Println(counts, err)
	// Output: map[café:1 on sale:1 re:\d+% off:2] <nil>
}

func ExampleTermOptions() {
	page := &urltrack.Page{Body: []byte(`<a href="/sale">Sale</a> at wholesale prices`)}
	for _, opts := range []urltrack.TermOptions{{}, {WholeWord: true}, {RawHTML: true}} {
		counter, err := urltrack.NewTermCounter([]string{"sale"}, opts)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(counter.CountPage(page))
	}
	// Output:
	// map[sale:2] <nil>
	// map[sale:1] <nil>
	// map[sale:3] <nil>
}
