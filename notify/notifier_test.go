package notify_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/notify"
)

// An inbox is a Sender that notes each message as "kind path, kind path".
type inbox struct {
	answer func(context.Context) error // nil takes everything

	mu       sync.Mutex
	messages []string
	times    []time.Time
}

func (in *inbox) Send(ctx context.Context, events []notify.Event) error {
	if in.answer != nil {
		if err := in.answer(ctx); err != nil {
			return err
		}
	}
	var parts []string
	for _, e := range events {
		part := fmt.Sprint(e.Kind, " ", strings.TrimPrefix(e.URL, "https://site.test"))
		if e.Change != nil {
			part += fmt.Sprint(" ", e.Change.To)
		}
		parts = append(parts, part)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.messages, in.times = append(in.messages, strings.Join(parts, ", ")), append(in.times, time.Now())
	return nil
}

func (in *inbox) want(t *testing.T, messages ...string) {
	t.Helper()
	if !slices.Equal(in.messages, messages) {
		t.Errorf("got %q, want %q", in.messages, messages)
	}
}

func sales(n int) http.HandlerFunc { return web.HTML("<p>Shop " + strings.Repeat("sale ", n)) }

func fetcherOf(t *testing.T, pages web.Pages) *urltrack.PeriodicFetcher {
	_, pipes := web.InMemory(t, pages)
	counter, err := urltrack.NewTermCounter([]string{"sale"}, urltrack.TermOptions{})
	if err != nil {
		t.Fatal(err)
	}
	f := &urltrack.PeriodicFetcher{Client: &urltrack.Client{Transport: pipes}, Counter: counter, Period: time.Minute}
	for path := range pages {
		f.Sites = append(f.Sites, "site.test"+path)
	}
	return f
}

var errEnough = errors.New("enough")

// runUntil runs batches up to a number, and returns when that one started.
func runUntil(t *testing.T, n *notify.Notifier, f *urltrack.PeriodicFetcher, number int) (start time.Time) {
	t.Helper()
	err := n.Run(t.Context(), f, func(_ context.Context, b urltrack.Batch) error {
		if start = b.Start; b.Number == number {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		t.Fatal(err)
	}
	return start
}

func TestEventsOfASitesLife(t *testing.T) {
	gone := web.Status(http.StatusNotFound)
	for downAfter, want := range map[int][]string{
		0: {"found /", "down /", "recovered /, changed / 2"},
		1: {"found /", "down /", "recovered /", "down /", "recovered /, changed / 2"},
		4: {"found /", "changed / 2"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var in inbox
			f := fetcherOf(t, web.Pages{"/": web.InTurn(sales(1), gone, sales(1), gone, gone, gone, sales(2))})
			runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"": &in}, DownAfter: downAfter}, f, 8)
			in.want(t, want...)
		})
	}
}

func TestABatchGoesTogetherButDoesNotWaitForASlowSite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var in inbox
		f := fetcherOf(t, web.Pages{"/a": sales(1), "/b": web.After(time.Second, sales(1)), "/slow": web.After(20*time.Second, sales(1))})
		start := runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"": &in}}, f, 1)
		if in.want(t, "found /a, found /b", "found /slow"); in.times[0].Sub(start) > notify.MaxWait {
			t.Errorf("the first notice came after %v", in.times[0].Sub(start))
		}
	})
}

func TestSitesThatHangHoldUpNoNoticeAndSkipNoStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var in inbox
		hangs := web.After(time.Hour, sales(1))
		f := fetcherOf(t, web.Pages{"/a": hangs, "/b": hangs, "/well": web.InTurn(sales(1), sales(2), sales(3), sales(4))})
		slices.Sort(f.Sites)
		f.Fetchers, f.Period = 1, 10*time.Second
		fourth := runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"": &in}, DownAfter: 9}, f, 4)
		in.want(t, "found /well", "changed /well 2", "changed /well 3", "changed /well 4")
		for i, at := range in.times[1:] {
			if want := fourth.Add(time.Duration(i-2) * f.Period); !at.Equal(want) {
				t.Errorf("the notice of batch %d came %v late", i+2, at.Sub(want))
			}
		}
	})
}

func TestUnsentEventsOutliveTheProcessAndDelayNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "reports", "outbox.json")
		hanging := &inbox{answer: func(context.Context) error { time.Sleep(100 * time.Second); return errors.New("no answer") }}
		var well, back inbox
		f, first := fetcherOf(t, web.Pages{"/": web.InTurn(sales(1), sales(2), sales(3), sales(4))}), time.Now()
		third := runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"a": hanging, "b": &well}, File: file}, f, 3)
		if third.Sub(first) != 2*time.Minute {
			t.Errorf("the third batch began after %v", third.Sub(first))
		}
		runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"a": &back, "b": &well}, File: file}, f, 4)
		well.want(t, "found /", "changed / 2", "changed / 3", "changed / 4")
		if got := strings.Join(back.messages, ", "); got != strings.Join(well.messages, ", ") {
			t.Errorf("after the restart: %s", got)
		}
	})
}

func TestABatchThatIsFetchedAgainIsNotToldTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var in inbox
		n := &notify.Notifier{Senders: map[string]notify.Sender{"": &in}, File: filepath.Join(t.TempDir(), "outbox.json")}
		pages := web.Pages{"/a": sales(1), "/slow": web.After(20*time.Second, sales(1))}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := n.Run(ctx, fetcherOf(t, pages), nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		runUntil(t, n, fetcherOf(t, pages), 1)
		in.want(t, "found /a", "found /slow")
	})
}

func TestEventsAreSentThoughTheyCannotBeStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var in inbox
		file := filepath.Join(t.TempDir(), "outbox.json")
		f := fetcherOf(t, web.Pages{"/": sales(1)})
		f.Before = func(context.Context) error { return os.Mkdir(file, 0o777) }
		runUntil(t, &notify.Notifier{Senders: map[string]notify.Sender{"": &in}, File: file}, f, 1)
		in.want(t, "found /")
	})
}
