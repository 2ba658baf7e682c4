package crawlstep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlstep"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// A scheduler is the least that the package's comment asks for. It goes breadth
// first, and keeps its records as JSON.
type scheduler struct {
	limits  crawlstep.Limits
	jobs    map[string]crawlstep.Job
	taken   map[string]bool
	records map[string][]byte
	queue   []string
}

func (s *scheduler) record(key string) (r crawlstep.Record) {
	_ = json.Unmarshal(s.records[key], &r) // none gives the zero Record
	return r
}

func (s *scheduler) save(records []crawlstep.Record) {
	for _, r := range records {
		s.records[r.Key], _ = json.Marshal(r)
		s.taken[r.Key] = true
	}
	for _, r := range records {
		s.spread(r.Key)
	}
}

func (s *scheduler) spread(key string) {
	at, reached := s.jobs[key]
	if record := s.record(key); reached && record.Key != "" {
		for job := range s.limits.Offers(&record, at, func(key string) string { return s.record(key).Redirect }) {
			if known, ok := s.jobs[job.Key]; !ok || job.Depth < known.Depth {
				s.jobs[job.Key], s.queue = job, append(s.queue, job.Key)
				s.spread(job.Key)
			}
		}
	}
}

func (s *scheduler) claim(key string) (bool, error) {
	free := !s.taken[key]
	s.taken[key] = true
	return free, nil
}

func crawlInSteps(ctx context.Context, c *urltrack.Crawler, url string) (*urltrack.PageNode, error) {
	site, err := c.Steps(url)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	records, err := site.Start(ctx)
	if err != nil {
		return nil, err
	}
	root := records[len(records)-1].Key
	s := scheduler{limits: c.Limits(), jobs: map[string]crawlstep.Job{root: {Key: root}}, taken: map[string]bool{}, records: map[string][]byte{}}
	for s.save(records); len(s.queue) > 0; {
		next := max(0, slices.IndexFunc(s.queue, func(key string) bool {
			kind, _ := crawlstep.SplitKey(key)
			return kind != crawlstep.Inside
		}))
		key := s.queue[next]
		s.queue = slices.Delete(s.queue, next, next+1)
		if kind, url := crawlstep.SplitKey(key); s.taken[key] || kind == crawlstep.Inside && s.taken[url] {
			continue
		}
		s.taken[key] = true
		if records, err = site.Fetch(ctx, s.jobs[key], s.claim); err != nil {
			return nil, err
		}
		s.save(records)
	}
	return c.BuildTree(root, func(yield func(crawlstep.Record, error) bool) {
		for key := range s.records {
			if !yield(s.record(key), nil) {
				return
			}
		}
	}, nil)
}

func drawPages(r *rapid.T) web.Pages {
	const size = 12
	path := rapid.Map(rapid.IntRange(0, size+1), func(n int) string { return fmt.Sprint("/", n) })
	pages := web.Pages{"/robots.txt": web.HTML("User-agent: *\nDisallow: /7")}
	for i := range size {
		var body string
		for _, target := range rapid.SliceOfN(path, 0, 5).Draw(r, "links") {
			forms := []string{`<a href=%s>`, `<a href=%s>`, `<a href=%s#a>`, `<a id=a href=%s#b>`, `<img src=%s>`, `<a href=//other.test%s>`}
			body += fmt.Sprintf(rapid.SampledFrom(forms).Draw(r, "form"), target)
		}
		page := web.HTML(body)
		switch rapid.IntRange(0, 9*min(i, 1)).Draw(r, "sort") {
		case 7:
			page = web.With("X-Robots-Tag", "nofollow", page)
		case 8:
			page = web.Redirect(path.Draw(r, "target"))
		case 9:
			page = web.Redirect("//other.test" + path.Draw(r, "target"))
		}
		pages[fmt.Sprint("/", i)] = page
	}
	pages["/sitemap.xml"] = web.File("text/plain", "http://site.test"+strings.Join(rapid.SliceOfN(path, 1, 4).Draw(r, "listed"), "\nhttp://site.test"))
	return pages
}

func TestAnotherSchedulerGivesTheSameTree(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pages := drawPages(r)
		crawler := urltrack.Crawler{
			Check: rapid.Bool().Draw(r, "check"), Sitemaps: rapid.Bool().Draw(r, "sitemaps"),
			MaxDepth: rapid.SampledFrom([]int{urltrack.StartPageOnly, 1, 2, 3, urltrack.NoLimit}).Draw(r, "depth"),
		}
		var whole, stepped *urltrack.PageNode
		var errs [2]error
		synctest.Test(t, func(t *testing.T) {
			site, pipes := web.InMemory(t, pages)
			crawler.Client = &urltrack.Client{Transport: pipes, Reach: urltrack.ReachAny}
			whole, errs[0] = crawler.Crawl(t.Context(), site.URL+"/0")
			stepped, errs[1] = crawlInSteps(t.Context(), &crawler, site.URL+"/0")
		})
		if errs != [2]error{} || !reflect.DeepEqual(whole, stepped) {
			a, _ := json.Marshal(whole)
			b, _ := json.Marshal(stepped)
			r.Fatalf("errors %v\nCrawl %s\nsteps %s", errs, a, b)
		}
	})
}

func TestRecordsOfTheFirstReleaseStillRead(t *testing.T) {
	var record crawlstep.Record
	err := json.Unmarshal([]byte(`{"url":"http://a/","title":"A","links":["http://a/b"],"noindex":true,"counts":{"x":1}}`), &record)
	want := crawlstep.Record{Key: "http://a/", Title: "A", Links: []string{"http://a/b"}, NoIndex: true, Counts: map[string]int{"x": 1}}
	if err != nil || !reflect.DeepEqual(record, want) {
		t.Errorf("%+v, %v", record, err)
	}
}

func ExampleFamily() {
	for _, key := range []string{"https://example.com/shop?size=2", "https://example.com/a/b/a/", "https://example.com/2026/01/01/"} {
		name, eager := crawlstep.Family(key)
		fmt.Printf("%q %d\n", name, eager)
	}
	// Output:
	// "https://example.com/shop" 100
	// "repeats" 0
	// "" 0
}
