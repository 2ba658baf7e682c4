package urltrack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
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

var shopPage = &urltrack.Page{URL: "https://shop.example/records/", Body: []byte(`
	<nav><a href="/">Home</a> <a href="?page=2&utm_source=menu" rel=next>More</a></nav>
	<main>
		<h1>Records</h1>
		<ul>
			<li class=item><a href="blue.html#top">Kind of Blue</a> <b class=price>12.50</b>
			<li class=item><a href="steps.html">Giant Steps</a> <b class=price>9.90</b>
		</ul>
	</main>
	<footer>All prices in euros</footer>`)}

func ExamplePage_Select() {
	for _, item := range shopPage.Select("li.item") {
		link, price := item.Select("a")[0], item.Select(".price")[0]
		fmt.Println(link.Text(), price.Text(), link.URL("href"))
	}
	// Output:
	// Kind of Blue 12.50 https://shop.example/records/blue.html#top
	// Giant Steps 9.90 https://shop.example/records/steps.html
}

func ExamplePage_Anchors() {
	for _, link := range shopPage.Anchors() {
		fmt.Printf("%s %q %q\n", link.URL, link.Text, link.Rel)
	}
	// Output:
	// https://shop.example/ "Home" ""
	// https://shop.example/records/?page=2 "More" "next"
	// https://shop.example/records/blue.html "Kind of Blue" ""
	// https://shop.example/records/steps.html "Giant Steps" ""
}

func ExamplePage_Markdown() {
	fmt.Print(shopPage.Markdown())
	// Output:
	// # Records
	//
	// - [Kind of Blue](https://shop.example/records/blue.html#top) **12.50**
	// - [Giant Steps](https://shop.example/records/steps.html) **9.90**
}

func ExampleCheckSelector() {
	fmt.Println(urltrack.CheckSelector("main > h1"))
	fmt.Println(urltrack.CheckSelector("main >") != nil)
	// Output:
	// <nil>
	// true
}

// To scrape behind a login, submit its form with a Jar, and crawl with the same Client.
func ExampleClient_Submit() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, err := r.Cookie("member"); {
		case r.PostFormValue("password") == "rye" && r.PostFormValue("token") == "1234":
			http.SetCookie(w, &http.Cookie{Name: "member", Value: "yes"})
			http.Redirect(w, r, "/orders", http.StatusSeeOther)
		case err != nil:
			fmt.Fprint(w, `<html><form method=post><input type=hidden name=token value=1234><input type=password name=password></form>`)
		default:
			fmt.Fprint(w, `<html><li>Two loaves</li><a href=/logout>Log out</a>`)
		}
	}))
	defer site.Close()

	ctx := context.Background()
	jar, _ := cookiejar.New(nil)
	client := &urltrack.Client{Jar: jar}
	login, err := client.Get(ctx, site.URL)
	if err != nil {
		log.Fatal(err)
	}
	orders, err := client.Submit(ctx, login, "form", url.Values{"password": {"rye"}})
	if err != nil {
		log.Fatal(err)
	}
	crawler := urltrack.Crawler{Client: client} // it is signed in, so it leaves /logout alone
	for page, err := range crawler.Pages(ctx, orders.URL) {
		if err != nil {
			log.Fatal(err)
		}
		for _, order := range page.Select("li") {
			fmt.Println(order.Text())
		}
	}
	// Output: Two loaves
}
