// Collycrawl crawls a site with colly at its best, and prints how many pages
// answered. It is asynchronous, with keep-alive, fragments stripped, and
// repeated links cached.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gocolly/colly/v2"
)

const connections = 16

func main() {
	start := os.Args[1]
	origin := strings.Join(strings.SplitN(start, "/", 4)[:3], "/") + "/"
	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: connections, ForceAttemptHTTP2: true})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: connections}); err != nil {
		log.Fatal(err)
	}
	var (
		pages atomic.Int64
		seen  sync.Map // of directory and link
	)
	c.OnResponse(func(*colly.Response) { pages.Add(1) })
	c.OnHTML("head > title", func(e *colly.HTMLElement) { e.Request.Ctx.Put(e.Request.URL.Path, e.Text) })
	c.OnHTML("a[href], area[href]", func(e *colly.HTMLElement) {
		href, _, _ := strings.Cut(e.Attr("href"), "#")
		path := e.Request.URL.Path
		if _, repeated := seen.LoadOrStore([2]string{path[:strings.LastIndexByte(path, '/')+1], href}, true); repeated || href == "" {
			return
		}
		if link := e.Request.AbsoluteURL(href); strings.HasPrefix(link, origin) {
			_ = e.Request.Visit(link) // fails for a page already visited
		}
	})
	if err := c.Visit(start); err != nil {
		log.Fatal(err)
	}
	c.Wait()
	fmt.Println(pages.Load())
}
