package web_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/time/rate"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// limitedSite has a start page that links n others, and refuses the requests that allow does.
func limitedSite(t *testing.T, n, status int, latency time.Duration, allow func(path string) bool) (client *urltrack.Client, url string, refused *atomic.Int64) {
	links, refused := make([]string, n), new(atomic.Int64)
	for i := range links {
		links[i] = fmt.Sprint("/", i)
	}
	site, pipes := web.InMemory(t, web.Pages{"*": web.After(latency, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !allow(r.URL.Path):
			refused.Add(1)
			w.WriteHeader(status)
		case r.URL.Path == "/":
			web.Links(links...)(w, r)
		default:
			web.HTML("page")(w, r)
		}
	})})
	return &urltrack.Client{Transport: pipes}, site.URL, refused
}

// crawlFailures crawls a site, and returns how many of its pages are sound and how many failed.
func crawlFailures(t *testing.T, client *urltrack.Client, url string) (sound, failed int) {
	root, err := (&urltrack.Crawler{Client: client, IgnoreRobots: true}).Crawl(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range root.Nodes {
		if page.Error == "" {
			sound++
		} else {
			failed++
		}
	}
	return sound, failed
}

func TestClientAdaptsToARateLimit(t *testing.T) {
	const pages = 400
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for _, c := range []struct {
			perSecond float64
			burst     int
			latency   time.Duration
		}{
			{10, 21, time.Millisecond}, {10, 21, 150 * time.Millisecond}, {10, 1, time.Millisecond},
			{1, 5, 30 * time.Millisecond}, {0.2, 10, 30 * time.Millisecond}, {100, 50, 10 * time.Millisecond},
		} {
			t.Run(fmt.Sprint(status, c), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					bucket, start := rate.NewLimiter(rate.Limit(c.perSecond), c.burst), time.Now()
					client, url, refused := limitedSite(t, pages, status, c.latency, func(string) bool { return bucket.Allow() })
					sound, _ := crawlFailures(t, client, url)
					slowdown := time.Since(start).Seconds() / (float64(pages+1-c.burst) / c.perSecond)
					share := float64(refused.Load()) / float64(pages+refused.Load())
					t.Logf("%.2f times the least time, %.0f%% refused", slowdown, 100*share)
					if sound != pages || slowdown > 1.5 || share > 0.15 {
						t.Errorf("%d sound pages", sound)
					}
				})
			})
		}
	}
}

var runs = flag.Int("runs", 2, "how often to simulate each fixed window")

func TestClientWaitsOutAFixedWindow(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for _, window := range []time.Duration{time.Second, 3 * time.Second, time.Minute} {
			for range *runs {
				synctest.Test(t, func(t *testing.T) {
					var used [1000]atomic.Int64
					start := time.Now()
					client, url, _ := limitedSite(t, 350, status, time.Millisecond, func(string) bool { return used[time.Since(start)/window].Add(1) <= 100 })
					if sound, _ := crawlFailures(t, client, url); sound != 350 || time.Since(start) > 4*window+30*time.Second {
						t.Errorf("%d, every %v: %d sound pages in %v", status, window, sound, time.Since(start))
					}
				})
			}
		}
	}
}

func TestClientStaysBelowTheRateThatEarnsABan(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for _, perSecond := range []int{4, 10, 30} {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				var lastSecond []time.Time
				var bannedUntil time.Time
				start, bans := time.Now(), 0
				client, url, _ := limitedSite(t, 200, status, time.Millisecond, func(string) bool {
					mu.Lock()
					defer mu.Unlock()
					now := time.Now()
					if now.Before(bannedUntil) {
						return false
					}
					lastSecond = slices.DeleteFunc(append(lastSecond, now), func(at time.Time) bool { return now.Sub(at) >= time.Second })
					if len(lastSecond) > perSecond {
						bannedUntil, bans = now.Add(30*time.Second), bans+1
					}
					return len(lastSecond) <= perSecond
				})
				sound, _ := crawlFailures(t, client, url)
				t.Log(status, perSecond, bans, time.Since(start))
				if least := 200 * time.Second / time.Duration(perSecond); sound != 200 || time.Since(start) > least+160*time.Second {
					t.Errorf("%d at %d a second: %d sound pages in %v, with %d bans", status, perSecond, sound, time.Since(start), bans)
				}
			})
		}
	}
}

func TestUnavailablePagesDoNotKeepAHostSlow(t *testing.T) {
	for name, isBroken := range map[string]func(page int) bool{
		"scattered": func(page int) bool { return page%50 == 7 },
		"first":     func(page int) bool { return page < 20 },
		"last":      func(page int) bool { return page >= 980 },
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			client, url, refused := limitedSite(t, 1000, http.StatusServiceUnavailable, time.Millisecond, func(path string) bool {
				var page int
				_, err := fmt.Sscanf(path, "/%d", &page)
				return err != nil || !isBroken(page)
			})
			sound, failed := crawlFailures(t, client, url)
			t.Log(name, time.Since(start))
			if sound != 980 || failed != 20 || refused.Load() != 60 || time.Since(start) > 15*time.Second {
				t.Errorf("%s: %d sound and %d failed, after %d refusals", name, sound, failed, refused.Load())
			}
		})
	}
}

// A listing that works, over pages that are all down, looks like a slow rate limit.
func TestRunsOfUnavailablePagesDoNotStallACrawl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		client, url, refused := limitedSite(t, 200, http.StatusServiceUnavailable, time.Millisecond, func(path string) bool {
			var page int
			_, err := fmt.Sscanf(path, "/%d", &page)
			return err != nil || page%20 == 0
		})
		sound, _ := crawlFailures(t, client, url)
		if each := time.Since(start) / time.Duration(refused.Load()); sound != 10 || refused.Load() != 3*190 || each > 600*time.Millisecond {
			t.Errorf("%d sound pages, after %d refusals of %v each", sound, refused.Load(), each)
		}
	})
}

func TestRandomRefusalsDoNotStallACrawl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		random, start := rand.New(rand.NewPCG(1, 2)), time.Now()
		client, url, _ := limitedSite(t, 1000, http.StatusServiceUnavailable, 10*time.Millisecond, func(path string) bool {
			mu.Lock()
			defer mu.Unlock()
			return path == "/" || random.IntN(10) > 0
		})
		sound, _ := crawlFailures(t, client, url)
		t.Log(time.Since(start))
		if sound < 998 || time.Since(start) > 2*time.Minute {
			t.Errorf("%d sound pages", sound)
		}
	})
}

// getAll gets n pages at once, and counts those that were rate limited.
func getAll(t *testing.T, client *urltrack.Client, url string, n int) (limited int64) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			if _, err := client.Get(t.Context(), fmt.Sprint(url, "/", i)); errors.Is(err, urltrack.ErrRateLimited) {
				atomic.AddInt64(&limited, 1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	return limited
}

func TestManyWaitingRequestsAdapt(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			bucket := rate.NewLimiter(10, 21)
			client, url, refused := limitedSite(t, 0, status, time.Millisecond, func(string) bool { return bucket.Allow() })
			if limited := getAll(t, client, url, 250); limited > 0 || refused.Load() > 44 {
				t.Errorf("%d: %d failed, after %d refusals", status, limited, refused.Load())
			}
		})
	}
}

func TestClientLeavesAHostThatRefusesEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Int64
		start := time.Now()
		client, url, refused := limitedSite(t, 0, http.StatusTooManyRequests, time.Millisecond, func(string) bool { return served.Add(1) <= 20 })
		if limited := getAll(t, client, url, 200); limited != 180 || refused.Load() > 40 || time.Since(start) > 2*time.Minute {
			t.Errorf("%d limited, after %d refusals in %v", limited, refused.Load(), time.Since(start))
		}
	})
}

func TestLongRetryAfterStopsAllRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, web.Pages{"*": web.InTurn(web.With("Retry-After", "120", web.Status(429)), web.HTML("ok"))})
		client, start := &urltrack.Client{Transport: pipes, PerHost: 1}, time.Now()
		if limited := getAll(t, client, site.URL, 300); limited != 300 || len(site.Requests()) != 1 || time.Since(start) != 0 {
			t.Errorf("%d limited, after %d requests in %v", limited, len(site.Requests()), time.Since(start))
		}
		time.Sleep(90 * time.Second)
		if _, err := client.Get(t.Context(), site.URL); err != nil || time.Since(start) != 120*time.Second {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

// A noting Limiter admits everything.
type noting []string

func (n *noting) Enter(_ context.Context, host string, limit int, gap time.Duration) (func(), error) {
	*n = append(*n, fmt.Sprint("enter ", host, " ", limit, gap))
	return func() { *n = append(*n, "leave") }, nil
}

func (n *noting) Pause(_ context.Context, _ string, d time.Duration) error {
	*n = append(*n, fmt.Sprint("pause ", d))
	return nil
}

func (n *noting) Pace(context.Context, string, time.Duration, time.Duration) error {
	*n = append(*n, "pace")
	return nil
}

func TestOwnLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, pipes := web.InMemory(t, web.Pages{"/": web.InTurn(web.With("Retry-After", "5", web.Status(429)), web.HTML("ok"))})
		var calls noting
		client := urltrack.Client{Transport: pipes, Limiter: &calls, PerHost: 3, Delay: time.Second}
		want := []string{"enter site.test 3 1s", "pace", "pause 5s", "leave", "enter site.test 3 1s", "pace", "leave"}
		if _, err := client.Get(t.Context(), "site.test"); err != nil || !slices.Equal(calls, want) {
			t.Errorf("%v, after %q", err, calls)
		}
	})
}

func encode(body, coding string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "zlib":
		w = zlib.NewWriter(&packed)
	case "raw":
		w, _ = flate.NewWriter(&packed, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriter(&packed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed)
	}
	_, _ = io.WriteString(w, body)
	w.Close()
	return packed.String()
}

func TestContentEncodings(t *testing.T) {
	for _, c := range []struct{ header, applied string }{
		{"deflate", "zlib"}, {"deflate", "raw"}, {"br", "br"}, {"ZSTD", "zstd"}, {"gzip, gzip", "gzip gzip"},
		{"br\ngzip", "br gzip"}, {"identity, x-gzip", "gzip"}, {"utf-8", ""},
	} {
		for _, size := range []int{0, 1000, 1001} {
			want := strings.Repeat("a", size)
			body := want
			for coding := range strings.FieldsSeq(c.applied) {
				if size > 0 {
					body = encode(body, coding)
				}
			}
			site, pipes := web.InMemory(t, web.Pages{"/": func(w http.ResponseWriter, r *http.Request) {
				w.Header()["Content-Encoding"] = strings.Split(c.header, "\n")
				web.HTML(body)(w, r)
			}})
			page, err := (&urltrack.Client{Transport: pipes, MaxBodyBytes: 1000}).Get(t.Context(), site.URL)
			if size > 1000 && !errors.Is(err, urltrack.ErrTooLarge) || size <= 1000 && (err != nil || string(page.Body) != want) {
				t.Errorf("%q, %d bytes: %v", c, size, err)
			}
		}
	}
}

func TestCookiesGoBackAsTheyCame(t *testing.T) {
	for _, cookie := range []string{`b={"ok":1}`, "c=en,GB", "e[x]=1", "g=köln", `q="a b"`, "p=100%25+1", "empty=", "nameless", "t=a=="} {
		site, pipes := web.InMemory(t, web.Pages{"/": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") != cookie {
				web.With("Set-Cookie", cookie+"; Path=/; HttpOnly", web.Redirect("/"))(w, r)
			}
		}})
		if _, err := (&urltrack.Client{Transport: pipes}).Get(t.Context(), site.URL); err != nil {
			t.Errorf("%s: %v", cookie, err)
		}
	}
}

func TestCloseIdleConnections(t *testing.T) {
	site := web.Serve(t, web.Pages{"/": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) }})
	var client urltrack.Client
	peer := func() string {
		page, err := client.Get(t.Context(), site.URL)
		if err != nil {
			t.Fatal(err)
		}
		return string(page.Body)
	}
	first, second := peer(), peer()
	client.CloseIdleConnections()
	if third := peer(); first != second || third == second {
		t.Errorf("requests came from %s, %s and %s", first, second, third)
	}
	client.CloseIdleConnections()
}
