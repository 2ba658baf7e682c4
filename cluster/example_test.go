package cluster_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
)

// newBakery serves a site of three pages, and opens a database for it.
func newBakery() (url string, db *cluster.DB, remove func()) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<html><title>Bakery %s</title><a href="/bread">Rye bread</a> <a href="/cakes">Cakes</a>`, r.URL.Path)
	}))
	dir, _ := os.MkdirTemp("", "bakery")
	db, err := cluster.Open(context.Background(), filepath.Join(dir, "bakery.db"))
	if err != nil {
		log.Fatal(err)
	}
	return site.URL, db, func() { db.Close(); os.RemoveAll(dir); site.Close() }
}

func ExampleDB() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	// For many machines: "postgres://user@db.example.com/crawls".
	db, err := cluster.Open(context.Background(), filepath.Join(dir, "urltrack.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	crawler := cluster.Crawler{DB: db}
	_, err = crawler.Tree(context.Background(), "example.com")
	fmt.Println(err)
	// Output: the database has no such crawl
}

func ExampleCrawler() {
	url, db, remove := newBakery()
	defer remove()

	// Any number of processes may do this, at once or one after another.
	crawler := cluster.Crawler{DB: db, Crawler: urltrack.Crawler{MaxDepth: 3}}
	root, err := crawler.Crawl(context.Background(), url)
	if err != nil {
		log.Fatal(err)
	}
	for page := range root.All() {
		fmt.Println(page.Title)
	}
	// Output:
	// Bakery /
	// Bakery /bread
	// Bakery /cakes
}

func ExampleStatus() {
	url, db, remove := newBakery()
	defer remove()

	crawler := cluster.Crawler{DB: db, OnProgress: func(s cluster.Status) {
		if !s.Finished.IsZero() {
			fmt.Println("finished", s.Done, "pages")
		}
	}}
	if err := crawler.Work(context.Background(), url); err != nil {
		log.Fatal(err)
	}
	// Output: finished 3 pages
}

func ExampleFetcher() {
	url, db, remove := newBakery()
	defer remove()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	fetcher := cluster.Fetcher{DB: db, Sites: []string{url, url + "/bread"}, Terms: []string{"bread"}, Period: time.Hour}
	err := fetcher.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
		for _, r := range b.Results {
			fmt.Println("batch", b.Number, r.Counts)
		}
		stop()
		return nil
	})
	fmt.Println(err)
	// Output:
	// batch 1 map[bread:1]
	// batch 1 map[bread:2]
	// context canceled
}
