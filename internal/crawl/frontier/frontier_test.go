package frontier

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
)

// In the trap every page links 100 new ones. What comes after it must still be crawled.
func TestLinksPastTheDepthLimitDoNotCrowdOutOthers(t *testing.T) {
	limits := crawlstep.Limits{Depth: 2, Pages: minPages}
	f := New([]crawlstep.Record{{Key: "root", Links: []string{"trap", "about"}}}, limits, nil)
	f.urlBytes = 100_000
	for job, ok := f.next(); ok; job, ok = f.next() {
		record := crawlstep.Record{Key: job.Key, Links: []string{"team"}}
		if strings.HasPrefix(job.Key, "trap") {
			record.Links = nil
			for i := range 100 {
				record.Links = append(record.Links, fmt.Sprint(job.Key, "/", i))
			}
		}
		f.finish(job, []crawlstep.Record{record}, func() bool { return false })
	}
	pages := f.Graph().Tree("root", sitegraph.Options{Limits: limits}).Pages
	if trap, last := pages[1], pages[len(pages)-1]; f.Graph().Len() > 500 || trap.Truncated != sitegraph.ByMemory || len(pages) != 104 || last.URL != "team" {
		t.Errorf("%d URLs kept; the trap is truncated by %q, and the last of %d pages is %s", f.Graph().Len(), trap.Truncated, len(pages), last.URL)
	}
}
