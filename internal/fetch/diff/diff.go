// Package diff finds the blocks that differ between two texts, and the words that differ within them.
package diff

import (
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// An Edit is a block that has changed. One that came has no Before, and one that went no After.
type Edit struct{ Before, After string }

// Blocks returns the edits, in order, that turn one list of blocks into another.
func Blocks(before, after []string) (edits []Edit) {
	for _, h := range hunks(before, after) {
		edits = append(edits, Pair(before[h.Start:h.End], after[h.ReplStart:h.ReplEnd])...)
	}
	return edits
}

// hunks returns the stretches that differ. Package lcs gives needlessly long ones past
// 50 edits. So the lists are first cut at the items that each has once and in the same
// order, and it is left with the short stretches between those.
func hunks(a, b []string) (all []lcs.Diff) {
	i, j := 0, 0
	for _, anchor := range append(anchors(a, b), pair{len(a), len(b)}) {
		if anchor.a > i || anchor.b > j {
			for _, h := range hunksOfShared(a[i:anchor.a], b[j:anchor.b]) {
				all = append(all, lcs.Diff{Start: i + h.Start, End: i + h.End, ReplStart: j + h.ReplStart, ReplEnd: j + h.ReplEnd})
			}
		}
		i, j = anchor.a+1, anchor.b+1
	}
	return all
}

// A pair is the places of one item in two lists.
type pair struct{ a, b int }

// anchors returns the longest run of items that each list has once, and both in the same order.
func anchors(a, b []string) []pair {
	type seen struct{ inA, inB, placeInB int32 }
	index, items, ofA := make(map[string]int, len(a)), make([]seen, 0, len(a)), make([]int, len(a))
	for i, item := range a {
		n, ok := index[item]
		if !ok {
			n, index[item], items = len(items), len(items), append(items, seen{})
		}
		ofA[i] = n
		items[n].inA++
	}
	for j, item := range b {
		if n, ok := index[item]; ok {
			items[n].inB, items[n].placeInB = items[n].inB+1, int32(j)
		}
	}
	// ends[n] is the item that ends the best run of n+1 so far, and previous links each to the one before it.
	var ends []int
	previous, placeOf := make([]int, len(a)), func(i int) int { return int(items[ofA[i]].placeInB) }
	for i := range a {
		if item := items[ofA[i]]; item.inA != 1 || item.inB != 1 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return placeOf(ends[n]) > placeOf(i) })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = pair{ends[n], placeOf(ends[n])}
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return run
}

// hunksOfShared compares only the items that both lists have, as the others differ anyway.
func hunksOfShared(a, b []string) (all []lcs.Diff) {
	sharedA, placesA := shared(a, b)
	sharedB, placesB := shared(b, a)
	i, j := 0, 0 // after the last item that stays
	stays := func(at pair) {
		if at.a > i || at.b > j {
			all = append(all, lcs.Diff{Start: i, End: at.a, ReplStart: j, ReplEnd: at.b})
		}
		i, j = at.a+1, at.b+1
	}
	x, y := 0, 0 // in the shared items
	for _, h := range append(lcs.DiffLines(sharedA, sharedB), lcs.Diff{Start: len(sharedA)}) {
		for ; x < h.Start; x, y = x+1, y+1 {
			stays(pair{placesA[x], placesB[y]})
		}
		x, y = h.End, h.ReplEnd
	}
	stays(pair{len(a), len(b)})
	return all
}

// shared returns the items of list that other has too, and their places.
func shared(list, other []string) (items []string, places []int) {
	has := make(map[string]bool, len(other))
	for _, item := range other {
		has[item] = true
	}
	for i, item := range list {
		if has[item] {
			items, places = append(items, item), append(places, i)
		}
	}
	return items, places
}

// lookAhead is how many blocks Pair considers for each partner.
const lookAhead = 20

// Pair matches the blocks that went with those that came in their place, in order.
// Where one side has more, the blocks most alike are partners, and the rest stand alone.
func Pair(gone, come []string) (edits []Edit) {
	for len(gone)+len(come) > 0 {
		switch extra := len(come) - len(gone); {
		case len(gone) == 0, extra > 0 && mostAlike(gone[0], come[:min(extra, lookAhead)+1]) > 0:
			edits, come = append(edits, Edit{After: come[0]}), come[1:]
		case len(come) == 0, extra < 0 && mostAlike(come[0], gone[:min(-extra, lookAhead)+1]) > 0:
			edits, gone = append(edits, Edit{Before: gone[0]}), gone[1:]
		default:
			edits, gone, come = append(edits, Edit{gone[0], come[0]}), gone[1:], come[1:]
		}
	}
	return edits
}

// mostAlike returns the index of the first candidate that shares the longest start and end with block.
func mostAlike(block string, candidates []string) (best int) {
	most := 0
	for i, c := range candidates {
		start, end, limit := 0, 0, min(len(block), len(c))
		for start < limit && block[start] == c[start] {
			start++
		}
		for start+end < limit && block[len(block)-1-end] == c[len(c)-1-end] {
			end++
		}
		if start+end > most {
			best, most = i, start+end
		}
	}
	return best
}
