package gate

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/testdb"
)

func TestGrant(t *testing.T) {
	const now, ms = 10_000, time.Millisecond
	other := func(held, wanted int) map[string]share { return map[string]share{"other": {held, wanted}} }
	for name, c := range map[string]struct {
		row    row
		demand demand
		want   grant
	}{
		"alone, it has what it needs": {row{}, demand{peak: 3}, grant{share: share{3, 3}, slots: 3}},
		"but no more than the limit":  {row{}, demand{peak: 20}, grant{share: share{8, 8}, slots: 8}},
		"it takes no slot in use":     {row{Shares: other(8, 8)}, demand{peak: 20}, grant{share: share{0, 8}}},
		"it leaves an equal part":     {row{Shares: other(0, 8)}, demand{peak: 20}, grant{share: share{4, 8}, slots: 4}},
		"or less, if that will do":    {row{Shares: other(0, 1)}, demand{peak: 20}, grant{share: share{7, 8}, slots: 7}},
		"it holds those in use":       {row{Shares: other(0, 8)}, demand{active: 6, peak: 20}, grant{share: share{6, 8}, slots: 4}},
		"a pause":                     {row{PausedUntil: now + 300}, demand{active: 1, peak: 5}, grant{share: share{1, 2}, wait: 300 * ms}},
		"a long pause is looked at":   {row{PausedUntil: now + 9000}, demand{peak: 5}, grant{share: share{0, 1}, wait: time.Second}},
		"a gap that has not passed":   {row{LastStart: now - 40}, demand{peak: 5, gap: 100 * ms}, grant{share: share{0, 1}, wait: 62 * ms}},
		"a gap that has":              {row{LastStart: now - 102}, demand{active: 1, peak: 5, gap: 100 * ms}, grant{share: share{2, 2}, one: true}},
		"a gap needs a slot too":      {row{Shares: other(8, 8)}, demand{peak: 5, gap: 100 * ms}, grant{share: share{0, 1}}},
		"a pace is a gap":             {row{LastStart: now, Paces: map[string]pace{"a": {Gap: 50 * ms}}}, demand{peak: 5}, grant{share: share{0, 1}, wait: 52 * ms}},
		"paces add up as rates":       {row{LastStart: now, Paces: map[string]pace{"a": {Gap: 300 * ms}, "b": {Gap: 150 * ms}}}, demand{peak: 5}, grant{share: share{0, 1}, wait: 102 * ms}},
		"a worker without one has an equal part": {
			row{LastStart: now, Shares: other(0, 1), Paces: map[string]pace{"other": {Gap: 200 * ms}}}, demand{peak: 5}, grant{share: share{0, 1}, wait: 102 * ms},
		},
	} {
		if c.demand.limit, c.demand.waits = 8, true; c.want.wait == 0 {
			c.want.wait = syncEvery
		}
		got := c.row.grant(c.demand, now)
		if got.paused = 0; got != c.want || got.one && c.row.LastStart != now {
			t.Errorf("%s: got %+v and the row %+v, want %+v", name, got, c.row, c.want)
		}
	}
}

func TestRowFollowsAClockThatIsSetBack(t *testing.T) {
	r := row{LastStart: 9000, PausedUntil: 9500}
	if r.followClock(9000, 9100); r.PausedUntil != 9500 {
		t.Errorf("time that passed gave %+v", r)
	}
	if r.followClock(9000, 2000); r.LastStart != 2000 || r.PausedUntil != 2500 {
		t.Errorf("a clock set back gave %+v", r)
	}
}

// twoGates runs the gates of the workers a and b.
func twoGates(t *testing.T) (a, b *Gate) {
	pool, _, err := store.Connect(t.Context(), testdb.File(t))
	if err != nil {
		t.Fatal(err)
	}
	db, err := store.New(t.Context(), pool)
	if err == nil {
		_, err = pool.Exec(`INSERT INTO urltrack_workers VALUES ('a', 0), ('b', 0)`)
	}
	if err != nil {
		t.Fatal(err)
	}
	a, b = New(db, "a"), New(db, "b")
	var running sync.WaitGroup
	running.Go(func() { _ = a.Run(t.Context()) })
	running.Go(func() { _ = b.Run(t.Context()) })
	t.Cleanup(func() { running.Wait(); pool.Close() })
	return a, b
}

func enter(t *testing.T, g *Gate, host string) (leave func()) {
	t.Helper()
	leave, err := g.Enter(t.Context(), host, 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	return leave
}

func TestSlotPassesBetweenWorkers(t *testing.T) {
	a, b := twoGates(t)
	leave := enter(t, a, "host")
	briefly, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := b.Enter(briefly, "host", 1, 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a full host gave %v", err)
	}
	enter(t, b, "another host")()
	leave()
	enter(t, b, "host")
	_ = a.db.Do(t.Context(), func(tx *store.Tx) { tx.Exec(`DELETE FROM urltrack_workers WHERE id = 'b'`) })
	enter(t, a, "host")() // a dead worker holds nothing
}

// With one slot, the news is in the table before the other worker can have it.
func TestNewsReachesOtherWorkers(t *testing.T) {
	const d = 200 * time.Millisecond
	a, b := twoGates(t)
	for host, tell := range map[string]func(string) error{
		"paused": func(host string) error { return a.Pause(t.Context(), host, d) },
		"paced":  func(host string) error { return a.Pace(t.Context(), host, 2*d, time.Hour) },
	} {
		start, leave := time.Now(), enter(t, a, host)
		_ = tell(host)
		leave()
		if enter(t, b, host)(); time.Since(start) < d {
			t.Errorf("a host that was %s had a request after %v", host, time.Since(start))
		}
	}
	leave := enter(t, a, "lapsed")
	_ = a.Pace(t.Context(), "lapsed", time.Hour, d)
	leave()
	enter(t, b, "lapsed")()

	leave = enter(t, a, "closed")
	_ = a.Pause(t.Context(), "closed", time.Hour)
	leave()
	for _, g := range []*Gate{a, b} {
		if _, err := g.Enter(t.Context(), "closed", 1, 0); !errors.Is(err, urltrack.ErrRateLimited) {
			t.Errorf("an hour's pause gave %v", err)
		}
	}
}
