// Package batchdb keeps a schedule's batches and their results in the database.
package batchdb

import (
	"context"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A Job is the arguments of a River job: to fetch one site for one batch.
type Job struct {
	Batch int    `json:"batch"`
	Place int    `json:"place"` // in the list of sites
	Site  string `json:"site"`  // without a password
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "urltrack_site" }

// An Outcome is what came of a job.
type Outcome struct {
	Job
	Result urltrack.Result
}

// Terms are what all workers count in one batch.
type Terms struct {
	List          []string `json:"list,omitempty"`
	ByCounter     bool     `json:"byCounter,omitempty"` // each worker's own counts, and List only describes it
	CaseSensitive bool     `json:"caseSensitive,omitempty"`
	WholeWord     bool     `json:"wholeWord,omitempty"`
	RawHTML       bool     `json:"rawHTML,omitempty"`
}

// A Schedule is a handle on a stored one. It is safe for concurrent use.
type Schedule struct {
	DB   *store.DB
	Name string
}

// A State tells of a schedule's latest batch, whose number is 0 if there is none.
type State struct {
	Number, Sites, Done int
	Due, Finished, Now  time.Time // on the database's clock
}

// Queue returns the name of the schedule's queue.
func (s Schedule) Queue() string { return "urltrack_fetch_" + store.Key(s.Name) }

// State reads the state.
func (s Schedule) State(ctx context.Context) (state State, err error) {
	err = s.DB.Read(ctx, func(tx *store.Tx) {
		var due, finished, now int64
		tx.Query(`SELECT number, sites, done, due, finished, now_ms() FROM urltrack_batches WHERE schedule = $1 ORDER BY number DESC LIMIT 1`,
			s.Name).Row(&state.Number, &state.Sites, &state.Done, &due, &finished, &now)
		state.Due, state.Finished, state.Now = store.Time(due), store.Time(finished), store.Time(now)
	})
	return state, err
}

// Begin creates a batch with a job for each site, unless another worker has.
// If due is zero, the batch is due now. It removes all but the last keep before it.
func (s Schedule) Begin(ctx context.Context, number int, due time.Time, sites []string, terms Terms, keep int) error {
	jobs := make([]Job, len(sites))
	for i, site := range sites {
		jobs[i] = Job{number, i, site}
	}
	return s.DB.Write(ctx, func(tx *store.Tx) {
		var now int64
		var latest int
		tx.Query(`SELECT now_ms(), coalesce(max(number), 0) FROM urltrack_batches WHERE schedule = $1`, s.Name).Row(&now, &latest)
		if latest >= number { // after a long outage, the batch may have come and gone
			return
		}
		dueAt, finished := due.UnixMilli(), int64(0)
		if due.IsZero() {
			dueAt = now
		}
		if len(sites) == 0 {
			finished = now
		}
		if tx.Query(`INSERT INTO urltrack_batches (schedule, number, terms, sites, due, started, finished) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT DO NOTHING RETURNING 1`, s.Name, number, store.JSON(&terms), len(sites), dueAt, now, finished).Row(new(int)) {
			store.Enqueue(tx, s.Queue(), jobs)
			tx.Exec(`DELETE FROM urltrack_batches WHERE schedule = $1 AND number < $2`, s.Name, number-keep)
			tx.Exec(`DELETE FROM urltrack_results WHERE schedule = $1 AND batch < $2`, s.Name, number-keep)
		}
	})
}

// Terms returns the terms of a batch, or none if it has been removed.
func (s Schedule) Terms(ctx context.Context, number int) (terms Terms, err error) {
	err = s.DB.Read(ctx, func(tx *store.Tx) {
		tx.Query(`SELECT terms FROM urltrack_batches WHERE schedule = $1 AND number = $2`, s.Name, number).Row(store.JSON(&terms))
	})
	return terms, err
}

// Last returns the site's latest result before a job's, and the number of its
// batch, which is 0 if there is none.
func (s Schedule) Last(ctx context.Context, job Job) (number int, result urltrack.Result, err error) {
	err = s.DB.Read(ctx, func(tx *store.Tx) {
		tx.Query(`SELECT batch, result FROM urltrack_results WHERE site = $1 AND batch < $2 ORDER BY batch DESC LIMIT 1`,
			store.Key(s.Name, job.Site), job.Batch).Row(&number, store.JSON(&result))
	})
	return number, result, err
}

// Save stores the outcomes of jobs. They are of one batch, since no job outlasts its own.
func (s Schedule) Save(tx *store.Tx, outcomes []Outcome) {
	for _, o := range outcomes {
		tx.Exec(`INSERT INTO urltrack_results VALUES ($1, $2, $3, $4, $5)`, s.Name, o.Batch, o.Place, store.Key(s.Name, o.Site), store.JSON(&o.Result))
	}
	tx.Exec(`UPDATE urltrack_batches SET done = done + $3, finished = CASE WHEN done + $3 < sites THEN 0 ELSE now_ms() END
		WHERE schedule = $1 AND number = $2`, s.Name, outcomes[0].Batch, len(outcomes))
}

// Next returns the first finished batch that has a number above after, and
// started later than since. Its number is 0 if there is none.
func (s Schedule) Next(ctx context.Context, after int, since time.Time) (b urltrack.Batch, err error) {
	var sites int
	err = s.DB.Read(ctx, func(tx *store.Tx) {
		var terms Terms
		var started int64
		b, sites = urltrack.Batch{}, 0
		tx.Query(`SELECT number, terms, sites, started FROM urltrack_batches
			WHERE schedule = $1 AND number > $2 AND started > $3 AND finished > 0 ORDER BY number LIMIT 1`,
			s.Name, after, since.UnixMilli()).Row(&b.Number, store.JSON(&terms), &sites, &started)
		results := tx.Query(`SELECT result FROM urltrack_results WHERE schedule = $1 AND batch = $2 ORDER BY place`, s.Name, b.Number)
		b.Start, b.Terms = store.Time(started), terms.List
		b.Results = append([]urltrack.Result{}, store.JSONColumn[urltrack.Result](results)...) // [] in JSON, not null
	})
	if err == nil && len(b.Results) != sites { // it was removed meanwhile
		return s.Next(ctx, b.Number, since)
	}
	return b, err
}
