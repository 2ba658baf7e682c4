package gate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A row is a host's state in the table. Its times are the database's.
type row struct {
	LastStart   int64            `json:"lastStart,omitempty"`
	PausedUntil int64            `json:"pausedUntil,omitempty"`
	Shares      map[string]share `json:"shares,omitempty"` // by worker
}

// A share is the slots that one worker holds, and how many it could use.
type share struct {
	Held   int `json:"held"`
	Wanted int `json:"wanted"`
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

// A grant is what a sync gives a host, once it is committed.
type grant struct {
	allowed int
	paced   *request // whose gap has passed
	wait    time.Duration
	share   share
	told    int
}

// sync exchanges news of some hosts with the table, in one transaction.
func (g *Gate) sync(ctx context.Context, hosts map[string]*host) error {
	names, grants := slices.Sorted(maps.Keys(hosts)), map[*host]grant{} // locking in order avoids deadlock
	err := g.db.Write(ctx, func(tx *store.Tx) {
		var name string
		var r row
		var now int64
		rows := map[string]row{}
		for range tx.Query(`INSERT INTO urltrack_hosts SELECT value, '{}', 0 FROM json_array_elements_text($1) WHERE true
			ON CONFLICT (host) DO UPDATE SET used = urltrack_hosts.used RETURNING host, state, now_ms()`,
			store.JSON(&names)).Rows(&name, store.JSON(&r), &now) {
			rows[name] = r
		}
		living := store.Column[string](tx.Query(`SELECT id FROM urltrack_workers`))

		states := map[string]json.RawMessage{}
		for name, r := range rows {
			grants[hosts[name]] = g.settle(hosts[name], &r, now, living)
			states[name], _ = json.Marshal(r) // numbers cannot fail
		}
		tx.Exec(`INSERT INTO urltrack_hosts SELECT key, value, now_ms() FROM json_each_text($1) WHERE true
			ON CONFLICT (host) DO UPDATE SET state = excluded.state, used = excluded.used`, store.JSON(&states))
	})
	if err != nil {
		return err
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	for h, grant := range grants {
		h.allowed, h.share, h.told = grant.allowed, grant.share, grant.told
		h.trustUntil, h.syncAt = time.Now().Add(trustFor), time.Now().Add(grant.wait)
		if h.hasRoom() && h.waiting[0] == grant.paced {
			h.startNext()
			h.syncAt = time.Time{} // the next gap counts from now, not from before the commit
		}
		if h.admit(); h.events != h.told && time.Now().Before(h.pausedUntil) {
			h.syncAt = time.Time{} // the pause came too late for this transaction
		}
	}
	return nil
}

// settle brings a host's row up to date, and decides what this worker may do.
// Slots are given up at once, since others may have them as soon as this commits.
func (g *Gate) settle(h *host, r *row, now int64, living []string) grant {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(r.Shares, func(worker string, _ share) bool { return worker == g.worker || !slices.Contains(living, worker) })
	if h.events != h.told {
		r.LastStart = now
	}
	if pause := time.Until(h.pausedUntil); pause > 0 {
		r.PausedUntil = max(r.PausedUntil, now+roundUp(pause))
	}

	grant := grant{wait: syncEvery, told: h.events}
	wanted, opens := min(h.peak, h.limit), r.PausedUntil
	paced := len(h.waiting) > 0 && h.waiting[0].gap > 0
	if paced {
		wanted, opens = min(h.active+1, h.limit), max(opens, r.LastStart+roundUp(h.waiting[0].gap))
	}
	if opens > now {
		wanted, grant.wait = h.active, min(time.Duration(opens-now)*time.Millisecond, time.Second)
	} else if slices.Contains(living, g.worker) { // or else others disregard our share
		grant.allowed = min(wanted, r.free(h.limit))
	}
	if paced && h.active < grant.allowed {
		grant.paced, r.LastStart = h.waiting[0], now
	}

	h.allowed, h.peak = min(h.allowed, grant.allowed), h.users()
	if grant.share = (share{max(grant.allowed, h.active), wanted}); grant.share != (share{}) {
		if r.Shares == nil {
			r.Shares = map[string]share{}
		}
		r.Shares[g.worker] = grant.share
	}
	return grant
}

// roundUp returns d in milliseconds, with room for the clock's own rounding.
func roundUp(d time.Duration) int64 { return d.Milliseconds() + 2 }

// Sweep removes the hosts whose gaps and pauses have long run out.
func Sweep(tx *store.Tx) {
	tx.Exec(`DELETE FROM urltrack_hosts WHERE used < now_ms() - $1`, (7 * 24 * time.Hour).Milliseconds())
}
