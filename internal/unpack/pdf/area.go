package pdf

import (
	"cmp"
	"slices"

	"github.com/urltrack/urltrack/internal/unpack/linked"
)

type rect struct{ low, high point }

func (r rect) has(p point) bool {
	return r.low.x <= p.x && p.x <= r.high.x && r.low.y <= p.y && p.y <= r.high.y
}

// A span is a stretch of the text. It is empty if its end is 0.
type span struct{ start, end int }

func (s span) with(other span) span {
	if s.end == 0 || other.end == 0 {
		return span{s.start + other.start, s.end + other.end}
	}
	return span{min(s.start, other.start), max(s.end, other.end)}
}

// An area is where a link can be clicked.
type area struct {
	rect
	target string
}

// areas finds the text that each link of a page covers. It keeps them in a
// tree of boxes, so that a glyph is matched with any number in a few steps.
type areas struct {
	list  []area
	boxes []box // the root first, and each box's first child right after it
	steps int
}

// A box holds one area, or two boxes.
type box struct {
	union, common rect // of its areas
	text          span // that all its areas cover
	area, second  int  // second is 0 if it holds an area
}

func (as *areas) add(r rect, target string) { as.list = append(as.list, area{r, target}) }

// index builds the tree, once all areas have been added.
func (as *areas) index() {
	order := make([]int, len(as.list))
	for i := range order {
		order[i] = i
	}
	if len(order) > 0 {
		as.boxes = make([]box, 0, 2*len(order))
		as.build(order)
	}
}

func (as *areas) build(order []int) {
	b := box{union: as.list[order[0]].rect, common: as.list[order[0]].rect, area: order[0]}
	for _, i := range order[1:] {
		r, u, c := as.list[i].rect, b.union, b.common
		b.union = rect{point{min(u.low.x, r.low.x), min(u.low.y, r.low.y)}, point{max(u.high.x, r.high.x), max(u.high.y, r.high.y)}}
		b.common = rect{point{max(c.low.x, r.low.x), max(c.low.y, r.low.y)}, point{min(c.high.x, r.high.x), min(c.high.y, r.high.y)}}
	}
	at := len(as.boxes)
	if as.boxes = append(as.boxes, b); len(order) == 1 {
		return
	}
	// Split along the side on which the areas' corners lie furthest apart.
	corner := func(i int) float64 { return as.list[i].low.y }
	if b.common.low.x-b.union.low.x > b.common.low.y-b.union.low.y {
		corner = func(i int) float64 { return as.list[i].low.x }
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(corner(i), corner(j)) })
	as.build(order[:len(order)/2])
	as.boxes[at].second = len(as.boxes)
	as.build(order[len(order)/2:])
}

// mayCross reports whether a run of glyphs can touch any area. It saves asking for each glyph.
func (as *areas) mayCross(run *matrix) bool {
	const few = 64
	if len(as.list) > few {
		return true
	}
	y := run.apply(0, midGlyph).y
	return slices.ContainsFunc(as.list, func(a area) bool { return run[1] != 0 || a.low.y <= y && y <= a.high.y })
}

// cover adds a glyph's text to the areas that hold its middle.
func (as *areas) cover(middle point, text span) { as.coverBelow(0, middle, text) }

func (as *areas) coverBelow(at int, middle point, text span) {
	as.steps++
	switch b := &as.boxes[at]; {
	case !b.union.has(middle):
	case b.common.has(middle):
		b.text = b.text.with(text)
	case b.second > 0:
		as.coverBelow(at+1, middle, text)
		as.coverBelow(b.second, middle, text)
	}
}

// links returns a link for each area, in the order they were added. Its End is 0 if it covers no glyph.
func (as *areas) links() []linked.Link {
	links := make([]linked.Link, len(as.list))
	for at, b := range as.boxes {
		if b.second == 0 {
			links[b.area] = linked.Link{Start: b.text.start, End: b.text.end, Target: as.list[b.area].target}
			continue
		}
		for _, child := range [...]int{at + 1, b.second} {
			as.boxes[child].text = as.boxes[child].text.with(b.text)
		}
	}
	return links
}
