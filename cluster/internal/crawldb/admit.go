package crawldb

import (
	"math"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/crawlstep"
)

// The stages of a task. One that has none is ready to be fetched, and is the
// start if it has no Target either. Its Place is its depth, and its Detail
// the page that links it and, after a space, the URL to request if that is not its Target.
const (
	stageNew      = "new"      // a page that has yet to be let in under the cap
	stageDeferred = "deferred" // the same, but it has waited for the other pages
	stageLoop     = "loop"     // a saved redirect that may close a loop with those of other tasks
	stageRetry    = "retry"    // one that does, and is to be fetched again
	StageSpread   = "spread"   // a saved page whose links are to be queued, with no request
	stageAgain    = "again"    // one that was unavailable, and has a second turn
	stageJoining  = "joining"  // a link to another site, which has yet to join its lane
	stageInLane   = "lane"     // one that has
)

// What a task may be held back for.
const (
	holdForRoom  worker.Hold = "room"  // the cap is reached
	holdForTurn  worker.Hold = "turn"  // other pages go first; its Priority is its turn in its family
	holdForCheck worker.Hold = "check" // a link on the site is verified after the last page, as it may be one
	holdForAgain worker.Hold = "again" // a second turn comes after all the first
)

// newTask returns the task for a job.
func newTask(job crawlstep.Job, stage string) worker.Task {
	return worker.Task{Stage: stage, Target: job.Key, Detail: strings.TrimSuffix(job.From+" "+job.URL, " "), Place: job.Depth}
}

// JobOf returns the job that a task is for.
func JobOf(t worker.Task) crawlstep.Job {
	from, url, _ := strings.Cut(t.Detail, " ")
	return crawlstep.Job{Key: t.Target, From: from, Depth: t.Place, URL: url, Again: t.Stage == stageAgain}
}

// Lock implements worker.Source.
func (c *Crawl) Lock(tx *store.Tx) { c.locked = c.lock(tx) }

// Admit implements worker.Source.
func (c *Crawl) Admit(tx *store.Tx, tasks []worker.Task) (ready []worker.Task) {
	var held []worker.Task
	c.joinLanes(tx, tasks)
	queued, met, crawled, saved := c.locked.Queued, c.countFamilies(tx, tasks), c.crawled(tx, tasks), c.reader(tx)
	for _, t := range tasks {
		if family, eager := crawlstep.Family(t.Target); t.Stage == stageNew && family != "" && met != nil {
			if met[family]++; met[family] > eager {
				t.Stage, t.Hold, t.Priority = stageDeferred, holdForTurn, met[family]
			}
		}
		needsRoom := t.Stage == stageNew || t.Stage == stageDeferred
		switch {
		case t.Hold != "":
			held = append(held, t)
		case needsRoom && queued >= c.locked.MaxPages:
			t.Stage, t.Hold = stageDeferred, holdForRoom
			held = append(held, t)
		case needsRoom:
			t.Stage = ""
			ready, queued = append(ready, t), queued+1
		case t.Stage == stageLoop:
			if c.locked.Cookies != "" && c.breakLoop(tx, saved, t.Target) {
				t.Stage = stageRetry
				ready = append(ready, t)
			}
		case !crawled[t.Target]:
			ready = append(ready, t)
		}
	}
	c.Queue().Add(tx, held...)
	tx.Exec(`UPDATE urltrack_crawls SET queued = $2 WHERE id = $1`, c.id, queued)
	return ready
}

// countFamilies adds new pages to the counts of their families, and returns those
// as they were before. It returns nil if none need be deferred.
func (c *Crawl) countFamilies(tx *store.Tx, tasks []worker.Task) map[string]int {
	met := map[string]int{}
	for _, t := range tasks {
		if family, _ := crawlstep.Family(t.Target); t.Stage == stageNew && family != "" {
			met[family]++
		}
	}
	if c.locked.MaxPages == math.MaxInt {
		return nil
	}
	return c.addToCounts(tx, met)
}

// crawled returns the keys of those checks whose URL is a page of the crawl.
func (c *Crawl) crawled(tx *store.Tx, tasks []worker.Task) map[string]bool {
	var urls []string
	for _, t := range tasks {
		if kind, url := crawlstep.SplitKey(t.Target); kind == crawlstep.Inside || kind == crawlstep.Resource {
			urls = append(urls, url)
		}
	}
	if len(urls) == 0 {
		return nil
	}
	keys := map[string]bool{}
	for _, url := range store.Column[string](tx.Query(`SELECT value FROM json_array_elements_text($2)
		WHERE (SELECT 1 FROM urltrack_urls WHERE crawl = $1 AND url = value) = 1`, c.id, store.JSON(&urls))) {
		keys[crawlstep.Inside.Key(url)], keys[crawlstep.Resource.Key(url)] = true, true
	}
	return keys
}

// breakLoop deletes a key's record if its redirect leads back to it, and reports whether it did.
func (c *Crawl) breakLoop(tx *store.Tx, saved reader, key string) bool {
	record := crawlstep.Record{Key: key, Redirect: saved.redirect(key)}
	if !slices.Contains(crawlstep.CookieLoop([]crawlstep.Record{record}, saved.redirect), key) {
		return false
	}
	saved.records[key] = nil
	return tx.Exec(`DELETE FROM urltrack_pages WHERE crawl = $1 AND url = $2`, c.id, key)
}

// Idle implements worker.Source. It releases the next kind of work, or finishes the crawl.
func (c *Crawl) Idle(tx *store.Tx) bool {
	queue, room := c.Queue(), c.locked.MaxPages-c.locked.Queued
	if room > 0 {
		few := min(max(crawlstep.EagerVariants, room/100), 10_000) // as the pages that these link come before the rest
		if c.spreadLowered(tx) || queue.Release(tx, holdForRoom, math.MaxInt) || queue.Release(tx, holdForTurn, few) {
			return true
		}
	}
	if queue.Release(tx, holdForAgain, math.MaxInt) || queue.Release(tx, holdForCheck, math.MaxInt) {
		return true
	}
	// A crawl that may go on under a higher cap keeps its cookies.
	tx.Exec(`UPDATE urltrack_crawls SET finished = now_ms(), cookies = CASE WHEN $2 THEN '' ELSE cookies END
		WHERE id = $1 AND finished = 0`, c.id, room > 0)
	return false
}

// spreadLowered queues the saved pages that have come closer to the root, and
// reports whether there were any. No page is being saved meanwhile, so none is missed.
func (c *Crawl) spreadLowered(tx *store.Tx) bool {
	if c.state(tx).Deep == 0 { // the depth limit has kept no link out
		return false
	}
	var tasks []worker.Task
	t := worker.Task{Stage: StageSpread}
	for range tx.Query(`UPDATE urltrack_urls SET lowered = FALSE WHERE crawl = $1 AND url IN (SELECT url FROM urltrack_urls AS u
		WHERE crawl = $1 AND lowered AND EXISTS (SELECT 1 FROM urltrack_pages AS p WHERE p.crawl = $1 AND p.url = u.url) LIMIT 10000)
		RETURNING url, depth`, c.id).Rows(&t.Target, &t.Place) {
		tasks = append(tasks, t)
	}
	return len(c.Queue().Add(tx, tasks...)) > 0
}
