package store_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func (r *sniffRig) incomplete() string {
	var notes []string
	_, err := urltrack.Query{Out: r.out, OnIncomplete: func(name string, partial bool, _ string) {
		notes = append(notes, name+map[bool]string{false: " missing;", true: " partial;"}[partial])
	}}.Totals(r.Context())
	r.ok(err)
	slices.Sort(notes)
	return strings.Join(notes, "")
}

// A runTimeline runs the sniffer once for each step, and tells in which step a time fell.
type runTimeline struct {
	*sniffRig
	starts []time.Time
}

func (l *runTimeline) step() {
	time.Sleep(20 * time.Millisecond) // some clocks are coarse
	l.starts = append(l.starts, time.Now())
	l.once()
}

// expect compares the history, as "name host count first-last flags", with want.
func (l *runTimeline) expect(want ...string) {
	l.Helper()
	stepOf := func(t time.Time) int {
		n, _ := slices.BinarySearchFunc(l.starts, t.Add(1), time.Time.Compare)
		return n
	}
	var got []string
	for _, s := range l.sightings() {
		got = append(got, fmt.Sprintf("%s %.1s %d %d-%d", s.Name, s.Host, s.Count, stepOf(s.First), stepOf(s.Last))+
			map[bool]string{true: " dropped"}[s.Dropped]+map[bool]string{true: " gone"}[s.Gone])
	}
	if !slices.Equal(got, want) {
		l.Errorf("after step %d:\n got %q\nwant %q", len(l.starts), got, want)
	}
}

func TestHistoryOutlastsEditsAndDeletions(t *testing.T) {
	l := &runTimeline{sniffRig: newSniffRig(t)}
	l.write("m", linkA)
	l.step()
	l.appendTo("m", linkB)
	l.step()
	l.expect("m a 1 1-1", "m b 1 2-2")
	l.appendTo("m", linkA)
	l.step()
	l.expect("m a 2 1-3", "m b 1 2-2")
	l.compress("m", "n.gz")
	l.step()
	l.expect("n.gz a 2 1-3", "n.gz b 1 2-2")
	l.remove("n.gz")
	l.write("n.gz", gzipOfText(linkB+"http://c.example/"))
	l.step()
	l.expect("n.gz a 2 1-3 dropped", "n.gz b 1 2-5", "n.gz c 1 5-5")
	l.write("n.gz", emptyXZ)
	if err := l.scan(urltrack.StoreOptions{}); !errors.Is(err, urltrack.ErrUnreadable) {
		t.Fatal(err)
	}
	l.remove("n.gz")
	l.step()
	l.expect("n.gz a 2 1-3 dropped gone", "n.gz b 1 2-5 gone", "n.gz c 1 5-5 gone") // what cannot be read erases nothing
}

func TestHistoryOfARotationDoesNotDependOnWhichFileIsCountedFirst(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"log", "log.1.gz"}, {"log.1.gz", "log"}} {
		t.Run(order[0], func(t *testing.T) {
			l := &runTimeline{sniffRig: newSniffRig(t)}
			l.write("log", linkA+linkB)
			l.step()
			l.compress("log", "log.1.gz")
			l.write("log", linkB+"http://c.example/")
			l.starts = append(l.starts, time.Now())
			for _, name := range order {
				store, err := urltrack.OpenStore(l.out, l.Dir, urltrack.StoreOptions{})
				l.ok(err)
				l.countFile(store, name)
				l.ok(store.Close())
			}
			l.expect("log b 1 2-2", "log c 1 2-2", "log.1.gz a 1 1-1", "log.1.gz b 1 1-1")
		})
	}
}

func TestStoreTellsOfHostsNeverSeenBefore(t *testing.T) {
	r := newSniffRig(t)
	for _, step := range []struct{ name, content, want string }{
		{"x", linkA, "[a.example]"}, {"x", linkB + "\n", "[b.example]"}, {"y", linkA + linkB + "http://c.example", "[c.example]"},
	} {
		r.write(step.name, step.content)
		var got string
		r.ok(r.scan(urltrack.StoreOptions{FindNew: true, OnSave: func(s urltrack.Saved) { got += fmt.Sprint(s.New) }}))
		if got != step.want {
			t.Errorf("%q: got %s", step.content, got)
		}
	}
}

func TestQueryTellsOfFilesThatCouldNotBeRead(t *testing.T) {
	r := newSniffRig(t)
	whole := gzipOfText(strings.Repeat(linkA, 100_000))
	r.write("none", emptyXZ)
	r.write("half", whole[:len(whole)/2])
	r.write("good", linkB)
	if err := r.scan(urltrack.StoreOptions{}); !errors.Is(err, urltrack.ErrUnreadable) || r.incomplete() != "half partial;none missing;" {
		t.Errorf("got %v and %q", err, r.incomplete())
	}
	r.write("half", whole)
	r.write("none", "")
	if r.once(); r.incomplete() != "" {
		t.Errorf("once mended: %q", r.incomplete())
	}
}

func TestSightingsCanBeLeftOrCancelled(t *testing.T) {
	r := newSniffRig(t)
	var links strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&links, "http://h%d.example/\n", i)
	}
	r.write("a", links.String())
	r.once()
	for _, err := range (urltrack.Query{Out: r.out}).Sightings(t.Context()) {
		r.ok(err)
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range (urltrack.Query{Out: r.out}).Sightings(ctx) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("ended with %v", last)
	}
}

// logFiller makes a file large.
var logFiller = strings.Repeat("a line with no link in it, of which a log has many\n", 30_000)

func TestWatchLargeLogIsCountedFromWhereItEnded(t *testing.T) {
	whileWatching(t, func(r *watchCase) {
		r.write(".log", logFiller+linkA+logFiller+"http://cut.example.co")
		r.rename(".log", "log")
		r.expect(urltrack.Counts{"a.example": 1, "cut.example.co": 1})
		r.appendTo("log", "m/\nFrom a@b.example Mon Jan  4 10:00:00 2027\n"+linkB)
		r.expect(urltrack.Counts{"a.example": 1, "b.example": 1, "cut.example.com": 1})
		r.rename("log", "log.1")
		r.compress("log.1", "log.1.gz")
		r.finally(urltrack.Counts{"a.example": 1, "b.example": 1, "cut.example.com": 1})
	})
}

func TestLargeFileEditedInTheMiddleAndAppendedTo(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(r *watchCase) {
		r.write("log", logFiller+linkA+logFiller)
		r.expect(onlyA)
		f, err := os.OpenFile(r.path("log"), os.O_WRONLY, 0)
		r.ok(err)
		_, middle := f.WriteAt([]byte(linkB), int64(len(logFiller)))
		_, end := f.WriteAt([]byte(linkB), int64(2*len(logFiller)+len(linkA)))
		r.ok(errors.Join(middle, end, f.Close()))
		r.finally(urltrack.Counts{"b.example": 2})
	})
}

func TestRestartChecksALogThatWasCountedOnlyByItsEnd(t *testing.T) {
	whileWatching(t, func(r *watchCase) {
		r.write("log", logFiller+linkA+logFiller)
		r.expect(onlyA)
		f, err := os.OpenFile(r.path("log"), os.O_WRONLY, 0)
		r.ok(err)
		_, err = f.WriteAt([]byte(linkB+logFiller+"http://c.example/\n"), int64(len(logFiller)))
		r.ok(errors.Join(err, f.Close()))
		r.await(func() bool { return r.total()["c.example"] == 1 })
		r.stop()
		if r.once(); !maps.Equal(r.total(), urltrack.Counts{"b.example": 1, "c.example": 1}) {
			t.Errorf("got %v", r.total())
		}
	})
}

func TestSaveQuotesTheURLsThatItAdded(t *testing.T) {
	skipIfShort(t)
	r := newSniffRig(t)
	const fillerLines = 12 * 30_000
	large := strings.Repeat(logFiller, 12) // which is searched in several parts
	for _, step := range []struct{ name, more, want string }{
		{"log", "http://a.example/1\n" + large + "http://a.example/2\n" + large + "http://a.example/3 http://a.example/4\n",
			fmt.Sprintf("/1 :1 /2 :%d /3 :%d /4 :%[2]d ", fillerLines+2, 2*fillerLines+3)},
		{"log", linkB + "http://a.example/5\n", fmt.Sprintf("/5 :%d ", 2*fillerLines+5)},
		{"zip", zipOf("one", linkB, "two", linkB+"http://a.example/6\n"), "/6 two:2 "},
	} {
		r.appendTo(step.name, step.more)
		got := ""
		r.ok(r.scan(urltrack.StoreOptions{OnSave: func(s urltrack.Saved) {
			for m, err := range s.Matches(t.Context(), r.extractor, []string{"a.example", "absent.example"}) {
				if got += fmt.Sprintf("%s %s:%d ", strings.TrimPrefix(m.URL, "http://a.example"), m.Member, m.Line); err != nil {
					t.Error(err)
				}
			}
		}}))
		if got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}
