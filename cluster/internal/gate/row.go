package gate

import (
	"math"
	"time"
)

// A row is a host's state in the table. Its times are milliseconds on the database's clock.
type row struct {
	LastStart   int64            `json:"lastStart,omitempty"`
	PausedUntil int64            `json:"pausedUntil,omitempty"`
	Shares      map[string]share `json:"shares"` // by worker
	Paces       map[string]pace  `json:"paces"`  // by worker
}

// A pace is the gap that one worker's Client has asked for.
type pace struct {
	Gap   time.Duration `json:"gap"`
	Until int64         `json:"until"`
}

// A share is the slots that one worker holds, and how many it could use.
type share struct {
	Held   int `json:"held"`
	Wanted int `json:"wanted"`
}

// A demand is what one worker has for a host.
type demand struct {
	limit  int
	active int           // requests under way
	peak   int           // the most that were lately waiting or under way
	waits  bool          // a request is waiting
	gap    time.Duration // that the first in line must keep
}

// A grant is what a worker may do.
type grant struct {
	share
	slots  int           // how many requests without a gap may be under way, however often they start
	one    bool          // the first in line may start, as its gap has passed
	wait   time.Duration // until the row is worth another look
	paused time.Duration // how much of a pause is left
}

// grant decides what a worker may do, given a row that has only the others' shares.
func (r *row) grant(d demand, now int64) grant {
	g := grant{wait: syncEvery, paused: time.Duration(r.PausedUntil-now) * time.Millisecond}
	d.gap = max(d.gap, r.gap())
	opens := r.PausedUntil
	if d.gap > 0 {
		opens = max(opens, r.LastStart+roundUp(d.gap))
	}
	if g.share = (share{d.active, d.active}); d.waits {
		g.Wanted++
	}
	switch {
	case now < opens:
		g.wait = min(time.Duration(opens-now)*time.Millisecond, time.Second)
	case d.gap == 0:
		g.Wanted = min(d.peak, d.limit)
		g.slots = min(g.Wanted, r.free(d.limit))
		g.Held = max(g.slots, d.active)
	case d.waits:
		if g.one = d.active < r.free(d.limit); g.one {
			g.Held, r.LastStart = g.Wanted, now
		}
	}
	return g
}

// gap returns the gap for all requests that the paces amount to. Each Client has
// measured only its own part of the host's rate, so the rates add up, and a worker
// without a pace is taken to have an average part.
func (r *row) gap() time.Duration {
	if len(r.Paces) == 0 {
		return 0
	}
	var rate float64
	for _, p := range r.Paces {
		rate += 1 / float64(p.Gap)
	}
	workers := max(len(r.Paces), len(r.Shares)+1)
	return time.Duration(math.Round(float64(len(r.Paces)) / float64(workers) / rate))
}

// free returns how many slots are left once each other worker has what it
// holds, or what it wants up to an equal part.
func (r *row) free(limit int) int {
	free, part := limit, limit/(len(r.Shares)+1)
	for _, other := range r.Shares {
		free -= max(other.Held, min(other.Wanted, part))
	}
	return max(free, 0)
}

// followClock moves the row's times back with the clock, if that is behind the row's last write.
func (r *row) followClock(written, now int64) {
	if back := written - now; back > 0 {
		r.LastStart, r.PausedUntil = r.LastStart-back, r.PausedUntil-back
		for worker, p := range r.Paces {
			r.Paces[worker] = pace{p.Gap, p.Until - back}
		}
	}
}

// roundUp returns d in milliseconds, with room for the clock's own rounding.
func roundUp(d time.Duration) int64 { return d.Milliseconds() + 2 }
