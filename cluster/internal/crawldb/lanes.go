package crawldb

import (
	"net/url"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/cluster/internal/worker"
	"github.com/urltrack/urltrack/crawlstep"
)

// The links to another site wait in a lane for its host, of which only PerHost are out
// at a time. So a host that hangs takes up few jobs, however many links lead there.

// laneOf returns the hold under which a key waits, or "" if it is not on another site.
func laneOf(key string) string {
	kind, link := crawlstep.SplitKey(key)
	if kind != crawlstep.Outside {
		return ""
	}
	if u, err := url.Parse(link); err == nil {
		return "host " + store.Key(u.Host)
	}
	return "host"
}

// IsOutside reports whether a task verifies a link to another site.
func IsOutside(t worker.Task) bool {
	kind, _ := crawlstep.SplitKey(t.Target)
	return kind == crawlstep.Outside
}

// joinLanes holds back those of the new outside links whose lanes are full.
func (c *Crawl) joinLanes(tx *store.Tx, tasks []worker.Task) {
	joining := map[string]int{}
	for _, t := range tasks {
		if t.Stage == stageJoining {
			joining[laneOf(t.Target)]++
		}
	}
	inLane := c.addToCounts(tx, joining)
	for i := range tasks {
		if t := &tasks[i]; t.Stage == stageJoining {
			lane := laneOf(t.Target)
			t.Stage = stageInLane
			if inLane[lane]++; inLane[lane] > c.PerHost {
				t.Hold = worker.Hold(lane)
			}
		}
	}
}

// leaveLanes lets out another link of its lane for each one that has been verified.
func (c *Crawl) leaveLanes(tx *store.Tx, outcomes []Outcome) {
	change := map[string]int{}
	for _, o := range outcomes {
		if o.Stage == stageInLane {
			change[laneOf(o.Target)]--
		}
	}
	for lane, before := range c.addToCounts(tx, change) {
		if before > 1 {
			c.Queue().Release(tx, worker.Hold(lane), -change[lane])
		}
	}
}

// addToCounts changes the counts of some families or lanes, and returns them as they were before.
func (c *Crawl) addToCounts(tx *store.Tx, changes map[string]int) (before map[string]int) {
	if len(changes) == 0 {
		return nil
	}
	before = map[string]int{}
	var name string
	var total int
	for range tx.Query(`INSERT INTO urltrack_variants SELECT CAST($1 AS BIGINT), key, CAST(value AS BIGINT) FROM json_each_text($2) WHERE true
		ON CONFLICT (crawl, path) DO UPDATE SET met = urltrack_variants.met + excluded.met
		RETURNING path, met`, c.id, store.JSON(&changes)).Rows(&name, &total) {
		before[name] = total - changes[name]
	}
	return before
}
