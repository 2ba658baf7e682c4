package termscan

// An automaton finds many strings in one pass: Aho-Corasick, as a dense table.
//
// A state is the offset of its row in the table. The first column holds the
// longest string that ends in that state, and the others the next state for each
// class of byte. Strings are numbered from 1, so that 0 is none.
type automaton struct {
	column  [256]uint16
	table   []uint32
	shorter []uint32 // for each string, the next that ends wherever it does
	longest int      // the length of the longest string
}

// accepting marks a transition to a state in which a string ends.
const accepting = 1 << 31

// newAutomaton leaves out the empty strings, but gives them their numbers.
func newAutomaton(strs []string) *automaton {
	a := &automaton{shorter: make([]uint32, len(strs)+1)}
	width := a.assignColumns(strs)
	a.table = make([]uint32, width)
	for _, s := range strs {
		a.longest = max(a.longest, len(s))
	}
	// The states near the root are the busiest, and are put together for the cache.
	for depth := 1; depth <= 5; depth++ {
		for _, s := range strs {
			a.insert(s[:min(depth, len(s))], width)
		}
	}
	for i, s := range strs {
		if s != "" {
			state := a.insert(s, width)
			a.shorter[i+1], a.table[state] = a.table[state], uint32(i+1)
		}
	}
	a.link(width)
	return a
}

// assignColumns gives a column to each byte in use, and one to all the others.
func (a *automaton) assignColumns(strs []string) (width uint32) {
	const others = 1
	for c := range a.column {
		a.column[c] = others
	}
	width = others + 1
	for _, s := range strs {
		for _, c := range []byte(s) {
			if a.column[c] == others {
				a.column[c] = uint16(width)
				width++
			}
		}
	}
	return width
}

// insert adds s to the trie, and returns the state that it leads to.
func (a *automaton) insert(s string, width uint32) (state uint32) {
	for _, c := range []byte(s) {
		cell := state + uint32(a.column[c])
		if a.table[cell] == 0 {
			a.table[cell] = uint32(len(a.table))
			a.table = append(a.table, make([]uint32, width)...)
		}
		state = a.table[cell]
	}
	return state
}

// link completes the trie, breadth first: each state inherits the strings and
// the missing transitions of its longest proper suffix.
func (a *automaton) link(width uint32) {
	type pair struct{ state, suffix uint32 }
	for queue := []pair{{}}; len(queue) > 0; queue = queue[1:] {
		state, suffix := queue[0].state, queue[0].suffix
		for column := uint32(1); column < width; column++ {
			var inherited uint32
			if state != 0 {
				inherited = a.table[suffix+column]
			}
			child := a.table[state+column]
			if child == 0 {
				a.table[state+column] = inherited
				continue
			}
			inherited &^= accepting
			last := &a.table[child]
			for *last != 0 {
				last = &a.shorter[*last]
			}
			*last = a.table[inherited]
			if a.table[child] != 0 {
				a.table[state+column] |= accepting
			}
			queue = append(queue, pair{child, inherited})
		}
	}
}

// trace fills states with the state after each byte of text from start on.
//
// Each step waits for the one before to load, so eight stretches are read in
// step with each other.
func (a *automaton) trace(states []uint32, text []byte, start int) {
	n := len(states) / lanes
	var s [lanes]uint32
	table, column := a.table, &a.column
	if n < a.longest { // finding the states to start from would take longer
		n, s[lanes-1] = 0, a.stateAt(text, start)
	} else {
		s[0] = a.stateAt(text, start)
		for i := start - a.longest; i < start; i++ {
			for lane := 1; lane < lanes; lane++ {
				s[lane] = a.next(s[lane], text[i+lane*n])
			}
		}
	}
	text = text[start:][:len(states)]
	step := func(state uint32, i int) uint32 {
		state = table[state&^accepting+uint32(column[text[i]])]
		states[i] = state
		return state
	}
	for i := range n {
		s[0], s[1], s[2], s[3] = step(s[0], i), step(s[1], i+n), step(s[2], i+2*n), step(s[3], i+3*n)
		s[4], s[5], s[6], s[7] = step(s[4], i+4*n), step(s[5], i+5*n), step(s[6], i+6*n), step(s[7], i+7*n)
	}
	for i, state := lanes*n, s[lanes-1]; i < len(states); i++ {
		state = step(state, i)
	}
}

const lanes = 8

// stateAt returns the state after text[:end], which only its last bytes decide.
func (a *automaton) stateAt(text []byte, end int) (state uint32) {
	for _, c := range text[max(0, end-a.longest):end] {
		state = a.next(state, c)
	}
	return state
}

func (a *automaton) next(state uint32, c byte) uint32 {
	return a.table[state&^accepting+uint32(a.column[c])]
}

// longestAt returns the longest string that ends in an accepting state.
func (a *automaton) longestAt(state uint32) uint32 { return a.table[state&^accepting] }
