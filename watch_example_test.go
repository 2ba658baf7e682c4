package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing/fstest"

	"github.com/urltrack/urltrack"
)

func ExampleHostExtractor() {
	text := `Read https://www.example.com/a, HTTP://WWW.EXAMPLE.COM:80/b and "https:\/\/bücher.example\/".`
	counts, err := urltrack.HostExtractor{}.Count(strings.NewReader(text))
	if err != nil {
		log.Fatal(err)
	}
	for host, n := range counts.Sorted() {
		fmt.Println(host, n)
	}
	// Output:
	// www.example.com 2
	// xn--bcher-kva.example 1
}

func ExampleHostExtractor_URLs() {
	text := `(see https://example.com/?a=1&amp;b=2) or /out?url=https%3A%2F%2Fexample.org%2Fnews`
	var extractor urltrack.HostExtractor
	for url, err := range extractor.URLs(strings.NewReader(text)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(url)
	}
	// Output:
	// https://example.com/?a=1&b=2
	// https://example.org/news
}

func ExampleCounts() {
	counts := urltrack.Counts{"example.com": 1, "notexample.com": 4}
	counts.Add(urltrack.Counts{"www.example.com": 2})
	fmt.Println(counts.Domain("example.com"), counts.Domain(".COM"))
	// Output: 3 7
}

func ExampleWatcher() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	w := urltrack.Watcher{
		Dir:    "testdata/inbox",
		Ignore: func(name string) bool { return !strings.HasSuffix(name, ".log") },
	}
	err := w.Run(ctx, func(_ context.Context, f *urltrack.File) error {
		defer stop() // a real program would go on watching
		counts, err := urltrack.HostExtractor{}.Count(f)
		fmt.Println(f.Name, counts)
		return err
	})
	fmt.Println(err)
	// Output:
	// access.log map[news.example.org:1 shop.example.co.uk:1 www.example.com:3]
	// context canceled
}

func ExampleFile() {
	f, err := urltrack.OpenFile("testdata", "inbox/notes.md")
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	heading, err := io.ReadAll(io.LimitReader(f, 14))
	fmt.Printf("%s: %s %v\n", f.Name, heading, err)
	// Output: inbox/notes.md: # Launch notes <nil>
}

// A handler is a plain function, so a test can call it with a file of its own making.
func ExampleNewFile() {
	handle := func(ctx context.Context, f *urltrack.File) error {
		counts, err := urltrack.HostExtractor{}.CountContext(ctx, f)
		if counts.Domain("evil.example") > 0 {
			return fmt.Errorf("%s links to evil.example", f.Name)
		}
		return err
	}

	inbox := fstest.MapFS{"offer.txt": {Data: []byte("Claim it at https://www.evil.example/prize")}}
	f, err := urltrack.NewFile(inbox, "offer.txt")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(handle(context.Background(), f))
	// Output: offer.txt links to evil.example
}

func ExampleStore() {
	ctx := context.Background()
	out, err := os.MkdirTemp("", "results")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	store, err := urltrack.OpenStore(out, "testdata/inbox", urltrack.StoreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	w := urltrack.Watcher{Dir: "testdata/inbox"}
	if err := w.Scan(ctx, store.Track(&w, urltrack.HostExtractor{})); err != nil {
		log.Fatal(err)
	}

	total, err := urltrack.Total(ctx, out)
	fmt.Println(total.Domain("co.uk"), err)
	// Output: 2 <nil>
}

func ExampleQuery() {
	query := urltrack.Query{Out: "testdata/results-v1/out", Domains: []string{"kept[.]example"}}
	for s, err := range query.Sightings(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(s.Name, s.Host, s.Count)
	}
	// Output: kept.txt kept.example 2
}

func ExampleStoreOptions() {
	out, err := os.MkdirTemp("", "results")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	open := func(watched string, opts urltrack.StoreOptions) error {
		store, err := urltrack.OpenStore(out, watched, opts)
		if err != nil {
			return err
		}
		return store.Close()
	}
	fmt.Println(open("testdata/inbox", urltrack.StoreOptions{}))
	fmt.Println(errors.Is(open("testdata/links", urltrack.StoreOptions{}), urltrack.ErrOtherDir))
	fmt.Println(open("testdata/links", urltrack.StoreOptions{Fresh: true}))
	// Output:
	// <nil>
	// true
	// <nil>
}
