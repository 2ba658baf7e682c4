// Package batchdb keeps a schedule's batches, their results and their events in the database.
package batchdb

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/notify"
)

// A Site is an entry in a batch's list.
type Site struct {
	Name  string `json:"name"` // without a password
	Place int    `json:"place"`
}

// StoredName returns the name of a site or a schedule as it is stored. PostgreSQL takes neither NUL nor invalid UTF-8.
func StoredName(name string) string { return strings.ReplaceAll(string([]rune(name)), "\x00", "%00") }

// SitesOf returns those of a task: the sites that one request serves. The first
// is its Target and Place, and any others are in its Detail.
func SitesOf(t worker.Task) []Site {
	var others []Site
	_ = json.Unmarshal([]byte(t.Detail), &others) // "" is none
	return append([]Site{{t.Target, t.Place}}, others...)
}

// An Outcome is what came of a task.
type Outcome struct {
	Sites   []Site
	Results []urltrack.Result // for each of them
	State   State             // of their batch

	// Superseded has each site's result before this one, alone in its batch, if that may hold a text.
	Superseded []urltrack.Batch
}

// Settings are what all workers go by in one batch.
type Settings struct {
	Terms     []string `json:"list,omitempty"`
	ByCounter bool     `json:"byCounter,omitempty"` // each worker's own counts, and Terms only describe it
	urltrack.TermOptions
	Senders   []string `json:"senders,omitempty"` // by name
	DownAfter int      `json:"downAfter,omitempty"`

	// Left has, by URL, the sites that have just left the list. One with another selector may take over from them.
	Left map[string][]string `json:"left,omitempty"`

	Diff     bool             `json:"diff,omitempty"`
	Ignore   []*regexp.Regexp `json:"ignore,omitempty"`
	Require  []string         `json:"require,omitempty"`
	CertDays int              `json:"certDays,omitempty"`
}

// A Schedule is a handle on a stored one, and a worker.Source. It is safe for concurrent use.
type Schedule struct {
	DB   *store.DB
	Name string
}

// A State tells of a schedule's latest batch, whose number is 0 if there is none.
type State struct {
	Number, Sites, Done int
	Due, Finished, Now  time.Time // on the database's clock
	Settings            Settings
}

// UnderWay reports whether the batch has begun and not finished.
func (s State) UnderWay() bool { return s.Number > 0 && s.Finished.IsZero() }

// Queue returns the schedule's queue.
func (s Schedule) Queue() worker.Queue { return worker.Queue("urltrack_fetch_" + store.Key(s.Name)) }

// State reads the state. The batch's settings are not read again if known is of the same batch.
func (s Schedule) State(ctx context.Context, known State) (state State, err error) {
	err = s.DB.Do(ctx, func(tx *store.Tx) {
		var due, finished, now int64
		tx.Query(`SELECT number, sites, done, due, finished, now_ms(), CASE WHEN number <> $2 THEN terms END
			FROM urltrack_batches WHERE schedule = $1 ORDER BY number DESC LIMIT 1`,
			s.Name, known.Number).Row(&state.Number, &state.Sites, &state.Done, &due, &finished, &now, store.JSON(&state.Settings))
		state.Due, state.Finished, state.Now = store.Time(due), store.Time(finished), store.Time(now)
	})
	if state.Number == known.Number {
		state.Settings = known.Settings
	}
	return state, err
}

// Begin creates a batch with a task for the sites of each page, unless another worker has. It
// is due now, unless due is within a second of that. All but the last keep before it are removed.
func (s Schedule) Begin(ctx context.Context, number int, due time.Time, pages [][]Site, settings Settings, keep int) error {
	tasks, sites := make([]worker.Task, len(pages)), 0
	for i, page := range pages {
		others, _ := json.Marshal(page[1:]) // text and numbers cannot fail
		tasks[i], sites = worker.Task{Target: page[0].Name, Place: page[0].Place, Detail: string(others)}, sites+len(page)
	}
	return s.DB.Write(ctx, func(tx *store.Tx) {
		var now, lastStart, finished int64
		var latest int
		tx.Query(`SELECT now_ms(), coalesce(max(number), 0), coalesce(max(started), 0) FROM urltrack_batches WHERE schedule = $1`,
			s.Name).Row(&now, &latest, &lastStart)
		if latest >= number { // after a long outage, the batch may have come and gone
			return
		}
		dueAt, started := due.UnixMilli(), max(now, lastStart+1) // batches stay in order if the clock is set back
		if due.Sub(store.Time(now)).Abs() > time.Second {        // no worker was about, or the clock was set
			dueAt = now
		}
		if sites == 0 {
			finished = now
		}
		if tx.Exec(`INSERT INTO urltrack_batches (schedule, number, terms, sites, due, started, finished)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
			s.Name, number, store.JSON(&settings), sites, dueAt, started, finished) {
			for some := range slices.Chunk(tasks, 10_000) {
				s.Queue().Add(tx, some...)
			}
			tx.Exec(`DELETE FROM urltrack_batches WHERE schedule = $1 AND number < $2`, s.Name, number-keep)
			tx.Exec(`DELETE FROM urltrack_results WHERE schedule = $1 AND batch < $2`, s.Name, number-keep)
		}
	})
}

// Last returns, by name, the latest result of each of some sites that has one, alone in its batch.
func (s Schedule) Last(ctx context.Context, sites []string) (last map[string]urltrack.Batch, err error) {
	names := map[string]string{} // by key
	for _, site := range sites {
		names[store.Key(s.Name, site)] = site
	}
	err = s.DB.Do(ctx, func(tx *store.Tx) {
		var key string
		var number int
		var result urltrack.Result
		last = map[string]urltrack.Batch{}
		rows := tx.Query(`SELECT site, batch, result FROM json_each_text($1) JOIN urltrack_results
			ON site = key AND batch = (SELECT max(batch) FROM urltrack_results WHERE site = key)`, store.JSON(&names))
		for range rows.Rows(&key, &number, store.JSON(&result)) {
			last[names[key]] = urltrack.Batch{Number: number, Results: []urltrack.Result{result}}
		}
	})
	return last, err
}

// Lock implements worker.Source, which here needs none.
func (Schedule) Lock(*store.Tx) {}

// Admit implements worker.Source: every site is fetched in its turn.
func (Schedule) Admit(_ *store.Tx, tasks []worker.Task) []worker.Task { return tasks }

// Idle implements worker.Source: no task is held back.
func (Schedule) Idle(*store.Tx) bool { return false }

// Save implements worker.Source. The outcomes are of one batch, since no task outlasts its own.
func (s Schedule) Save(tx *store.Tx, outcomes []Outcome) (committed func()) {
	type row struct {
		Place  int    `json:"place"`
		Site   string `json:"site"`
		Result string `json:"result"` // as a string: PostgreSQL would read the escapes in JSON, and refuse a NUL
	}
	var rows []row
	var events []notify.Event
	batch := outcomes[0].State
	for _, o := range outcomes {
		for _, b := range o.Superseded {
			tx.Exec(`UPDATE urltrack_results SET result = $3 WHERE site = $1 AND batch = $2`,
				store.Key(s.Name, StoredName(b.Results[0].URL)), b.Number, store.JSON(new(b.Results[0].WithoutText())))
		}
		for i, result := range o.Results {
			text, err := json.Marshal(result)
			tx.Fail(err)
			rows = append(rows, row{o.Sites[i].Place, store.Key(s.Name, o.Sites[i].Name), string(text)})
			if len(batch.Settings.Senders) > 0 {
				events = append(events, notify.Events(batch.Number, result, batch.Settings.DownAfter)...)
			}
		}
	}
	tx.Exec(`INSERT INTO urltrack_results
		SELECT CAST($1 AS TEXT), CAST($2 AS BIGINT), CAST(value ->> 'place' AS BIGINT), value ->> 'site', value ->> 'result'
		FROM jsonb_array_elements($3)`, s.Name, batch.Number, store.JSON(&rows))
	for _, sender := range batch.Settings.Senders {
		s.Outbox(sender, "").add(tx, events)
	}
	tx.Exec(`UPDATE urltrack_batches SET done = done + $3, finished = CASE WHEN done + $3 < sites THEN 0 ELSE now_ms() END
		WHERE schedule = $1 AND number = $2`, s.Name, batch.Number, len(rows))
	return func() {}
}

// Next returns the first finished batch that has a number above after, and
// started later than since. Its number is 0 if there is none.
func (s Schedule) Next(ctx context.Context, after int, since time.Time) (b urltrack.Batch, err error) {
	var sites int
	err = s.DB.Do(ctx, func(tx *store.Tx) {
		var settings Settings
		var started int64
		b, sites = urltrack.Batch{}, 0
		tx.Query(`SELECT number, terms, sites, started FROM urltrack_batches
			WHERE schedule = $1 AND number > $2 AND started > $3 AND finished > 0 ORDER BY number LIMIT 1`,
			s.Name, after, since.UnixMilli()).Row(&b.Number, store.JSON(&settings), &sites, &started)
		results := tx.Query(`SELECT result FROM urltrack_results WHERE schedule = $1 AND batch = $2 ORDER BY place`, s.Name, b.Number)
		b.Start, b.Terms = store.Time(started), settings.Terms
		b.Results = append([]urltrack.Result{}, store.JSONColumn[urltrack.Result](results)...) // [] in JSON, not null
	})
	if err == nil && len(b.Results) != sites { // it was removed meanwhile
		return s.Next(ctx, b.Number, since)
	}
	return b, err
}
