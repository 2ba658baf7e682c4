package frontier

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/sitegraph"
)

type node sitegraph.Node[node, map[string]int, int]

// In the trap every page links 100 new ones. What comes after it must still be crawled.
func TestLinksPastTheDepthLimitDoNotCrowdOutOthers(t *testing.T) {
	limits := NewLimits(2, 0)
	f := New([]sitegraph.Record{{URL: "root", Links: []string{"trap", "about"}}}, limits)
	f.urlBytes = 100_000
	for job, ok := f.Next(); ok; job, ok = f.Next() {
		record := sitegraph.Record{URL: job.URL, Links: []string{"team"}}
		if strings.HasPrefix(job.URL, "trap") {
			record.Links = nil
			for i := range 100 {
				record.Links = append(record.Links, fmt.Sprint(job.URL, "/", i))
			}
		}
		f.Done(job, []sitegraph.Record{record}, func() bool { return false })
	}
	root := sitegraph.Tree(f.Graph(), "root", limits.Depth, sitegraph.ByMaxPages, func(n *sitegraph.Node[node, map[string]int, int]) *node { return (*node)(n) })
	if trap, about := root.Nodes[0], root.Nodes[1]; f.Graph().Len() > 500 || trap.Truncated != sitegraph.ByMemory || len(trap.Nodes) != 100 || len(about.Nodes) != 1 {
		t.Errorf("%d URLs kept; the trap is truncated by %q, and about is %+v", f.Graph().Len(), trap.Truncated, about)
	}
}
