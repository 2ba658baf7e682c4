package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A proposal is a host's next row, and what this worker gets if that is written.
type proposal struct {
	State   string `json:"state"`
	Version int64  `json:"version"`

	grant grant
	first *request // in line, when it was made
	news  news
}

// sync reads some hosts' rows, and writes those that must change. It holds no lock
// meanwhile: a host whose row another worker wrote first stays due.
func (g *Gate) sync(ctx context.Context, hosts map[string]*host) error {
	return g.db.Do(ctx, func(tx *store.Tx) {
		var name, state string
		var version, written, now int64
		var living []string
		names, changed := slices.Collect(maps.Keys(hosts)), map[string]proposal{}
		asked := time.Now()
		for range tx.Query(`SELECT value, coalesce(state, '{}'), coalesce(version, 0), coalesce(used, 0), now_ms(),
			(SELECT json_agg(id) FROM urltrack_workers)
			FROM json_array_elements_text($1) LEFT JOIN urltrack_hosts ON host = value`,
			store.JSON(&names)).Rows(&name, &state, &version, &written, &now, store.JSON(&living)) {
			r := row{Shares: map[string]share{}, Paces: map[string]pace{}}
			tx.Fail(json.Unmarshal([]byte(state), &r))
			r.followClock(written, now)
			p := g.propose(hosts[name], r, asked, now, living)
			if p.Version = version + 1; p.State == state {
				g.accept(hosts[name], p)
			} else {
				changed[name] = p
			}
		}
		if len(changed) == 0 {
			return
		}
		// The keys come sorted, which avoids deadlock.
		for _, name := range store.Column[string](tx.Query(`INSERT INTO urltrack_hosts (host, state, version, used)
			SELECT key, value ->> 'state', CAST(value ->> 'version' AS BIGINT), now_ms() FROM json_each($1) WHERE true
			ON CONFLICT (host) DO UPDATE SET state = excluded.state, version = excluded.version, used = excluded.used
			WHERE urltrack_hosts.version = excluded.version - 1 RETURNING host`, store.JSON(&changed))) {
			g.accept(hosts[name], changed[name])
		}
	})
}

// propose enters a host's news in its row, and works out this worker's share.
func (g *Gate) propose(h *host, r row, asked time.Time, now int64, living []string) proposal {
	g.mu.Lock()
	defer g.mu.Unlock()
	h.tell(&r, g.worker, asked, now)
	maps.DeleteFunc(r.Paces, func(worker string, p pace) bool {
		return p.Gap <= 0 || p.Until <= now || !slices.Contains(living, worker)
	})
	maps.DeleteFunc(r.Shares, func(worker string, _ share) bool { return worker == g.worker || !slices.Contains(living, worker) })
	h.notePeak()
	p, d := proposal{news: h.news}, h.demand
	if len(h.waiting) > 0 {
		p.first, d.waits, d.gap = h.waiting[0], true, h.waiting[0].gap
	}
	if !slices.Contains(living, g.worker) { // so others disregard our share
		d.limit = 0
	}
	if p.grant = r.grant(d, now); p.grant.share != (share{}) {
		r.Shares[g.worker] = p.grant.share
	}
	if h.granted.slots > 0 && p.grant.slots == 0 { // requests may have started until now
		r.LastStart = now
	}
	// Slots are given up at once, since others may have them as soon as the row is written.
	h.allowed = min(h.allowed, p.grant.slots)
	state, _ := json.Marshal(r) // numbers cannot fail
	p.State = string(state)
	return p
}

// tell enters in a row what has happened here since the last sync. The database's
// clock read now at some time after asked, so a pause is reckoned from there, and is never short.
func (h *host) tell(r *row, worker string, asked time.Time, now int64) {
	if h.news.pacedStarts != h.told.pacedStarts {
		r.LastStart = now // the next gap counts from the start itself, not from its grant
	}
	if !h.news.pausedUntil.Equal(h.told.pausedUntil) {
		r.PausedUntil = max(r.PausedUntil, now+roundUp(h.news.pausedUntil.Sub(asked)))
	}
	if !h.news.pacedUntil.Equal(h.told.pacedUntil) {
		r.Paces[worker] = pace{h.news.pace, now + time.Until(h.news.pacedUntil).Milliseconds()}
	}
}

// accept acts on a proposal that the table agrees with.
func (g *Gate) accept(h *host, p proposal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h.granted, h.allowed, h.told = p.grant, p.grant.slots, p.news
	h.trustUntil, h.syncAt = time.Now().Add(trustFor), time.Now().Add(p.grant.wait)
	for p.grant.paused > maxPause && len(h.waiting) > 0 {
		h.answerNext(fmt.Errorf("%w: the host is left alone for another %v", urltrack.ErrRateLimited, p.grant.paused.Round(time.Second)))
	}
	stillFirst := len(h.waiting) > 0 && h.waiting[0] == p.first
	if p.grant.one && stillFirst && h.news.pausedUntil.Equal(h.told.pausedUntil) {
		h.answerNext(nil)
		h.news.pacedStarts++
	}
	if h.admit(); h.news != h.told {
		h.syncAt = time.Time{}
	}
}
