// Package crawldb keeps the frontier and the pages of a crawl in the database.
//
// Workers save pages and queue their links side by side, with no lock on the
// crawl. Only the making of jobs takes turns, for thousands of pages at a time,
// and that is where the page cap is counted.
package crawldb

import (
	"context"
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/crawlstep"
)

// ErrGone is the error for a crawl that was removed, or never begun.
var ErrGone = errors.New("the database has no such crawl")

// unreached is the depth of a redirect's target until a link is known to lead there.
const unreached = math.MaxInt32

// A Crawl is a handle on a stored one, and a worker.Source.
type Crawl struct {
	DB      *store.DB
	Start   string // without a password
	Limits  crawlstep.Limits
	Check   bool
	PerHost int // how many links to another site are verified at a time

	// Identity returns a digest of the start URL and the settings, under some page cap.
	Identity func(maxPages int) string

	id     int64
	locked State // as Lock found it
	saver  saver
}

// A State is a crawl's row, with its progress.
type State struct {
	Root, Cookies       string
	Found, Queued, Done int // pages met, let in under the cap, and saved
	Deep                int // pages saved at the depth limit
	MaxPages            int
	Started, Finished   int64
}

// Queue returns the crawl's queue.
func (c *Crawl) Queue() worker.Queue {
	return worker.Queue("urltrack_crawl_" + strconv.FormatInt(c.id, 10))
}

// Begin finds the crawl, or takes over one that differs only in a lower page cap,
// or else creates it with a task for its start page.
func (c *Crawl) Begin(ctx context.Context) error {
	return c.DB.Write(ctx, func(tx *store.Tx) {
		if c.find(tx) || c.raiseCap(tx) {
			return
		}
		fresh := rand.Int64N(1 << 47) // never that of a removed crawl, whose workers may still be about
		tx.Query(`INSERT INTO urltrack_crawls (id, identity, start, queued, max_pages, started) VALUES ($1, $2, $3, 1, $4, now_ms())
			ON CONFLICT (identity) DO UPDATE SET start = excluded.start RETURNING id`,
			fresh, c.Identity(c.Limits.Pages), c.Start, c.Limits.Pages).Row(&c.id)
		if c.id == fresh {
			c.Queue().Add(tx, worker.Task{})
			c.count(tx, State{Found: 1})
		}
	})
}

// raiseCap takes over the largest such crawl that is unfinished or has reached its cap.
func (c *Crawl) raiseCap(tx *store.Tx) (found bool) {
	var id int64
	var identity string
	var maxPages int
	for range tx.Query(`SELECT id, identity, CASE WHEN max_pages > 0 THEN max_pages ELSE queued END FROM urltrack_crawls
		WHERE start = $1 AND (finished = 0 OR queued >= max_pages) ORDER BY queued`, c.Start).Rows(&id, &identity, &maxPages) {
		if maxPages <= c.Limits.Pages && identity == c.Identity(maxPages) {
			c.id, found = id, true
		}
	}
	return found && tx.Exec(`UPDATE urltrack_crawls SET identity = $2, max_pages = $3, finished = 0 WHERE id = $1`,
		c.id, c.Identity(c.Limits.Pages), c.Limits.Pages)
}

// Find finds the crawl, or fails with ErrGone.
func (c *Crawl) Find(ctx context.Context) error {
	return c.DB.Do(ctx, func(tx *store.Tx) {
		if !c.find(tx) {
			tx.Fail(ErrGone)
		}
	})
}

func (c *Crawl) find(tx *store.Tx) bool {
	return tx.Query(`SELECT id FROM urltrack_crawls WHERE identity = $1`, c.Identity(c.Limits.Pages)).Row(&c.id)
}

// State reads the state.
func (c *Crawl) State(ctx context.Context) (s State, err error) {
	err = c.DB.Do(ctx, func(tx *store.Tx) { s = c.state(tx) })
	return s, err
}

func (c *Crawl) state(tx *store.Tx) (s State) {
	if !tx.Query(`SELECT root, cookies, queued, max_pages, started, finished, sum(found), sum(done), sum(deep)
		FROM urltrack_crawls JOIN urltrack_progress ON crawl = id WHERE id = $1 GROUP BY id`,
		c.id).Row(&s.Root, store.Escaped(&s.Cookies), &s.Queued, &s.MaxPages, &s.Started, &s.Finished, &s.Found, &s.Done, &s.Deep) {
		tx.Fail(ErrGone)
	}
	s.MaxPages = max(s.MaxPages, c.Limits.Pages)
	return s
}

// lock locks the crawl's row, and returns the parts of the state that change under the lock.
func (c *Crawl) lock(tx *store.Tx) (s State) {
	if !tx.Query(`UPDATE urltrack_crawls SET queued = queued WHERE id = $1 RETURNING root, cookies, queued, max_pages`,
		c.id).Row(&s.Root, store.Escaped(&s.Cookies), &s.Queued, &s.MaxPages) {
		tx.Fail(ErrGone)
	}
	s.MaxPages = max(s.MaxPages, c.Limits.Pages)
	return s
}

// count adds to the crawl's progress.
func (c *Crawl) count(tx *store.Tx, more State) {
	tx.Exec(`INSERT INTO urltrack_progress AS p VALUES ($1, $2, $3, $4, $5) ON CONFLICT (crawl, shard)
		DO UPDATE SET found = p.found + $3, done = p.done + $4, deep = p.deep + $5`, c.id, rand.IntN(32), more.Found, more.Done, more.Deep)
}

// Records yields the records saved so far. It reads a few at a time, so as to hold up no one.
func (c *Crawl) Records(ctx context.Context) iter.Seq2[crawlstep.Record, error] {
	return func(yield func(crawlstep.Record, error) bool) {
		var records []crawlstep.Record
		var err error
		for last := ""; err == nil; last = records[len(records)-1].Key {
			err = c.DB.Do(ctx, func(tx *store.Tx) {
				records = store.JSONColumn[crawlstep.Record](tx.Query(
					`SELECT record FROM urltrack_pages WHERE crawl = $1 AND url > $2 ORDER BY url LIMIT 1000`, c.id, last))
			})
			if err != nil || len(records) == 0 {
				break
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
		}
		if err == nil {
			_, err = c.State(ctx) // was it removed meanwhile?
		}
		if err != nil {
			yield(crawlstep.Record{}, err)
		}
	}
}

// Remove deletes the crawl with its pages and tasks.
func (c *Crawl) Remove(ctx context.Context) error {
	return c.DB.Write(store.Bulk(ctx), func(tx *store.Tx) {
		tx.Exec(`DELETE FROM urltrack_crawls WHERE id = $1`, c.id)
		c.Queue().Drop(tx, c.DB)
		for _, table := range []string{"urls", "pages", "variants", "progress"} {
			tx.Exec(`DELETE FROM urltrack_`+table+` WHERE crawl = $1`, c.id)
		}
	})
}

// A reader looks records up within one transaction, each once.
type reader struct {
	crawl   *Crawl
	tx      *store.Tx
	records map[string]*crawlstep.Record // nil for a key that has none
}

func (c *Crawl) reader(tx *store.Tx) reader { return reader{c, tx, map[string]*crawlstep.Record{}} }

// load reads ahead, in one query.
func (r reader) load(keys ...string) {
	var unread []string
	for _, key := range keys {
		if _, read := r.records[key]; !read && key != "" {
			unread, r.records[key] = append(unread, key), nil
		}
	}
	if len(unread) == 0 {
		return
	}
	for _, record := range store.JSONColumn[*crawlstep.Record](r.tx.Query(`SELECT
		(SELECT record FROM urltrack_pages WHERE crawl = $1 AND url = value)
		FROM json_array_elements_text($2)`, r.crawl.id, store.JSON(&unread))) {
		if record != nil {
			r.records[record.Key] = record
		}
	}
}

func (r reader) redirect(key string) string {
	if r.load(key); r.records[key] == nil {
		return ""
	}
	return r.records[key].Redirect
}
