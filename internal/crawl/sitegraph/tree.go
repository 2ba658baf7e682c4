package sitegraph

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// The limits that can leave links unfollowed.
const (
	ByURLLength = "url_length"
	ByDepth     = "depth"
	ByMemory    = "memory"
	ByMaxPages  = "max_pages"
	ByRateLimit = "rate_limit"
	ByDeadline  = "deadline"
	ByStop      = "stopped"
)

// Weightier returns the limit that a page names when both apply.
func Weightier(a, b string) string {
	order := []string{"", ByURLLength, ByDepth, ByMemory, ByMaxPages, ByRateLimit, ByDeadline, ByStop}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// limitOf names the limit for a crawl that ended with err.
func limitOf(err error) string {
	switch {
	case err == nil:
		return ByMaxPages
	case errors.Is(err, failure.Unavailable):
		return ByRateLimit
	case errors.Is(err, context.DeadlineExceeded):
		return ByDeadline
	}
	return ByStop
}

// A Tree is the result of a crawl.
type Tree struct {
	Pages          []Page // the root first, and each page after its parent and its earlier siblings
	Skipped        map[string]int
	SkippedExample map[string]string
	Warnings       []string
	NoLinks        bool
}

// A Page is a place in a Tree.
type Page struct {
	*Facts
	Findings
	URL            string
	Parent         int // an index of Pages
	Truncated      string
	LinkedFrom     []string
	RedirectedFrom []string
	LinksIn        int
	Orphan         bool

	id    ID
	depth int32
}

// Options say what crawl a Tree is of.
type Options struct {
	Limits   crawlstep.Limits
	Ended    error // what ended the crawl; what is missing is put down to it
	Check    bool
	Verifies func(url string) bool // whether the caller wants a fragment checked; it must be set with Check
}

// A builder is a Tree in the making.
type builder struct {
	*Graph
	Options
	endedBy    string
	notReached failure.Failure // of a link that endedBy kept from being checked

	pages    []Page
	expanded int     // how many of pages have had their links placed
	places   []int32 // by ID: 1 + the index in pages
	failed   []bool  // by ID; a redirect fails if it is the end of its own chain
	inReach  []bool  // by ID: within the depth limit by way of a sitemap; nil without one
	skips    skipSet
	families map[string]int // how many pages of each were fetched; nil until needed

	sheets         map[*Facts]bool // the style sheets that are judged
	unreached      []bool          // by ID: listed as not reached
	unreachedLinks int
}

// Tree returns the pages within the depth limit, each at its fewest clicks from
// root, under the first such parent in depth-first order. It returns nil if root
// has no record.
//
// It searches breadth first, which meets the pages of one depth in the same order.
func (g *Graph) Tree(root string, options Options) *Tree {
	start := g.ID(root)
	if g.vertices[start].facts == nil {
		return nil
	}
	b := &builder{Graph: g, Options: options, endedBy: limitOf(options.Ended), skips: g.skipped.clone()}
	b.notReached = failure.Failure{Error: "not checked, as the crawl was cut short (" + b.endedBy + ")", Cause: failure.NotChecked}
	b.places, b.failed = make([]int32, g.Len()), make([]bool, g.Len())
	fetched := 0
	for id := range g.vertices {
		v := &g.vertices[id]
		if v.facts != nil {
			fetched++
			b.failed[id] = v.facts.IsBroken() || v.facts.Redirect != ""
		}
		if len(b.skips.causes) > 0 && (v.facts != nil || g.marks[id].listedBy != 0) {
			b.skips.remove(v.key) // another link to it was not skipped
		}
	}
	b.pages = make([]Page, 0, fetched)
	b.place(start, 0, 0)
	b.placeStarts()
	listings := b.listings()
	linked := b.survey(listings)
	b.expand()
	b.placeListed(listings, linked)
	b.annotate()
	if cut := b.pages[0].Truncated; Weightier(cut, ByDepth) == cut { // the pages not reached may link any
		for i := range b.pages {
			b.pages[i].Orphan = false
		}
	}
	if options.Ended != nil && b.hasUnfinishedChecks() {
		b.truncate(0, b.endedBy)
	}

	tree := &Tree{Pages: b.pages, Warnings: slices.Compact(slices.Sorted(slices.Values(g.warnings)))}
	if options.Check {
		b.skips.merge(Robots, Unverified)
		tree.NoLinks = !slices.ContainsFunc(b.pages, func(p Page) bool { return !p.Linkless && !p.IsSitemap })
	}
	tree.Skipped, tree.SkippedExample = b.skips.summary()
	return tree
}

// redirectLoop stands for the outcome of a chain of redirects that has no end.
var redirectLoop = &Facts{Record: &crawlstep.Record{Error: failure.Redirects.Error(), ErrorCause: string(failure.Redirects)}}

func (b *builder) place(id ID, parent int, depth int32) {
	v := &b.vertices[id]
	facts := v.facts
	if facts.Redirect != "" { // only a chain without an end is given a place
		facts = redirectLoop
	}
	_, url := crawlstep.SplitKey(v.key)
	b.pages = append(b.pages, Page{
		Facts: facts, URL: cmp.Or(facts.URL, url), Parent: parent, Truncated: facts.Truncated, id: id, depth: depth,
	})
	b.places[id] = int32(len(b.pages))
}

// placeStarts puts the other starts under the root, though at no clicks from it.
func (b *builder) placeStarts() {
	for _, start := range b.starts {
		id := b.end(start)
		if facts := b.vertices[id].facts; facts == nil {
			b.truncate(0, b.endedBy)
		} else if b.places[id] == 0 && !facts.LeftOut {
			b.place(id, 0, 0)
		}
	}
}

func (b *builder) truncate(page int, limit string) {
	b.pages[page].Truncated = Weightier(b.pages[page].Truncated, limit)
}

// pageLinks returns the links that a reader could click.
func (g *Graph) pageLinks(id ID) []ID {
	if v := &g.vertices[id]; v.facts != nil && v.facts.Redirect == "" && !v.facts.IsSitemap {
		return v.links
	}
	return nil
}

// expand places all that the pages placed so far lead to.
func (b *builder) expand() {
	for ; b.expanded < len(b.pages); b.expanded++ {
		for _, link := range b.pageLinks(b.pages[b.expanded].id) {
			if b.Kind(link) == crawlstep.Page {
				b.attach(b.expanded, link)
				b.noteLink(b.pages[b.expanded].URL, link)
			}
		}
	}
}

// attach puts the page at the end of a link under a parent, unless it has a
// place already or cannot have one. It reports whether it did.
func (b *builder) attach(parent int, link ID) bool {
	id := b.end(link)
	if b.places[id] != 0 {
		return false
	}
	depth := b.pages[parent].depth
	tooDeep := int(depth) >= b.Limits.Depth
	if b.inReach != nil {
		tooDeep = !b.inReach[id]
	}
	switch facts := b.vertices[id].facts; {
	case facts != nil && facts.LeftOut:
		b.truncate(parent, facts.Truncated)
		if away := b.outcome(id); away == nil || !away.IsBroken() { // if not, it is broken
			b.skips.add(b.Key(link), facts.Cause)
		}
	case tooDeep:
		b.truncate(parent, ByDepth)
		if b.isTrap(id) && b.isTrap(b.pages[parent].id) {
			b.skips.add(b.Key(id), Trap)
		}
	case facts == nil:
		b.truncate(parent, b.endedBy)
		if b.isTrap(id) || b.InLoop(b.pages[parent].id, id) {
			b.skips.add(b.Key(id), Trap)
		}
	default:
		b.place(id, parent, depth+1)
		return true
	}
	return false
}

// noteLink adds to a failed page the page or sitemap that links it.
func (b *builder) noteLink(from string, link ID) {
	id := b.end(link)
	if !b.failed[id] || b.places[id] == 0 {
		return
	}
	if to := &b.pages[b.places[id]-1]; len(to.LinkedFrom) == 0 || to.LinkedFrom[len(to.LinkedFrom)-1] != from {
		to.LinkedFrom = append(to.LinkedFrom, from)
	}
}

// isTrap reports whether a page is of a family whose members had to wait.
func (b *builder) isTrap(id ID) bool {
	family, eager := crawlstep.Family(b.Key(id))
	if family == "" {
		return false
	}
	if b.families == nil {
		b.families = map[string]int{}
		for i := range b.vertices {
			if v := &b.vertices[i]; v.facts != nil {
				name, _ := crawlstep.Family(v.key)
				b.families[name]++
			}
		}
	}
	return b.families[family] >= eager
}

// annotate adds what can be said only once all pages have their places.
func (b *builder) annotate() {
	for id := range ID(b.Len()) {
		if end := b.end(id); end != id && b.places[end] != 0 {
			page := &b.pages[b.places[end]-1]
			page.RedirectedFrom = append(page.RedirectedFrom, b.Key(id))
		}
	}
	b.countLinksIn()
	if b.Check {
		b.checkLinks()
	}
	for i := len(b.pages) - 1; i >= 0; i-- {
		page := &b.pages[i]
		slices.Sort(page.RedirectedFrom)
		b.skips.add(page.URL, page.Cause)
		if page.Truncated != "" {
			b.truncate(page.Parent, page.Truncated)
		}
	}
}

// countLinksIn counts, for each page, the other pages that link it.
func (b *builder) countLinksIn() {
	lastFrom := make([]ID, len(b.pages)) // as a page may link another both directly and by a redirect
	for i := range b.pages {
		from := b.pages[i].id
		for _, link := range b.pageLinks(from) {
			if place := int(b.places[b.end(link)]) - 1; place >= 0 && place != i && lastFrom[place] != from {
				lastFrom[place] = from
				b.pages[place].LinksIn++
			}
		}
	}
}

func (g *Graph) hasUnfinishedChecks() bool {
	for range g.Unchecked() {
		return true
	}
	return false
}
