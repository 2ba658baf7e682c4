package cluster_test

import (
	"os"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
	"github.com/urltrack/urltrack/render"
)

func TestRendering(t *testing.T) {
	t.Parallel()
	browser := new(render.Browser)
	if err := browser.Start(t.Context()); err != nil && os.Getenv("URLTRACK_NEED_PROGRAMS") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("skipped: ", err)
	}
	defer browser.Close()
	site := web.Serve(t, web.Pages{"*": web.HTML(`<body><script>document.body.innerHTML = '<a href="/a">ja' + 'zz</a>'</script>`)})
	db, client := open(t, testdb.File(t)), &urltrack.Client{Render: browser}
	for noRender, want := range map[bool]string{false: "/ /a", true: "/"} {
		c := cluster.Crawler{DB: db, Crawler: urltrack.Crawler{Client: client, NoRender: noRender}}
		if root, err := c.Crawl(t.Context(), site.URL); err != nil || strings.Join(paths(root), " ") != want {
			t.Errorf("with NoRender %v: got %s, %v", noRender, asJSON(root), err)
		}
	}
	f := &cluster.Fetcher{DB: db, Client: client, Sites: []string{site.URL}, Terms: []string{"jazz"}}
	if r := runBatches(t, f, 1)[0].Results[0]; r.Counts["jazz"] != 1 {
		t.Errorf("got %+v", r)
	}
}
