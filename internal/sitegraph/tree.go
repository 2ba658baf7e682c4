package sitegraph

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/transport"
)

// The limits that can leave links unfollowed.
const (
	ByURLLength = "url_length"
	ByDepth     = "depth"
	ByMemory    = "memory"
	ByMaxPages  = "max_pages"
	ByDeadline  = "deadline"
	ByStop      = "stopped"
)

// weightier returns the limit that a node names when both apply.
func weightier(a, b string) string {
	order := []string{"", ByURLLength, ByDepth, ByMemory, ByMaxPages, ByDeadline, ByStop}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// EndedBy names the limit for a crawl that ended with err.
func EndedBy(err error) string {
	switch {
	case err == nil:
		return ByMaxPages
	case errors.Is(err, context.DeadlineExceeded):
		return ByDeadline
	}
	return ByStop
}

// A Node has the fields of urltrack.PageNode, which this package cannot import,
// so that a *Node[PageNode, Counts] converts to a *PageNode.
type Node[N any, C ~map[string]int, B any] struct {
	URL            string
	Title          string
	Nodes          []*N
	Truncated      string
	Error          string
	Status         int
	LinkedFrom     []string
	Broken         []B
	RedirectedFrom []string
	Orphan         bool
	Asset          bool
	Canonical      string
	NoIndex        bool
	Modified       time.Time
	Counts         C
	Skipped        map[string]int
	SkippedExample map[string]string
	Checked        bool
	Warnings       []string
}

// Tree returns the pages within maxDepth clicks of root, each at its fewest
// clicks, under the first such parent in depth-first order. A link within that
// depth that has no record is put down to the limit endedBy.
//
// It searches breadth first, which meets the pages of one depth in the same order.
func Tree[N any, C ~map[string]int, B any](g *Graph, root string, maxDepth int, endedBy string, convert func(*Node[N, C, B]) *N) *N {
	type place struct {
		id, parent ID
		depth      int
	}
	start := g.ID(root)
	nodes := make([]*Node[N, C, B], g.Len())
	nodes[start] = newNode[N, C, B](g.vertices[start].record)
	queue := []place{{start, start, 0}}
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		if g.redirects(at.id) {
			continue
		}
		node := nodes[at.id]
		for _, link := range g.vertices[at.id].links {
			link, _ = g.follow(link)
			if nodes[link] == nil {
				switch record := g.vertices[link].record; {
				case record != nil && record.LeftOut:
					node.Truncated = weightier(node.Truncated, record.Truncated)
				case at.depth >= maxDepth:
					node.Truncated = weightier(node.Truncated, ByDepth)
				case record == nil:
					node.Truncated = weightier(node.Truncated, endedBy)
				default:
					nodes[link] = newNode[N, C, B](record)
					node.Nodes = append(node.Nodes, convert(nodes[link]))
					queue = append(queue, place{link, at.id, at.depth + 1})
				}
			}
			if to := nodes[link]; to != nil && to.Error != "" && (to.LinkedFrom == nil || to.LinkedFrom[len(to.LinkedFrom)-1] != node.URL) {
				to.LinkedFrom = append(to.LinkedFrom, node.URL)
			}
		}
	}
	for _, at := range slices.Backward(queue) {
		if below := nodes[at.id].Truncated; below != "" {
			nodes[at.parent].Truncated = weightier(nodes[at.parent].Truncated, below)
		}
	}
	return convert(nodes[start])
}

func newNode[N any, C ~map[string]int, B any](r *Record) *Node[N, C, B] {
	node := &Node[N, C, B]{
		URL: r.URL, Title: r.Title, Nodes: []*N{}, Truncated: r.Truncated, Error: r.Error, Status: r.Status,
		Canonical: r.Canonical, NoIndex: r.NoIndex, Modified: r.Modified, Counts: r.Counts,
	}
	if r.Redirect != "" { // only a chain without an end is given a node
		node.Error = transport.ErrRedirects.Error()
	}
	return node
}
