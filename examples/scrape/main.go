// Scrape prints the list items of a site's pages. It follows the links in each page's
// menu, and no others. Start the sample site with "go run ./examples/site", and then:
//
//	go run ./examples/scrape http://localhost:8000
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/urltrack/urltrack"
)

func main() {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		log.Fatal("Usage: scrape URL...")
	}
	crawler := urltrack.Crawler{Links: func(page *urltrack.Page) (next []string) {
		for _, link := range page.Select("nav a") {
			next = append(next, link.URL("href"))
		}
		return next
	}}
	for page, err := range crawler.Pages(context.Background(), os.Args[1:]...) {
		if err != nil {
			log.Print(err) // it names the page, and the crawl goes on
			continue
		}
		for _, item := range page.Select("li") {
			fmt.Printf("%s %q\n", page.URL, item.Text())
		}
	}
}
