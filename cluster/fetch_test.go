package cluster_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
	"github.com/urltrack/urltrack/notify"
)

var errEnough = errors.New("enough")

func runBatches(t *testing.T, f *cluster.Fetcher, n int) (batches []urltrack.Batch) {
	t.Helper()
	err := f.Run(t.Context(), func(_ context.Context, b urltrack.Batch) error {
		if batches = append(batches, b); len(batches) == n {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		t.Fatal(err)
	}
	return batches
}

func TestEachSiteOnceAPeriod(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		const period = 400 * time.Millisecond
		site := web.Serve(t, web.Pages{"*": web.After(5*time.Millisecond, web.HTML("jazz"))})
		db, sites := open(t, dsn), numbered(site.URL+"/", 30)
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				f := cluster.Fetcher{DB: db, Sites: sites, Terms: []string{"jazz"}, Period: period, Fetchers: 2}
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				err := f.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
					if b.Number >= 3 {
						stop()
					}
					return nil
				})
				if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			})
		}
		workers.Wait()

		var batches []urltrack.Batch
		for b, err := range (&cluster.Fetcher{DB: db}).Batches(t.Context(), time.Time{}) {
			if batches = append(batches, b); err != nil || b.Number != len(batches) || len(b.Results) != len(sites) {
				t.Fatalf("got %+v, %v", b, err)
			}
			if early := batches[0].Start.Add(time.Duration(b.Number-1) * period).Sub(b.Start); early > 0 {
				t.Errorf("batch %d began %v early", b.Number, early)
			}
			for i, r := range b.Results {
				if r.URL != sites[i] || r.Counts["jazz"] != 1 || (r.Previous == nil) != (b.Number == 1) {
					t.Errorf("batch %d has %+v", b.Number, r)
				}
			}
		}
		// Later requests may have been cut short, and made again, as workers left.
		times := map[string]int{}
		for _, target := range site.Targets()[:3*len(sites)] {
			times[target]++
		}
		for target, n := range times {
			if n != 3 {
				t.Errorf("%s was requested %d times in 3 batches", target, n)
			}
		}
	})
}

func TestResultsAreThoseInMemory(t *testing.T) {
	t.Parallel()
	rounds := []struct{ sites, terms []string }{
		{[]string{"/same", "/changing", "/flaky", "/same", "/leaves"}, []string{"jazz"}},
		{[]string{"/same", "/changing", "/flaky", "/parts | #stock"}, []string{"jazz"}},
		{[]string{"/flaky", "/changing", "/same", "/parts"}, []string{"jazz", "blues"}},
		{[]string{"/same", "/flaky", "/leaves", "/parts | #stock"}, []string{"jazz", "blues"}},
	}
	serve := func(t *testing.T) (*web.Site, *urltrack.Client) {
		down := web.Status(http.StatusInternalServerError)
		site := web.Serve(t, web.Pages{
			"/same": func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("If-None-Match") == "" {
					web.With("ETag", `"1"`, web.HTML("jazz blues"))(w, r)
				} else {
					w.WriteHeader(http.StatusNotModified)
				}
			},
			"/changing": web.InTurn(web.HTML("jazz"), web.HTML("jazz jazz blues")),
			"/parts":    web.HTML("jazz <p id=stock>only blues tonight</p>"),
			"/leaves":   web.InTurn(web.HTML("jazz"), web.HTML("blues")),
			"/flaky":    web.InTurn(web.HTML("jazz"), down, down, web.HTML("blues")),
		})
		return site, &urltrack.Client{Transport: site.Transport()}
	}
	urls := func(round int) (urls []string) {
		for _, path := range rounds[round%len(rounds)].sites {
			urls = append(urls, "http://127.0.0.1"+path)
		}
		return urls
	}
	describe := func(site *web.Site, batches []urltrack.Batch) (lines []string) {
		for _, b := range batches {
			for _, r := range b.Results {
				lines = append(lines, fmt.Sprintln(b.Number, b.Terms, r.URL, r.Counts, r.Previous, r.Changed(),
					r.Err, r.DownSince.IsZero(), r.Failures, r.Matches, r.Status, r.FinalURL))
			}
		}
		for _, r := range site.Requests() {
			if r.Target == "/same" {
				lines = append(lines, fmt.Sprintln(r.Header["If-None-Match"]))
			}
		}
		return lines
	}

	site, client := serve(t)
	inMemory := urltrack.PeriodicFetcher{Client: client}
	var batches []urltrack.Batch
	for i, round := range rounds {
		inMemory.Sites = urls(i)
		inMemory.Counter, _ = urltrack.NewTermCounter(round.terms, urltrack.TermOptions{})
		b, _ := inMemory.Fetch(t.Context())
		batches = append(batches, b)
	}
	want := describe(site, batches)

	testdb.Each(t, func(t *testing.T, dsn string) {
		site, client := serve(t)
		db := open(t, dsn)
		var batches []urltrack.Batch
		for i, round := range rounds { // each by a new worker
			f := &cluster.Fetcher{DB: db, Client: client, Period: time.Millisecond, Keep: 3}
			f.Before = func(context.Context) error { f.Sites, f.Terms = urls(i), round.terms; return nil }
			batches = append(batches, runBatches(t, f, 1)...)
		}
		if got := describe(site, batches); !slices.Equal(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}

		f := &cluster.Fetcher{DB: db, Counter: urltrack.HostExtractor{}, Period: time.Millisecond, Keep: 1}
		runBatches(t, f, 1)
		var kept []int
		for b, err := range f.Batches(t.Context(), time.Time{}) {
			if err != nil {
				t.Fatal(err)
			}
			kept = append(kept, b.Number)
		}
		if !slices.Equal(kept, []int{4, 5}) {
			t.Errorf("batches %v are kept", kept)
		}
	})
}

func TestOddSitesStopNoWorker(t *testing.T) {
	t.Parallel()
	var host string
	for range 200 { // at random, or PostgreSQL would compress it
		host += rand.Text() + "."
	}
	testdb.Each(t, func(t *testing.T, dsn string) {
		site := web.Serve(t, web.Pages{"*": web.HTML("jazz")})
		f := &cluster.Fetcher{
			DB: open(t, dsn), Client: &urltrack.Client{Transport: site.Transport(), Reach: urltrack.ReachAny}, Terms: []string{"jazz"},
			Sites: []string{"no\x00 site\xff", site.URL + "/\x00\xff", "http://" + host + "test"},
		}
		if r := runBatches(t, f, 1)[0].Results; r[0].Err == nil || r[1].Counts["jazz"] != 1 || r[2].Counts["jazz"] != 1 {
			t.Errorf("got %+v", r)
		}
	})
}

func TestBatchCutShortKeepsItsTerms(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	hang := web.Hang(stop)
	site := web.Serve(t, web.Pages{"/a": web.HTML("jazz"), "/b": web.InTurn(hang, web.HTML("jazz blues"))})
	f := &cluster.Fetcher{DB: open(t, testdb.File(t)), Sites: []string{site.URL + "/a", site.URL + "/b"}, Fetchers: 1}
	for _, bad := range [][]string{{" "}, {"re:("}} {
		if f.Terms = bad; f.Run(ctx, nil) == nil {
			t.Errorf("the terms %q were accepted", bad)
		}
	}
	f.Terms = []string{"jazz"}
	if err := f.Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.Sites, f.Terms = nil, []string{"blues"}
	b := runBatches(t, f, 1)[0]
	if got := fmt.Sprint(b.Number, b.Terms, b.Results[1].Counts, site.Targets()); got != "1 [jazz] map[jazz:1] [/a /b /b]" {
		t.Errorf("got %s", got)
	}
}

func TestCustomCounterKeepsConnectionsAndValidators(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"*": web.With("ETag", `"1"`, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == "" {
			web.HTML("jazz")(w, r)
		} else {
			w.WriteHeader(http.StatusNotModified)
		}
	})})
	f := &cluster.Fetcher{DB: open(t, testdb.File(t)), Sites: numbered(site.URL+"/", 100), Counter: oddCounter{},
		Period: time.Millisecond, Fetchers: 2}
	batches := runBatches(t, f, 2)
	if n := site.Connections.Load(); n > 4 {
		t.Errorf("two batches opened %d connections", n)
	}
	for _, b := range []urltrack.Batch{batches[1], runBatches(t, f, 1)[0]} { // the last is by another worker
		for _, r := range b.Results {
			if r.Status != http.StatusNotModified || r.Counts["\x00\u2028"] != 4 {
				t.Fatalf("batch %d has %+v", b.Number, r)
			}
		}
	}
}

// A mailbox is a notify.Sender.
type mailbox struct {
	mu   sync.Mutex
	down bool
	sent []string // a line for each message
}

func (m *mailbox) Send(_ context.Context, events []notify.Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down {
		return errors.New("down")
	}
	var line string
	for _, e := range events {
		line += fmt.Sprint(e.Batch, ":", e.Kind, " ")
	}
	m.sent = append(m.sent, line)
	return nil
}

func (m *mailbox) all() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.sent, "")
}

func TestNoticesAreSentOnceAndInOrder(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		gone := web.Status(http.StatusNotFound)
		site := web.Serve(t, web.Pages{"/": web.InTurn(web.HTML("$499"), web.HTML("$299"), gone, gone, gone, web.HTML("$299"))})
		db, box := open(t, dsn), &mailbox{down: true}
		var latest atomic.Int64
		work := func(workers int, until func() bool) {
			ctx, stop := context.WithCancel(t.Context())
			var running sync.WaitGroup
			for range workers {
				running.Go(func() {
					f := cluster.Fetcher{DB: db, Sites: []string{site.URL}, Terms: []string{`re:\$\d+`}, Period: 200 * time.Millisecond,
						Senders: map[string]notify.Sender{"box": box}, DownAfter: 3}
					if err := f.Run(ctx, func(_ context.Context, b urltrack.Batch) error {
						if latest.Store(int64(b.Number)); b.Number == 2 && workers == 1 {
							stop()
						}
						return nil
					}); !errors.Is(err, context.Canceled) {
						t.Error(err)
					}
				})
			}
			testdb.Await(t, "the batches", until)
			stop()
			running.Wait()
		}
		work(1, func() bool { return latest.Load() >= 2 })
		box.down = false
		work(3, func() bool { return latest.Load() >= 8 && strings.Contains(box.all(), "recovered") })
		if got := box.all(); got != "1:found 2:changed 5:down 6:recovered " {
			t.Errorf("sent %q", box.sent)
		}
	})
}

func TestTwoSelectorsShareARequest(t *testing.T) {
	t.Parallel()
	site := web.Serve(t, web.Pages{"*": web.HTML("<h1>jazz</h1><p>jazz jazz</p>")})
	f := &cluster.Fetcher{DB: open(t, testdb.File(t)), Sites: []string{site.URL + " | h1", site.URL + "/other", site.URL + " | p"},
		Terms: []string{"jazz"}, Period: time.Millisecond}
	r := runBatches(t, f, 2)[1].Results
	got := fmt.Sprint(r[0].Counts, r[1].Counts, r[2].Counts, r[2].Previous, len(site.Targets()))
	if got != "map[jazz:1] map[jazz:3] map[jazz:2] map[jazz:2] 4" {
		t.Errorf("got %s", got)
	}
}

func TestNoticeDoesNotWaitForASlowSite(t *testing.T) {
	t.Parallel()
	box := new(mailbox)
	site := web.Serve(t, web.Pages{"/quick": web.HTML("jazz"), "/slow": func(w http.ResponseWriter, r *http.Request) {
		testdb.Await(t, "the other site's notice", func() bool { return box.all() != "" })
		web.HTML("jazz")(w, r)
	}})
	f := &cluster.Fetcher{
		DB: open(t, testdb.File(t)), Sites: []string{site.URL + "/slow", site.URL + "/quick"}, Terms: []string{"jazz"},
		Senders: map[string]notify.Sender{"box": box},
	}
	if runBatches(t, f, 1); !slices.Equal(box.sent, []string{"1:found ", "1:found "}) {
		t.Errorf("sent %q before Run returned", box.sent)
	}
}

func TestTextIsWatchedAndStoredOnce(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		page := func(days, clock string) http.HandlerFunc {
			return web.HTML("<p>Terms of sale<p>" + days + " days<p>At " + clock)
		}
		site := web.Serve(t, web.Pages{"/": web.InTurn(page("30", "1:00"), page("30", "1:01"), page("7", "1:02")),
			"/bad": web.HTML("Oops")})
		f := &cluster.Fetcher{
			DB: open(t, dsn), Sites: []string{site.URL + "/bad", site.URL}, Period: time.Millisecond, Fetchers: 1,
			Diff: true, Ignore: []*regexp.Regexp{regexp.MustCompile(`\d:\d\d`)}, Require: []string{"terms"},
		}
		batches := runBatches(t, f, 3)
		if got := fmt.Sprint(batches[1].Results[1].Diff, batches[2].Results[1].Diff); got != "[] [{30 days 7 days}]" {
			t.Errorf("got the edits %s", got)
		}
		if bad := batches[2].Results[0]; !errors.Is(bad.Err, urltrack.ErrPhraseMissing) || site.Targets()[2] != "/" {
			t.Errorf("got the error %v, and the requests %q", bad.Err, site.Targets())
		}
		for b, err := range f.Batches(t.Context(), time.Time{}) {
			if text, _ := json.Marshal(b); err != nil || b.Number < 3 && strings.Contains(string(text), "Terms of sale") {
				t.Errorf("batch %d still holds the text; error: %v", b.Number, err)
			}
		}
	})
}

// picky is a Sender that refuses any message about the site /bad.
type picky struct{ taken atomic.Int64 }

func (p *picky) Send(_ context.Context, events []notify.Event) error {
	if slices.ContainsFunc(events, func(e notify.Event) bool { return strings.HasSuffix(e.URL, "/bad") }) {
		return &urltrack.StatusError{Status: http.StatusBadRequest}
	}
	p.taken.Add(int64(len(events)))
	return nil
}

func TestARefusedNoticeBlocksNoOther(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, dsn string) {
		site, sender := web.Serve(t, web.Pages{"*": web.HTML("jazz")}), new(picky)
		runBatches(t, &cluster.Fetcher{
			DB: open(t, dsn), Sites: append([]string{site.URL + "/bad"}, numbered(site.URL+"/", 20)...), Terms: []string{"jazz"},
			Senders: map[string]notify.Sender{"": sender},
		}, 1)
		if n := sender.taken.Load(); n != 20 {
			t.Errorf("%d events were taken", n)
		}
	})
}
