package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack"
)

// All four types under one errgroup: the links in each dropped file are crawled
// one click deep, and a term is tracked on the pages found.
func Example() {
	site := httptest.NewServer(http.FileServer(http.Dir("testdata/site")))
	defer site.Close()
	inbox, _ := os.MkdirTemp("", "inbox")
	defer os.RemoveAll(inbox)
	_ = os.WriteFile(filepath.Join(inbox, "tip.txt"), []byte("See "+site.URL+"/jazz.html."), 0o666)

	terms, err := urltrack.NewTermCounter([]string{"sold out"}, urltrack.TermOptions{})
	if err != nil {
		log.Fatal(err)
	}
	watcher := &urltrack.Watcher{Dir: inbox}
	fetcher := &urltrack.PeriodicFetcher{Counter: terms, Period: 50 * time.Millisecond}
	crawler := &urltrack.Crawler{MaxDepth: 1, OnPage: func(p *urltrack.Page) error {
		fetcher.AddSites(p.URL)
		return nil
	}}

	g, ctx := errgroup.WithContext(context.Background())
	g.Go(func() error {
		return watcher.Run(ctx, func(ctx context.Context, f *urltrack.File) error {
			for url, err := range (urltrack.HostExtractor{}).URLs(f) {
				if err == nil {
					_, err = crawler.Crawl(ctx, url)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	g.Go(func() error {
		return fetcher.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
			if len(b.Results) < 2 {
				return nil
			}
			for _, r := range b.Results {
				fmt.Println(strings.TrimPrefix(r.URL, site.URL), r.Counts)
			}
			return errors.New("seen enough")
		})
	})
	fmt.Println(g.Wait())
	// Output:
	// /jazz.html map[sold out:1]
	// /events.html map[sold out:2]
	// seen enough
}
