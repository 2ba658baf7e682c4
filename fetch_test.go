package urltrack_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
)

// fakeSites answers each request with a body, and no network, so that time can be faked.
type fakeSites func(*http.Request) io.Reader

func (f fakeSites) RoundTrip(r *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"text/plain"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(f(r)), ContentLength: -1}, nil
}

func (f fakeSites) client() *urltrack.Client {
	return &urltrack.Client{Wrap: func(http.RoundTripper) http.RoundTripper { return f }}
}

func answeringAfter(latency time.Duration) fakeSites {
	return func(*http.Request) io.Reader {
		time.Sleep(latency)
		return strings.NewReader("sale")
	}
}

func numberedSites(n int) (sites []string) {
	for i := range n {
		sites = append(sites, fmt.Sprint("http://127.0.0.1/", i))
	}
	return sites
}

// runBatches runs f until it has handed over n batches.
func runBatches(t *testing.T, f *urltrack.PeriodicFetcher, n int) (batches []urltrack.Batch) {
	t.Helper()
	enough := errors.New("enough")
	err := f.Run(t.Context(), func(_ context.Context, b urltrack.Batch) error {
		if batches = append(batches, b); len(batches) == n {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatalf("Run returned %v", err)
	}
	return batches
}

func startsOf(batches []urltrack.Batch, since time.Time) string {
	var starts []time.Duration
	for _, b := range batches {
		starts = append(starts, b.Start.Sub(since))
	}
	return fmt.Sprint(starts)
}

func TestBatchesStartAtAFixedRate(t *testing.T) {
	for _, c := range []struct {
		period, latency time.Duration
		starts          string
		skips           int
	}{
		{time.Second, 400 * time.Millisecond, "[0s 1s 2s 3s]", 0},
		{time.Second, time.Second, "[0s 1s 2s 3s]", 0},
		{time.Second, 2500 * time.Millisecond, "[0s 3s 6s 9s]", 3},
		{0, 0, "[0s 3m0s 6m0s 9m0s]", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var logged strings.Builder
			f := saleFetcher(t, numberedSites(1)...)
			f.Client, f.Period, f.Logger = answeringAfter(c.latency).client(), c.period, slog.New(slog.NewTextHandler(&logged, nil))
			began := time.Now()
			if got := startsOf(runBatches(t, f, 4), began); got != c.starts {
				t.Errorf("latency %v: got the starts %s, want %s", c.latency, got, c.starts)
			}
			if got := logged.String(); strings.Count(got, "skipped=2\n") != c.skips || strings.Count(got, "\n") != c.skips {
				t.Errorf("latency %v: logged %q", c.latency, got)
			}
		})
	}
}

func TestRunWithoutSitesStartsWhenSomeAreAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t)
		f.Client, f.Period = answeringAfter(time.Second).client(), time.Minute
		for _, after := range []time.Duration{5 * time.Second, 5500 * time.Millisecond, 20 * time.Second} {
			time.AfterFunc(after, func() { f.AddSites("http://127.0.0.1/", "http://127.0.0.1/"+after.String()) })
		}
		began := time.Now()
		batches := runBatches(t, f, 3)
		if got := startsOf(batches, began); got != "[0s 5s 1m5s]" {
			t.Errorf("got the starts %s", got)
		}
		for i, want := range []int{0, 2, 4} {
			if got := len(batches[i].Results); got != want {
				t.Errorf("batch %d has %d results, want %d", i+1, got, want)
			}
		}
		if len(f.Sites) != 4 {
			t.Errorf("repeats pile up in %q", f.Sites)
		}
	})
}

// A drip sends a byte every 500 ms until its request ends.
type drip struct{ request *http.Request }

func (d drip) Read(p []byte) (int, error) {
	select {
	case <-time.After(500 * time.Millisecond):
		return copy(p, "x"), nil
	case <-d.request.Context().Done():
		return 0, d.request.Context().Err()
	}
}

func TestASlowSiteFailsAtTheDeadlineAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t, numberedSites(20)...)
		f.Client = fakeSites(func(r *http.Request) io.Reader {
			if r.URL.Path == "/0" {
				return drip{r}
			}
			return strings.NewReader("sale")
		}).client()
		b := fetchBatch(t, f)
		if slow := b.Results[0]; !errors.Is(slow.Err, context.DeadlineExceeded) || slow.Counts != nil ||
			slow.Time.Sub(b.Start) != 30*time.Second {
			t.Errorf("the slow site gave %+v", slow)
		}
		for _, r := range b.Results[1:] {
			if r.Counts["sale"] != 1 || !r.Time.Equal(b.Start) {
				t.Errorf("another site gave %+v", r)
			}
		}
	})
}

// synctest also fails this test if a goroutine is left behind.
func TestACancelledBatchLeavesNoTrace(t *testing.T) {
	for after := time.Duration(0); after < 5*time.Second; after += 350 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			f := saleFetcher(t, numberedSites(40)...)
			f.Client = answeringAfter(time.Second).client()
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			err := f.Run(ctx, func(context.Context, urltrack.Batch) error { return errors.New("handed a partial batch") })
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("after %v: Run returned %v", after, err)
			}
			if b := fetchBatch(t, f); b.Number != 1 || b.Results[0].Previous != nil {
				t.Errorf("after %v: the next batch is number %d, with %+v", after, b.Number, b.Results[0])
			}
		})
	}
}

// pageCounter makes a function a Counter.
type pageCounter func(*urltrack.Page) (urltrack.Counts, error)

func (c pageCounter) CountPage(p *urltrack.Page) (urltrack.Counts, error) { return c(p) }

func TestSlowParsersHoldBackTheFetchers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetched, counting atomic.Int64
		var progress []int
		release := make(chan struct{})
		f := &urltrack.PeriodicFetcher{
			Sites: numberedSites(100), Fetchers: 3, Parsers: 2,
			Client: fakeSites(func(*http.Request) io.Reader { fetched.Add(1); return http.NoBody }).client(),
			Counter: pageCounter(func(*urltrack.Page) (urltrack.Counts, error) {
				counting.Add(1)
				<-release
				return nil, nil
			}),
			OnProgress: func(done, total int) { progress = append(progress, total-done) },
		}
		go func() {
			synctest.Wait()
			if fetched.Load() != 3+2+2 || counting.Load() != 2 {
				t.Errorf("%d pages are held, and %d being counted", fetched.Load(), counting.Load())
			}
			close(release)
		}()
		if b := fetchBatch(t, f); b.Results[99].Counts == nil {
			t.Error("a good result has nil counts")
		}
		if len(progress) != 101 || progress[0] != 100 || progress[100] != 0 {
			t.Errorf("got the progress %v", progress)
		}
	})
}

func TestConcurrentFetchesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t, numberedSites(1)...)
		f.Client = answeringAfter(time.Second).client()
		began, batches := time.Now(), make([]urltrack.Batch, 3)
		var wg sync.WaitGroup
		for i := range batches {
			wg.Go(func() { batches[i], _ = f.Fetch(t.Context()) })
		}
		wg.Wait()
		slices.SortFunc(batches, func(a, b urltrack.Batch) int { return a.Number - b.Number })
		if got := startsOf(batches, began); got != "[0s 1s 2s]" {
			t.Errorf("got the starts %s", got)
		}
	})
}

func TestResultsComeAsTheyAreReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t)
		for i := range 400 { // the first half on one host
			f.Sites = append(f.Sites, fmt.Sprintf("http://127.0.0.%d/%d", max(i-198, 1), i))
		}
		f.Client = fakeSites(func(r *http.Request) io.Reader {
			if r.URL.Path == "/0" {
				return drip{r}
			}
			return answeringAfter(100 * time.Millisecond)(r)
		}).client()
		start, inTime := time.Now(), 0
		f.OnResult = func(batch int, r urltrack.Result) {
			if batch == 1 && time.Since(start) == 100*time.Millisecond {
				inTime++
			}
			if r.Err == nil && r.Elapsed != 100*time.Millisecond {
				t.Errorf("%s took %v", r.URL, r.Elapsed)
			}
		}
		if fetchBatch(t, f); inTime < 200+7 || inTime > 200+8 {
			t.Errorf("%d results came at once, want those of 200 hosts and as many of the other as its limit allows", inTime)
		}
	})
}

// A meteredBody adds what is read of it to a total.
type meteredBody struct {
	io.Reader
	total *atomic.Int64
}

func (m meteredBody) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.total.Add(int64(n))
	return n, err
}

func TestMemoryIsBoundedByBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		page, release := strings.Repeat("a", 3<<20), make(chan struct{})
		var read atomic.Int64
		f := &urltrack.PeriodicFetcher{
			Client: fakeSites(func(*http.Request) io.Reader { return meteredBody{strings.NewReader(page), &read} }).client(),
			Counter: pageCounter(func(p *urltrack.Page) (urltrack.Counts, error) {
				<-release
				return urltrack.Counts{"bytes": len(p.Body)}, nil
			}),
		}
		for i := range 60 {
			f.Sites = append(f.Sites, fmt.Sprint("http://127.0.0.", i+1))
		}
		time.AfterFunc(time.Minute, func() { // longer than the timeout, which waiting does not use up
			if held := read.Load() >> 20; held > 60 {
				t.Errorf("%d MiB are held", held)
			}
			close(release)
		})
		for _, r := range fetchBatch(t, f).Results {
			if r.Counts["bytes"] != len(page) {
				t.Errorf("got %+v", r)
			}
		}
	})
}

func saleFetcher(t *testing.T, sites ...string) *urltrack.PeriodicFetcher {
	counter, err := urltrack.NewTermCounter([]string{"sale"}, urltrack.TermOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return &urltrack.PeriodicFetcher{Sites: sites, Counter: counter}
}

func fetchBatch(t *testing.T, f *urltrack.PeriodicFetcher) urltrack.Batch {
	t.Helper()
	b, err := f.Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestEveryErrorOutlivesJSON(t *testing.T) {
	all := []error{
		urltrack.ErrInvalidURL, urltrack.ErrPrivateAddress, urltrack.ErrTooLarge, urltrack.ErrRateLimited, urltrack.ErrDisallowed,
		urltrack.ErrNotText, urltrack.ErrEmpty, urltrack.ErrNeedsScripts, urltrack.ErrNoCharset, urltrack.ErrUnreadable,
		urltrack.ErrDiverted, urltrack.ErrIncomplete, urltrack.ErrNoElement, urltrack.ErrPhraseMissing, context.DeadlineExceeded,
	}
	for _, want := range all {
		f := &urltrack.PeriodicFetcher{
			Sites: numberedSites(1), Client: answeringAfter(0).client(),
			Counter: pageCounter(func(*urltrack.Page) (urltrack.Counts, error) { return nil, fmt.Errorf("wrapped: %w", want) }),
		}
		data, err := json.Marshal(fetchBatch(t, f).Results[0])
		var r urltrack.Result
		if err := errors.Join(err, json.Unmarshal(data, &r)); err != nil {
			t.Fatal(err)
		}
		for _, other := range all {
			if is := errors.Is(r.Err, other); is != errors.Is(want, other) {
				t.Errorf("%s: matches %q: %v", data, other, is)
			}
		}
	}
}

func TestASiteThatWasGivenUpOnButIsOnlySlowRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		f := saleFetcher(t, numberedSites(1)...)
		f.Period, f.Client = 10*time.Second, fakeSites(func(r *http.Request) io.Reader {
			if requests.Add(1) == 1 {
				return drip{r}
			}
			time.Sleep(17 * time.Second)
			return strings.NewReader("sale")
		}).client()
		var took []time.Duration
		err := f.Run(t.Context(), func(_ context.Context, b urltrack.Batch) error {
			took = append(took, time.Since(b.Start))
			if err := b.Results[0].Err; !errors.Is(err, context.DeadlineExceeded) || b.Number == 9 {
				return cmp.Or(err, io.EOF)
			}
			return nil
		})
		if got := fmt.Sprint(took); !errors.Is(err, io.EOF) || got != "[30s 5s 5s 17s]" {
			t.Errorf("the batches took %s, and ended with %v", got, err)
		}
	})
}

func TestSitesThatFailedGoLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := saleFetcher(t, numberedSites(3)...)
		f.Fetchers, f.Client = 1, fakeSites(func(r *http.Request) io.Reader {
			if r.URL.Path != "/2" {
				return drip{r}
			}
			return strings.NewReader("sale")
		}).client()
		for _, want := range []time.Duration{time.Minute, 0} {
			if b := fetchBatch(t, f); b.Results[2].Time.Sub(b.Start) != want {
				t.Errorf("in batch %d, the healthy site waited %v", b.Number, b.Results[2].Time.Sub(b.Start))
			}
		}
	})
}
