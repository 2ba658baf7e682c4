// Package crawldb keeps the frontier and the pages of a crawl in the database.
//
// Every change to a crawl first locks its row. So no page can be saved at one
// depth while another transaction lowers it, and the page cap is exact.
package crawldb

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/internal/frontier"
	"github.com/urltrack/urltrack/internal/sitegraph"
)

// ErrGone is the error for a crawl that was removed, or never begun.
var ErrGone = errors.New("the database has no such crawl")

// unreached is the depth of a redirect's target until a link is known to lead there.
const unreached = math.MaxInt32

// A Job is the arguments of a River job: to request a URL, or the start if that is "".
type Job struct {
	URL  string   `json:"url"`
	Jar  string   `json:"jar,omitempty"`  // a digest of the crawl's cookies when it was queued, if it had any
	Loop []string `json:"loop,omitempty"` // redirects that led back to URL, and that it may request again
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "urltrack_page" }

// A Crawl is a handle on a stored one. It is safe for concurrent use.
type Crawl struct {
	DB       *store.DB
	Identity string
	Limits   frontier.Limits
	id       int64
}

// A State is a crawl's row.
type State struct {
	Root, Cookies     string
	Queued, Done      int
	Started, Finished int64
}

// Queue returns the name of the crawl's queue.
func (c *Crawl) Queue() string { return "urltrack_crawl_" + strconv.FormatInt(c.id, 10) }

// Begin finds the crawl, or creates it with a job for its start page.
func (c *Crawl) Begin(ctx context.Context, start string) error {
	return c.DB.Write(ctx, func(tx *store.Tx) {
		fresh := rand.Int64N(1 << 47) // never that of a removed crawl, whose workers may still be about
		tx.Query(`INSERT INTO urltrack_crawls (id, identity, start, queued, started) VALUES ($1, $2, $3, 1, now_ms())
			ON CONFLICT (identity) DO UPDATE SET start = excluded.start RETURNING id`, fresh, c.Identity, start).Row(&c.id)
		if c.id == fresh {
			store.Enqueue(tx, c.Queue(), []Job{{}})
		}
	})
}

// Find finds the crawl, or fails with ErrGone.
func (c *Crawl) Find(ctx context.Context) error {
	return c.DB.Read(ctx, func(tx *store.Tx) {
		if !tx.Query(`SELECT id FROM urltrack_crawls WHERE identity = $1`, c.Identity).Row(&c.id) {
			tx.Fail(ErrGone)
		}
	})
}

const stateColumns = "root, cookies, queued, done, started, finished"

func scanState(tx *store.Tx, q store.Query) (s State) {
	if !q.Row(&s.Root, &s.Cookies, &s.Queued, &s.Done, &s.Started, &s.Finished) {
		tx.Fail(ErrGone)
	}
	return s
}

// State reads the crawl's row.
func (c *Crawl) State(ctx context.Context) (s State, err error) {
	err = c.DB.Read(ctx, func(tx *store.Tx) {
		s = scanState(tx, tx.Query(`SELECT `+stateColumns+` FROM urltrack_crawls WHERE id = $1`, c.id))
	})
	return s, err
}

// lock is State for a transaction that changes the crawl.
func (c *Crawl) lock(tx *store.Tx) State {
	return scanState(tx, tx.Query(`UPDATE urltrack_crawls SET done = done WHERE id = $1 RETURNING `+stateColumns, c.id))
}

// Claim takes the target of a redirect for a job. It reports whether the URL was
// free, or taken by an earlier run of the same job.
func (c *Crawl) Claim(ctx context.Context, job int64, url string) (ours bool, err error) {
	err = c.DB.Write(ctx, func(tx *store.Tx) {
		c.lock(tx)
		// A job that another worker has completed would never answer for its claim.
		if tx.Query(`INSERT INTO urltrack_urls (crawl, url, depth)
			SELECT CAST($1 AS BIGINT), CAST($2 AS TEXT), CAST($3 AS INTEGER) FROM river_job WHERE id = $4
			ON CONFLICT DO NOTHING RETURNING 1`, c.id, url, unreached, job).Row(new(int)) {
			tx.Exec(`INSERT INTO urltrack_claims VALUES ($1, $2, $3)`, c.id, job, url)
		}
		ours = tx.Query(`SELECT 1 FROM urltrack_claims WHERE job = $1 AND url = $2`, job, url).Row(new(int))
	})
	return ours, err
}

// Graph reads the pages saved so far. It reads a few at a time, so as to hold up no one.
func (c *Crawl) Graph(ctx context.Context) (*sitegraph.Graph, error) {
	graph := sitegraph.New()
	for last := ""; ; {
		var records []sitegraph.Record
		err := c.DB.Read(ctx, func(tx *store.Tx) {
			records = store.JSONColumn[sitegraph.Record](tx.Query(
				`SELECT record FROM urltrack_pages WHERE crawl = $1 AND url > $2 ORDER BY url LIMIT 1000`, c.id, last))
		})
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			_, err := c.State(ctx) // was it removed meanwhile?
			return graph, err
		}
		for _, record := range records {
			graph.Add(record, math.MaxInt)
			last = record.URL
		}
	}
}

// Remove deletes the crawl with its pages and jobs.
func (c *Crawl) Remove(ctx context.Context) error {
	return c.DB.Write(ctx, func(tx *store.Tx) {
		// Jobs are locked before the crawl, as when they are saved; then come any queued meanwhile.
		tx.Exec(`DELETE FROM river_job WHERE state IN ('available', 'running') AND queue = $1`, c.Queue())
		tx.Exec(`DELETE FROM urltrack_crawls WHERE id = $1`, c.id)
		tx.Exec(`DELETE FROM river_job WHERE state IN ('available', 'running') AND queue = $1`, c.Queue())
		tx.Exec(`DELETE FROM river_queue WHERE name = $1`, c.Queue())
		for _, table := range []string{"urls", "pages", "claims", "variants", "deferred"} {
			tx.Exec(`DELETE FROM urltrack_`+table+` WHERE crawl = $1`, c.id)
		}
	})
}
