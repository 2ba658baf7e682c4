package render_test

import (
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func counter(t *testing.T, terms ...string) urltrack.Counter {
	c, err := urltrack.NewTermCounter(terms, urltrack.TermOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCrawlSeesTheRenderedSite(t *testing.T) {
	t.Parallel()
	outside := serve(t, nil)
	s := serve(t, files{
		"/": `<link rel=stylesheet href=/app.css><body><script src=/app.js></script>`,
		"/app.js": `const name = location.hash.replace(/^#!?\/?/, "").replace("?id=", "-") || "home";
			Promise.all(["/menu.html", "/" + name + ".html"].map(url => fetch(url).then(r => r.text()))).then(parts => {
				document.title = name;
				document.body.innerHTML = parts.join("");
			})`,
		"/app.css":     `.draft { display: none }`,
		"/home.html":   `<p>jazz <a href="#!/old">Old</a> <a href="#/gone">Gone</a> <a href="#">Top</a><p class=draft>jazz`,
		"/guide.html":  `<p>jazz jazz <a href="#/item?id=a">A</a> <a href="#/item?id=b">B</a> <a href="` + outside.URL + `/dead">Dead</a>`,
		"/old.html":    `<img src=/missing.png>Old`,
		"/item-a.html": `A`,
		"/item-b.html": `B`,
	})
	s.HandleFunc("/menu.html", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "menu.html", time.Now().Add(-time.Hour),
			strings.NewReader(`<nav><a href="#/">Home</a> <a href="#/guide">Guide</a></nav>`))
	})
	crawler := urltrack.Crawler{Client: newClient(t, shared), Counter: counter(t, "jazz"), Check: true}
	root, err := crawler.Crawl(t.Context(), s.URL)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for page := range root.All() {
		summary := fmt.Sprint(page.Title, " ", page.Counts["jazz"], " ", page.Error)
		for _, link := range page.Broken {
			summary += " broken:" + link.Href
		}
		got[strings.TrimPrefix(page.URL, s.URL)] = strings.Join(strings.Fields(strings.ReplaceAll(summary, s.URL, "")), " ")
	}
	want := map[string]string{
		"/":            "home 1",
		"/#/guide":     "guide 2 broken:" + outside.URL + "/dead",
		"/#!/old":      "old 0 broken:/missing.png",
		"/#/item?id=a": "item-a 0",
		"/#/item?id=b": "item-b 0",
		"/#/gone":      "gone 0",
	}
	if !maps.Equal(got, want) {
		t.Errorf("pages:\n%q\nwant:\n%q", got, want)
	}
	// The link check asks once more for what the rendered pages name.
	for shared, most := range map[string]int{"/app.js": 1, "/app.css": 2, "/menu.html": 1} {
		if n := s.count(shared); n > most {
			t.Errorf("%s was fetched %d times", shared, n)
		}
	}
}

func TestAPageThatIsBlankOnlyToUsIsNotBroken(t *testing.T) {
	t.Parallel()
	s := serve(t, files{
		"/":         `<a href=/excluded>1</a> <a href=/throws>2</a> <a href=/private>3</a> <a href=/broken>4</a>`,
		"/excluded": `<script src=/skipped.js></script>`,
		"/throws":   `<script src=/skipped.js></script><script>library.draw()</script>`,
		"/private":  `<script src=http://` + newTripwire(t, "127.0.0.2").addr + `/app.js></script>`,
		"/broken":   `<script src=/missing.js></script>`,
	})
	client := newClient(t, shared)
	root, err := (&urltrack.Crawler{Client: client, Check: true}).Crawl(t.Context(), s.URL)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, link := range slices.Concat(root.Broken, root.Unverified) {
		got = append(got, link.Href+"="+link.Cause)
	}
	if want := "/broken=render /excluded=not_checked /throws=not_checked /private=not_checked"; strings.Join(got, " ") != want ||
		len(root.Broken) != 1 {
		t.Errorf("broken: %v\nunverified: %v", root.Broken, root.Unverified)
	}
}

func TestFetcherSeesNewDataBehindAnUnchangedPage(t *testing.T) {
	t.Parallel()
	var data atomic.Value
	s := serve(t, nil)
	s.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", `"same"`)
		http.ServeContent(w, r, "index.html", time.Now().Add(-time.Hour), strings.NewReader(
			`<h1>jazz</h1>`+app(`load("/data"); if (location.hash) show("jazz " + location.hash)`)))
	})
	s.HandleFunc("/data", func(w http.ResponseWriter, _ *http.Request) {
		if data.Load() == "" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprint(w, data.Load().(string))
	})
	fetcher := &urltrack.PeriodicFetcher{
		Client: newClient(t, shared), Counter: counter(t, "jazz"),
		Sites: []string{s.URL + "/", s.URL + "/ | body > p", s.URL + "/#/route"},
	}
	for _, c := range []struct{ data, want string }{
		{"jazz", "2 1 3"},
		{"jazz jazz", "3 2 4"},
		{"", "failed failed failed"},
		{"blues", "1 0 2"},
	} {
		data.Store(c.data)
		batch, err := fetcher.Fetch(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, r := range batch.Results {
			if r.Err != nil && r.Counts == nil {
				got = append(got, "failed")
			} else {
				got = append(got, fmt.Sprint(r.Counts["jazz"]))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("with %q: %v, want %s\n%+v", c.data, got, c.want, batch.Results)
		}
	}
}

func TestRootDoesNotPayForRendering(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "github.com/urltrack/urltrack").Output()
	if err != nil {
		t.Fatal(err)
	}
	if deps := string(out); strings.Contains(deps, "chromedp") || strings.Contains(deps, "urltrack/render") {
		t.Errorf("the root imports:\n%s", deps)
	}
}
