package termscan

import (
	"math"
	"slices"
)

// An automaton finds many strings in one pass: Aho-Corasick, as a dense table.
//
// The table has a row for each state, with the next state for each class of byte.
// A state is twice the number of its row, plus one if a string ends in it.
// Strings are numbered from 1, so that 0 is none.
//
// With many strings its time goes in cache misses. So the table is narrowed to
// 16 bits where that will do, and the busiest rows and columns are put together.
type automaton struct {
	column [256]uint16
	width  uint32
	table  []uint32
	narrow []uint16 // in place of table

	ending  []uint32 // for each row, the longest string that ends there
	shorter []uint32 // for each string, the next that ends wherever it does
	longest int      // the length of the longest string
}

const accepting = 1

// newAutomaton takes strings that are not empty.
func newAutomaton(strs []string) *automaton {
	a := &automaton{shorter: make([]uint32, len(strs)+1), ending: []uint32{0}}
	a.assignColumns(strs)
	a.table = make([]uint32, a.width)
	for depth := 1; depth <= 5; depth++ {
		for _, s := range strs {
			a.insert(s[:min(depth, len(s))])
		}
	}
	for i, s := range strs {
		row := a.insert(s)
		a.shorter[i+1], a.ending[row] = a.ending[row], uint32(i+1)
		a.longest = max(a.longest, len(s))
	}
	a.link()
	if 2*len(a.ending) <= math.MaxUint16 {
		a.narrow = make([]uint16, len(a.table))
		for i, state := range a.table {
			a.narrow[i] = uint16(state)
		}
		a.table = nil
	}
	return a
}

// assignColumns gives a column to each byte in use, commonest first, and the
// first to all the others.
func (a *automaton) assignColumns(strs []string) {
	var uses [256]int
	var used []byte
	for _, s := range strs {
		for _, c := range []byte(s) {
			if uses[c]++; uses[c] == 1 {
				used = append(used, c)
			}
		}
	}
	slices.SortFunc(used, func(x, y byte) int { return uses[y] - uses[x] })
	for i, c := range used {
		a.column[c] = uint16(i + 1)
	}
	a.width = uint32(len(used) + 1)
}

// insert adds s to the trie, and returns the row that it leads to.
func (a *automaton) insert(s string) (row uint32) {
	for _, c := range []byte(s) {
		cell := row*a.width + uint32(a.column[c])
		if a.table[cell] == 0 {
			a.table[cell] = 2 * uint32(len(a.ending))
			if len(a.table)+int(a.width) > cap(a.table) {
				a.table = slices.Grow(a.table, len(a.table)) // append would grow it by a quarter
			}
			a.table, a.ending = a.table[:len(a.table)+int(a.width)], append(a.ending, 0)
		}
		row = a.table[cell] / 2
	}
	return row
}

// link completes the trie, breadth first: each row inherits the strings and
// the missing transitions of its longest proper suffix.
func (a *automaton) link() {
	type pair struct{ row, suffix uint32 }
	for queue := []pair{{}}; len(queue) > 0; queue = queue[1:] {
		row, suffix := a.table[queue[0].row*a.width:][:a.width], a.table[queue[0].suffix*a.width:][:a.width]
		for column, child := range row {
			var inherited uint32
			if queue[0].row != 0 {
				inherited = suffix[column]
			}
			if child == 0 {
				row[column] = inherited
				continue
			}
			last := &a.ending[child/2]
			for *last != 0 {
				last = &a.shorter[*last]
			}
			if *last = a.ending[inherited/2]; a.ending[child/2] != 0 {
				row[column] |= accepting
			}
			queue = append(queue, pair{child / 2, inherited / 2})
		}
	}
}

// trace fills states with the state after each byte of text from start on.
func (a *automaton) trace(states []uint32, text []byte, start int) {
	if a.narrow != nil {
		trace(a, a.narrow, states, text, start)
	} else {
		trace(a, a.table, states, text, start)
	}
}

// lanes is how many stretches are read in step with each other, as each step must
// wait for the one before it to load.
const lanes = 4

func trace[State uint16 | uint32](a *automaton, table []State, states []uint32, text []byte, start int) {
	width, column := a.width, &a.column
	next := func(state uint32, c byte) uint32 { return uint32(table[state/2*width+uint32(column[c])]) }

	// The state at any place is decided by the last few bytes before it.
	var s0, s1, s2, s3 uint32
	for _, c := range text[max(0, start-a.longest):start] {
		s0 = next(s0, c)
	}
	text = text[start:][:len(states)]
	n := len(states) / lanes
	if n < a.longest {
		n, s3 = 0, s0
	}
	for i := n - a.longest; i >= 0 && i < n; i++ {
		s1, s2, s3 = next(s1, text[i]), next(s2, text[i+n]), next(s3, text[i+2*n])
	}
	for i := range n {
		s0, s1, s2, s3 = next(s0, text[i]), next(s1, text[i+n]), next(s2, text[i+2*n]), next(s3, text[i+3*n])
		states[i], states[i+n], states[i+2*n], states[i+3*n] = s0, s1, s2, s3
	}
	for i := lanes * n; i < len(states); i++ {
		s3 = next(s3, text[i])
		states[i] = s3
	}
}
