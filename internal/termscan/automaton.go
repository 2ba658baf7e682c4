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
	for i, s := range strs {
		if s != "" {
			a.insert(s, uint32(i+1), width)
			a.longest = max(a.longest, len(s))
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

// insert adds s to the trie.
func (a *automaton) insert(s string, id, width uint32) {
	var state uint32
	for _, c := range []byte(s) {
		cell := state + uint32(a.column[c])
		if a.table[cell] == 0 {
			a.table[cell] = uint32(len(a.table))
			a.table = append(a.table, make([]uint32, width)...)
		}
		state = a.table[cell]
	}
	a.shorter[id], a.table[state] = a.table[state], id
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
// Each step waits for the one before to load, so four stretches are read in
// step with each other.
func (a *automaton) trace(states []uint32, text []byte, start int) {
	n := len(states) / 4
	s0, s1, s2, s3 := a.stateAt(text, start), a.stateAt(text, start+n), a.stateAt(text, start+2*n), a.stateAt(text, start+3*n)
	text = text[start:][:len(states)]
	for i := range n {
		s0, s1, s2, s3 = a.next(s0, text[i]), a.next(s1, text[i+n]), a.next(s2, text[i+2*n]), a.next(s3, text[i+3*n])
		states[i], states[i+n], states[i+2*n], states[i+3*n] = s0, s1, s2, s3
	}
	for i := 4 * n; i < len(states); i++ {
		s3 = a.next(s3, text[i])
		states[i] = s3
	}
}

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
