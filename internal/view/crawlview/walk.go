// Package crawlview puts a crawl into words and into an HTML page.
package crawlview

import (
	"iter"

	"github.com/urltrack/urltrack"
)

// MaxIndent is the depth from which pages are indented no further, so that the
// output for a long chain of pages does not grow as the square of its length.
const MaxIndent = 40

// A Step is a node met on a depth-first walk.
type Step struct {
	*urltrack.PageNode
	Depth  int
	Last   bool // among its siblings
	Closes int  // how many of its ancestors have nothing after it
}

// Walk goes through a tree of any depth without recursion.
func Walk(root *urltrack.PageNode) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		for stack := [][]*urltrack.PageNode{{root}}; len(stack) > 0; {
			depth := len(stack) - 1
			s := Step{PageNode: stack[depth][0], Depth: depth, Last: len(stack[depth]) == 1}
			stack[depth] = stack[depth][1:]
			if len(s.Nodes) > 0 {
				stack = append(stack, s.Nodes)
			} else {
				for len(stack) > 0 && len(stack[len(stack)-1]) == 0 {
					stack = stack[:len(stack)-1]
				}
				s.Closes = depth - max(len(stack)-1, 0)
			}
			if !yield(s) {
				return
			}
		}
	}
}
