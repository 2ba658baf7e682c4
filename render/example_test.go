package render_test

import (
	"context"
	"fmt"
	"log"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/render"
)

func ExampleBrowser() {
	browser := new(render.Browser)
	defer browser.Close()

	crawler := urltrack.Crawler{Client: &urltrack.Client{Render: browser}}
	root, err := crawler.Crawl(context.Background(), "http://localhost:3000")
	if err != nil {
		log.Print(err)
		return
	}
	for page := range root.All() {
		fmt.Println(page.URL, page.Title)
	}
}
