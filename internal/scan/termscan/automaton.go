package termscan

import (
	"encoding/binary"
	"math"
	"slices"
)

// An automaton finds many strings in one pass: Aho-Corasick, as a dense table.
//
// The table has a row for each state, with the next state for each class of byte.
// A state is twice the number of its row, plus one if a string ends in it.
// Strings are numbered from 1, so that 0 is none.
//
// With many strings its time goes in cache misses. So the table has 16 bits where that
// will do, the busiest rows come first, and it is stored in strips of columns, so that
// the commonest bytes of a row share one line of the cache.
type automaton struct {
	column [256]uint32 // for each byte, its cell in the first row
	table  []uint32
	narrow []uint16 // in place of table

	ending  []uint32 // for each row, the longest string that ends there
	shorter []uint32 // for each string, the next that ends wherever it does
	longest int      // the length of the longest string
}

const (
	accepting  = 1
	stripWidth = 32
)

// newAutomaton takes strings that are not empty.
func newAutomaton(strs []string) *automaton {
	rows := countPrefixes(strs)
	a := &automaton{shorter: make([]uint32, len(strs)+1), ending: make([]uint32, 1, rows)}
	if columns := a.assignColumns(strs, rows); 2*rows <= math.MaxUint16 {
		a.narrow = build[uint16](a, strs, columns, rows)
	} else {
		a.table = build[uint32](a, strs, columns, rows)
	}
	return a
}

// countPrefixes returns how many distinct prefixes the strings have, with the empty one.
func countPrefixes(strs []string) int {
	prefixes, last := 1, ""
	for _, s := range slices.Sorted(slices.Values(strs)) {
		shared := 0
		for shared < min(len(s), len(last)) && s[shared] == last[shared] {
			shared++
		}
		prefixes, last = prefixes+len(s)-shared, s
	}
	return prefixes
}

// assignColumns gives a column to each byte in use, commonest first, and the
// first to all the others. It returns them all.
func (a *automaton) assignColumns(strs []string, rows int) []uint32 {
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
	columns := []uint32{0}
	for _, c := range used {
		strip, place := len(columns)/stripWidth, len(columns)%stripWidth
		a.column[c] = uint32(strip*rows*stripWidth + place)
		columns = append(columns, a.column[c])
	}
	return columns
}

// cell returns where the table has a column of a state's row.
func cell(state, column uint32) uint32 { return state&^accepting*(stripWidth/2) + column }

// build returns the table: a trie of the strings, with its missing transitions filled in.
func build[State uint16 | uint32](a *automaton, strs []string, columns []uint32, rows int) []State {
	table := make([]State, (len(columns)+stripWidth-1)/stripWidth*stripWidth*rows)
	clear(table) // a page of memory that is read before it is written costs two faults
	insert := func(s string) (state uint32) {
		for _, c := range []byte(s) {
			next := &table[cell(state, a.column[c])]
			if *next == 0 {
				*next, a.ending = State(2*len(a.ending)), append(a.ending, 0)
			}
			state = uint32(*next)
		}
		return state
	}
	for depth := 1; depth <= 5; depth++ {
		for _, s := range strs {
			insert(s[:min(depth, len(s))])
		}
	}
	for i, s := range strs {
		row := insert(s) / 2
		a.shorter[i+1], a.ending[row] = a.ending[row], uint32(i+1)
		a.longest = max(a.longest, len(s))
	}
	link(a, table, columns)
	return table
}

// link completes the trie, breadth first: each row inherits the strings and
// the missing transitions of its longest proper suffix.
func link[State uint16 | uint32](a *automaton, table []State, columns []uint32) {
	type pair struct{ state, suffix uint32 }
	for queue := []pair{{}}; len(queue) > 0; queue = queue[1:] {
		for _, column := range columns {
			child, inherited := &table[cell(queue[0].state, column)], State(0)
			if queue[0].state != 0 {
				inherited = table[cell(queue[0].suffix, column)]
			}
			if *child == 0 {
				*child = inherited
				continue
			}
			last := &a.ending[*child/2]
			for *last != 0 {
				last = &a.shorter[*last]
			}
			*last = a.ending[inherited/2]
			if a.ending[*child/2] != 0 {
				*child |= accepting
			}
			queue = append(queue, pair{uint32(*child), uint32(inherited)})
		}
	}
}

const (
	// A block of text is read in four lanes that go in step, as each step must wait for the
	// one before it to load. Its fixed size spares the loop nearly all checks of bounds.
	lane      = 512
	blockSize = 4 * lane
)

// A path is the state after each byte of a block.
type path struct {
	states   [blockSize]uint32
	lowBytes [blockSize]byte // of the states, so that eight can be tested at once
}

func (p *path) set(i int, state uint32) { p.states[i], p.lowBytes[i] = state, byte(state) }

// acceptingFrom returns a bit for each of 64 states, which is set if that is accepting and comes before end.
func (p *path) acceptingFrom(start, end int) (set uint64) {
	const gather = 0x0102040810204080 // multiplying by it moves the lowest bit of each byte into the highest byte
	low := (*[64]byte)(p.lowBytes[start:])
	for i := 0; i < 64; i += 8 {
		set |= (binary.LittleEndian.Uint64(low[i:]) & ones * gather >> 56) << i
	}
	return set & (1<<uint(end-start) - 1)
}

// trace finds the path through a text of up to blockSize, given the
// state before it. The text must have the capacity of a whole block.
func (a *automaton) trace(p *path, text []byte, state uint32) {
	if a.narrow != nil {
		trace(a, a.narrow, p, text, state)
	} else {
		trace(a, a.table, p, text, state)
	}
}

func trace[State uint16 | uint32](a *automaton, table []State, p *path, text []byte, s0 uint32) {
	column := &a.column
	next := func(state uint32, c byte) uint32 { return uint32(table[cell(state, column[c])]) }
	if a.longest > lane || len(text) < lane {
		for i, c := range text {
			s0 = next(s0, c)
			p.set(i, s0)
		}
		return
	}
	// The state at the start of a lane is decided by the last few bytes before it.
	block := (*[blockSize]byte)(text[:blockSize])
	var s1, s2, s3 uint32
	for i := lane - a.longest; i < lane; i++ {
		s1, s2, s3 = next(s1, block[i]), next(s2, block[i+lane]), next(s3, block[i+2*lane])
	}
	for i := range lane {
		s0, s1, s2, s3 = next(s0, block[i]), next(s1, block[i+lane]), next(s2, block[i+2*lane]), next(s3, block[i+3*lane])
		p.set(i, s0)
		p.set(i+lane, s1)
		p.set(i+2*lane, s2)
		p.set(i+3*lane, s3)
	}
}
