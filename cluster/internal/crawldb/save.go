package crawldb

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/internal/frontier"
	"github.com/urltrack/urltrack/internal/sitegraph"
)

// An Outcome is what came of a job.
type Outcome struct {
	Job     int64
	Records []sitegraph.Record
	Root    string // if the job was the start
	Cookies string // those that the worker now has for the root
	Retried bool   // the job had a Loop
}

// Save stores the outcomes of jobs, and queues the URLs that they lead to.
func (c *Crawl) Save(tx *store.Tx, outcomes []Outcome) {
	state := c.lock(tx)
	var ended []int64
	saved := map[string]sitegraph.Record{}
	for _, o := range outcomes {
		ended, state.Cookies = append(ended, o.Job), mergeCookies(state.Cookies, o.Cookies)
		for _, record := range o.Records {
			saved[record.URL] = record
		}
		if o.Root != "" {
			state.Root = o.Root
			c.plant(tx, o)
		}
	}

	// A job that ran twice may have been redirected elsewhere the first time.
	next := store.Column[string](tx.Query(`DELETE FROM urltrack_claims
		WHERE job IN (SELECT CAST(value AS BIGINT) FROM json_array_elements_text($1)) RETURNING url`, store.JSON(&ended)))
	next = slices.DeleteFunc(next, func(url string) bool { return saved[url].URL != "" })

	var jobs []Job
	if state.Cookies != "" {
		jobs = c.retryLoops(tx, outcomes, saved)
	}
	state.Done += len(outcomes) - len(jobs)
	c.insertPages(tx, saved)
	if room := c.Limits.Pages - state.Queued; room > 0 {
		next = append(next, c.deferVariants(tx, c.spread(tx, saved))...)
		if len(next) == 0 && state.Done == state.Queued {
			next = c.takeDeferred(tx)
		}
		for _, url := range next[:min(len(next), room)] {
			jobs = append(jobs, Job{URL: url})
			state.Queued++
		}
	}
	c.enqueue(tx, jobs, state.Cookies)
	tx.Exec(`UPDATE urltrack_crawls SET root = $2, cookies = $3, queued = $4, done = $5 WHERE id = $1`,
		c.id, state.Root, state.Cookies, state.Queued, state.Done)
	if state.Done == state.Queued {
		tx.Exec(`UPDATE urltrack_crawls SET cookies = '', finished = now_ms() WHERE id = $1`, c.id)
	}
}

// mergeCookies joins two Cookie headers. Where both have a name, the later counts.
func mergeCookies(earlier, later string) string {
	byName := map[string]string{}
	for pair := range strings.SplitSeq(earlier+"; "+later, "; ") {
		if name, _, ok := strings.Cut(pair, "="); ok {
			byName[name] = pair
		}
	}
	return strings.Join(slices.Sorted(maps.Values(byName)), "; ")
}

// insertPages passes each record as a string. PostgreSQL would otherwise read its
// escapes, and refuse a NUL or whatever the database's encoding lacks.
func (c *Crawl) insertPages(tx *store.Tx, records map[string]sitegraph.Record) {
	texts := make(map[string]string, len(records))
	for url, record := range records {
		text, err := json.Marshal(record)
		tx.Fail(err)
		texts[url] = string(text)
	}
	tx.Exec(`INSERT INTO urltrack_pages SELECT CAST($1 AS BIGINT), key, value FROM json_each_text($2) WHERE true
		ON CONFLICT (crawl, url) DO UPDATE SET record = excluded.record`, c.id, store.JSON(&texts))
}

// plant enters the URLs that the start led through, of which the root has depth 0.
func (c *Crawl) plant(tx *store.Tx, start Outcome) {
	depths := map[string]int{}
	for _, record := range start.Records {
		depths[record.URL] = unreached
	}
	depths[start.Root] = 0
	c.offer(tx, depths)
}

func (c *Crawl) enqueue(tx *store.Tx, jobs []Job, cookies string) {
	if cookies != "" {
		jar := store.Key(cookies)
		for i := range jobs {
			jobs[i].Jar = jar
		}
	}
	store.Enqueue(tx, c.Queue(), jobs)
}

// spread passes on the depths of some pages along their links, and on from each
// saved page that thereby comes closer. It returns the URLs that are new.
func (c *Crawl) spread(tx *store.Tx, pages map[string]sitegraph.Record) (found []string) {
	for len(pages) > 0 {
		graph := c.withRedirects(tx, pages)
		offers := map[string]int{}
		for url, depth := range c.depths(tx, slices.Collect(maps.Keys(pages))) {
			next, click := graph.Next(graph.ID(url))
			if click {
				depth += c.Limits.Click()
			}
			if depth > c.Limits.Depth {
				continue
			}
			for _, id := range next {
				if known, ok := offers[graph.URL(id)]; !ok || depth < known {
					offers[graph.URL(id)] = depth
				}
			}
		}
		added, lowered := c.offer(tx, offers)
		slices.SortFunc(added, func(a, b string) int { return cmp.Compare(graph.ID(a), graph.ID(b)) }) // as on their pages
		found, pages = append(found, added...), c.records(tx, lowered)
	}
	return found
}

// offer gives each URL a depth, unless it already has one as low.
func (c *Crawl) offer(tx *store.Tx, depths map[string]int) (added, lowered []string) {
	var url string
	var known bool
	for range tx.Query(`INSERT INTO urltrack_urls (crawl, url, depth)
		SELECT CAST($1 AS BIGINT), key, CAST(value AS INTEGER) FROM json_each_text($2) WHERE true
		ON CONFLICT (crawl, url) DO UPDATE SET depth = excluded.depth, lowered = true WHERE excluded.depth < urltrack_urls.depth
		RETURNING url, lowered`, c.id, store.JSON(&depths)).Rows(&url, &known) {
		if known {
			lowered = append(lowered, url)
		} else {
			added = append(added, url)
		}
	}
	return added, lowered
}

// records returns the records of those URLs that have one.
func (c *Crawl) records(tx *store.Tx, urls []string) map[string]sitegraph.Record {
	if len(urls) == 0 {
		return nil
	}
	records := map[string]sitegraph.Record{}
	for _, record := range store.JSONColumn[sitegraph.Record](tx.Query(`SELECT
		(SELECT record FROM urltrack_pages WHERE crawl = $1 AND url = value) FROM json_array_elements_text($2)`, c.id, store.JSON(&urls))) {
		if record.URL != "" {
			records[record.URL] = record
		}
	}
	return records
}

// depths returns the depths of those URLs that a link is known to lead to.
func (c *Crawl) depths(tx *store.Tx, urls []string) map[string]int {
	var url string
	var depth int
	depths := map[string]int{}
	for range tx.Query(`SELECT value, (SELECT depth FROM urltrack_urls WHERE crawl = $1 AND url = value)
		FROM json_array_elements_text($2)`, c.id, store.JSON(&urls)).Rows(&url, &depth) {
		if depth != unreached {
			depths[url] = depth
		}
	}
	return depths
}

// deferVariants returns new URLs without the surplus queries of one path, which
// wait until nothing else is left so that they cannot use up the page cap.
func (c *Crawl) deferVariants(tx *store.Tx, urls []string) (eager []string) {
	met := map[string]int{} // by path
	for _, url := range urls {
		if path, _, isVariant := strings.Cut(url, "?"); isVariant {
			met[path]++
		}
	}
	if len(met) == 0 || c.Limits.Pages == math.MaxInt {
		return urls
	}
	var path string
	var total int
	for range tx.Query(`INSERT INTO urltrack_variants
		SELECT CAST($1 AS BIGINT), key, CAST(value AS BIGINT) FROM json_each_text($2) WHERE true
		ON CONFLICT (crawl, path) DO UPDATE SET met = urltrack_variants.met + excluded.met
		RETURNING path, met`, c.id, store.JSON(&met)).Rows(&path, &total) {
		met[path] = total - met[path] // now those met earlier
	}
	turns := map[string]int{}
	for _, url := range urls {
		if path, _, isVariant := strings.Cut(url, "?"); isVariant {
			if met[path]++; met[path] > frontier.EagerVariants {
				turns[url] = met[path]
				continue
			}
		}
		eager = append(eager, url)
	}
	tx.Exec(`INSERT INTO urltrack_deferred SELECT CAST($1 AS BIGINT), CAST(value AS BIGINT), key FROM json_each_text($2)`, c.id, store.JSON(&turns))
	return eager
}

// takeDeferred returns only a few variants, as the pages that they link come before the rest.
func (c *Crawl) takeDeferred(tx *store.Tx) []string {
	return store.Column[string](tx.Query(`DELETE FROM urltrack_deferred WHERE (crawl, turn, url) IN
		(SELECT crawl, turn, url FROM urltrack_deferred WHERE crawl = $1 ORDER BY turn, url LIMIT $2) RETURNING url`, c.id, frontier.EagerVariants))
}
