package crawldb

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/crawlstep"
)

// maxKnownBytes bounds what a worker remembers of the keys that are stored.
const maxKnownBytes = 16 << 20

// An Outcome is what came of a task.
type Outcome struct {
	worker.Task
	Records []crawlstep.Record
	Cookies string // those that the worker now has for the root
	Full    bool   // enough pages had been found to reach the cap

	claimed []int64 // the tasks of the redirect targets that it took on
}

// A saver is what one Save leaves to the next, to spare the database.
type saver struct {
	known      map[string]int // keys that are stored with this depth or a lower one
	knownBytes int
	found      int    // pages that the next Save is to count
	cookies    string // as last written
	written    time.Time
}

// Claim takes the target of a redirect for a running task, and reports whether it
// was free. The target becomes a task of the same job, so it is not lost with it.
func (c *Crawl) Claim(ctx context.Context, o *Outcome, key string) (free bool, err error) {
	var added []int64
	err = c.DB.Write(ctx, func(tx *store.Tx) {
		added, free = nil, tx.Exec(`INSERT INTO urltrack_urls (crawl, url, depth)
			SELECT CAST($1 AS BIGINT), CAST($2 AS TEXT), CAST($3 AS INTEGER)
			FROM urltrack_tasks WHERE id = $4 ON CONFLICT DO NOTHING`, c.id, key, unreached, o.ID)
		if free {
			target := newTask(crawlstep.Job{Key: key, From: JobOf(o.Task).From, Depth: o.Place}, stageNew)
			target.Job, target.Deaths = o.Job, o.Deaths
			added = c.Queue().Add(tx, target)
		} else if o.Stage == stageRetry { // it may go round the loop
			free = c.reader(tx).redirect(key) != ""
		}
	})
	o.claimed = append(o.claimed, added...)
	return free, err
}

// Save implements worker.Source. It stores the records, and queues the keys that they lead to.
func (c *Crawl) Save(tx *store.Tx, outcomes []Outcome) (committed func()) {
	var claimed []int64
	var toRead []string
	var root, cookies string
	more := State{Found: c.saver.found}
	saved, texts, depths := c.reader(tx), map[string]string{}, map[string]int{}
	for _, o := range outcomes {
		for _, record := range o.Records {
			// As a string: PostgreSQL would read the escapes in JSON, and refuse a NUL.
			text, err := json.Marshal(record)
			tx.Fail(err)
			saved.records[record.Key], texts[record.Key], toRead = &record, string(text), append(toRead, record.Redirect)
			if o.Target == "" {
				root, depths[record.Key] = record.Key, unreached
			}
		}
		kind, _ := crawlstep.SplitKey(o.Target)
		if kind == crawlstep.Page && o.Stage == "" {
			more.Done++
		}
		if _, leadsOn := c.Limits.Step(kind, o.Place, kind); !leadsOn {
			more.Deep++
		}
		claimed, toRead, cookies = append(claimed, o.claimed...), append(toRead, o.Target), cmp.Or(o.Cookies, cookies)
	}
	c.Queue().Delete(tx, claimed)
	tx.Exec(`INSERT INTO urltrack_pages SELECT CAST($1 AS BIGINT), key, value FROM json_each_text($2) WHERE true
		ON CONFLICT (crawl, url) DO UPDATE SET record = excluded.record`, c.id, store.JSON(&texts))
	saved.load(toRead...)

	var tasks []worker.Task
	var offers []crawlstep.Job
	for _, o := range outcomes {
		tasks = append(tasks, o.followUps()...)
		switch at := JobOf(o.Task); {
		case o.Target == "":
			offers = c.appendOffers(offers, saved, crawlstep.Job{Key: root})
			depths[root] = 0
		case o.Full && !c.Check && o.Stage != StageSpread: // its links would only be held
			tasks = append(tasks, worker.Task{Hold: holdForRoom, Stage: StageSpread, Target: at.Key, Detail: at.From, Place: at.Depth})
		default:
			offers = c.appendOffers(offers, saved, at)
		}
	}
	// Others who offer the same new key wait for this commit, so little may come after.
	c.count(tx, more)
	added, found := c.offer(tx, saved, offers, depths)
	c.Queue().Add(tx, append(tasks, added...)...)

	// Some sites change a cookie with every answer, and this write makes workers take turns.
	cookiesDue := cookies != c.saver.cookies && (len(cookies) != len(c.saver.cookies) || time.Since(c.saver.written) > time.Second)
	if root != "" || cookiesDue {
		state := c.lock(tx)
		merged := crawlstep.MergeCookies(state.Cookies, cookies)
		tx.Exec(`UPDATE urltrack_crawls SET root = $2, cookies = $3 WHERE id = $1`, c.id, cmp.Or(root, state.Root), store.Escaped(&merged))
	}
	c.leaveLanes(tx, outcomes) // after the crawl's row, in the order in which Admit locks them
	return func() {
		c.saver.found = found
		if c.saver.remember(depths); cookiesDue {
			c.saver.cookies, c.saver.written = cookies, time.Now()
		}
	}
}

// followUps returns the task, if there is one, for a last record that may not be final.
func (o *Outcome) followUps() []worker.Task {
	if len(o.Records) == 0 {
		return nil
	}
	last, job := &o.Records[len(o.Records)-1], JobOf(o.Task)
	if last.Key != job.Key {
		job.Key, job.URL = last.Key, ""
	}
	switch {
	case o.mayCloseLoop():
		return []worker.Task{newTask(job, stageLoop)}
	case last.IsUnavailable() && !job.Again && !IsOutside(o.Task):
		again := newTask(job, stageAgain)
		again.Hold = holdForAgain
		return []worker.Task{again}
	}
	return nil
}

// mayCloseLoop reports whether the task has left the end of its redirects to another.
func (o *Outcome) mayCloseLoop() bool {
	if o.Stage == stageRetry {
		return false
	}
	target := o.Records[len(o.Records)-1].Redirect
	return target != "" && !slices.ContainsFunc(o.Records, func(r crawlstep.Record) bool { return r.Key == target })
}

// appendOffers appends the keys that follow from a saved one, and from the page that it redirects to.
func (c *Crawl) appendOffers(offers []crawlstep.Job, saved reader, at crawlstep.Job) []crawlstep.Job {
	record := saved.records[at.Key]
	if record == nil {
		return offers
	}
	for next := range c.Limits.Offers(record, at, saved.redirect) {
		if offers = append(offers, next); record.Redirect != "" {
			offers = c.appendOffers(offers, saved, next)
		}
	}
	return offers
}

// offer gives each key its depth, unless it has one as low, and adds that to depths.
// It returns tasks for the keys that are new, in order, and how many of them are pages.
func (c *Crawl) offer(tx *store.Tx, saved reader, offers []crawlstep.Job, depths map[string]int) (tasks []worker.Task, pages int) {
	offers = slices.DeleteFunc(offers, func(offer crawlstep.Job) bool {
		stored, isStored := c.saver.known[offer.Key]
		offered, isOffered := depths[offer.Key]
		needless := isStored && stored <= offer.Depth || isOffered && offered <= offer.Depth
		if !needless {
			depths[offer.Key] = offer.Depth
		}
		return needless
	})
	if len(depths) == 0 {
		return nil, 0
	}
	// The keys come sorted, which avoids deadlock. Those that need no change are
	// left out first, since a conflict would lock their rows.
	var key string
	var lowered bool
	isNew := map[string]bool{}
	for range tx.Query(`INSERT INTO urltrack_urls (crawl, url, depth)
		SELECT CAST($1 AS BIGINT), key, CAST(value AS INTEGER) FROM json_each_text($2)
		WHERE coalesce((SELECT depth FROM urltrack_urls WHERE crawl = $1 AND url = key) > CAST(value AS INTEGER), TRUE)
		ON CONFLICT (crawl, url) DO UPDATE SET depth = excluded.depth, lowered = TRUE WHERE excluded.depth < urltrack_urls.depth
		RETURNING url, lowered`, c.id, store.JSON(&depths)).Rows(&key, &lowered) {
		isNew[key] = !lowered && saved.records[key] == nil // the start's redirects are saved before they are met
	}
	for _, offer := range offers {
		if !isNew[offer.Key] || offer.Depth != depths[offer.Key] {
			continue
		}
		task := newTask(offer, "")
		switch kind, _ := crawlstep.SplitKey(offer.Key); kind {
		case crawlstep.Page:
			task.Stage, pages = stageNew, pages+1
			if from := saved.records[offer.From]; from != nil && from.Loops && crawlstep.InLoop(from.Key, offer.Key) {
				task.Stage, task.Hold = stageDeferred, holdForTurn
			}
		case crawlstep.Inside:
			task.Hold = holdForCheck
		case crawlstep.Outside:
			task.Stage = stageJoining
		}
		tasks = append(tasks, task)
	}
	return tasks, pages
}

func (s *saver) remember(depths map[string]int) {
	if s.known == nil || s.knownBytes > maxKnownBytes {
		s.known, s.knownBytes = map[string]int{}, 0
	}
	for key, depth := range depths {
		s.known[key] = depth
		s.knownBytes += len(key) + 64
	}
}
