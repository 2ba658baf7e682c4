package cluster_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

// dumpedURL is where the site of the dumps was.
const dumpedURL = "http://127.0.0.1:18765"

// A dumpedCrawl is one that a dump holds, with the requests that it takes to finish.
type dumpedCrawl struct {
	start    string
	maxPages int
	check    bool
	requests int
}

// Each dump holds a crawl from / whose worker was killed as it requested /b and was
// redirected from /old to /new, with a cookie and some deferred queries; a crawl from
// /n/0 that a cap of 3 cut; and a schedule whose second batch is half done.
// Those of version 2 also hold a link check from /k/, which has yet to verify a picture.
func TestEarlierVersionsAreMigrated(t *testing.T) {
	t.Parallel()
	crawls := []dumpedCrawl{{start: "/", requests: 109}, {start: "/n/0", maxPages: 3}, {start: "/n/0", requests: 12}}
	for _, version := range []struct {
		name, cookie string
		crawls       []dumpedCrawl
	}{
		{"version1", "member=1", crawls},
		{"version2", "member=100%25", append(crawls, dumpedCrawl{start: "/k/", check: true, requests: 2})},
	} {
		t.Run(version.name, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, dsn string) {
				dump, err := os.ReadFile("testdata/" + version.name + "-" + path.Base(t.Name()) + ".sql")
				if err != nil {
					t.Fatal(err)
				}
				execute(t, dsn, string(dump))
				db, pages := open(t, dsn), dumpedSite(version.cookie)
				for _, c := range version.crawls {
					c.goesOn(t, db, web.Serve(t, pages))
				}
				dumpedScheduleGoesOn(t, db, web.Serve(t, pages))
			})
		})
	}
}

func dumpedSite(cookie string) web.Pages {
	members := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == cookie {
			web.Links()(w, r)
		}
	}
	pages := web.Pages{
		"/":  web.With("Set-Cookie", cookie, web.Links(append([]string{"a", "old", "b"}, numbered("p?", 105)...)...)),
		"/a": web.Links("c"), "/old": web.Redirect("new"), "/new": members, "/b": members, "*": web.Links(),
		"/k/": web.HTML("<a href=page>page</a><img src=picture.png>"), "/k/picture.png": web.Status(http.StatusNotFound),
	}
	for n := range 7 {
		pages[fmt.Sprint("/n/", n)] = web.Links(fmt.Sprint(2*n+1), fmt.Sprint(2*n+2))
		pages[fmt.Sprint("/s/", n)] = web.HTML("jazz jazz")
	}
	return pages
}

func (c dumpedCrawl) goesOn(t *testing.T, db *cluster.DB, site *web.Site) {
	rules := urltrack.Crawler{Client: &urltrack.Client{Transport: site.Transport()}, MaxPages: c.maxPages, Check: c.check}
	got, err := (&cluster.Crawler{DB: db, Crawler: rules}).Crawl(t.Context(), dumpedURL+c.start)
	if err != nil || len(site.Targets()) != c.requests {
		t.Fatalf("%+v gave %v after requests for %s", c, err, site.Targets())
	}
	want, _ := rules.Crawl(t.Context(), dumpedURL+c.start)
	if c.maxPages == 0 && asJSON(got) != asJSON(want) || len(paths(got)) != len(paths(want)) { // a cap keeps other pages
		t.Errorf("%+v:\n got %s\nwant %s", c, asJSON(got), asJSON(want))
	}
}

func dumpedScheduleGoesOn(t *testing.T, db *cluster.DB, site *web.Site) {
	f := &cluster.Fetcher{
		DB: db, Name: "conf", Client: &urltrack.Client{Transport: site.Transport()},
		Sites: numbered(dumpedURL+"/s/", 6), Terms: []string{"jazz"}, Period: time.Millisecond,
	}
	runBatches(t, f, 2)
	var got []string
	for b, err := range f.Batches(t.Context(), time.Time{}) {
		if err != nil {
			t.Fatal(err)
		}
		var counts string
		for _, r := range b.Results {
			counts += fmt.Sprint(r.Previous["jazz"], ">", r.Counts["jazz"], " ")
		}
		got = append(got, counts)
	}
	want := []string{"0>1 0>1 0>1 0>1 0>1 0>1 ", "1>1 1>1 1>1 1>2 1>2 1>2 ", "1>2 1>2 1>2 2>2 2>2 2>2 "}
	if strings.Contains(t.Name(), "version1") { // its rules of counting differed, so each site starts a new baseline
		want[1], want[2] = "1>1 1>1 1>1 0>2 0>2 0>2 ", "0>2 0>2 0>2 2>2 2>2 2>2 "
	}
	if !slices.Equal(got, want) {
		t.Errorf("the batches are %q, want %q", got, want)
	}
}
