package termscan

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A clue tells where an expression can match, so that it need not read a whole
// text: every match is one of the literals, with what may come before and after.
type clue struct {
	literals      []string // none if nothing is known
	before, after reach
}

// A reach bounds what a part of an expression can match.
type reach struct {
	bytes [4]uint64 // a bit for each that it may hold
	size  int       // in bytes, at most
}

const (
	unbounded = 1 << 30
	// A class or a sequence is spelled out only if it matches at most this many strings.
	maxClassSpellings, maxSpellings = 16, 32
	// Spelling out stops once the strings are this long, which is rare enough.
	longEnough = 4
)

func (r *reach) has(c byte) bool { return r.bytes[c/64]&(1<<(c%64)) != 0 }

// allow adds the bytes of the characters from lo to hi.
func (r *reach) allow(lo, hi rune) {
	for c := lo; c <= min(hi, utf8.RuneSelf-1); c++ {
		r.bytes[c/64] |= 1 << (c % 64)
	}
	r.size = max(r.size, 1)
	if hi >= utf8.RuneSelf {
		r.bytes[2], r.bytes[3], r.size = ^uint64(0), ^uint64(0), utf8.UTFMax
	}
}

// or returns the reach of a choice between r and other.
func (r reach) or(other reach) reach {
	for i, word := range other.bytes {
		r.bytes[i] |= word
	}
	r.size = max(r.size, other.size)
	return r
}

// then returns the reach of r followed by other.
func (r reach) then(other reach) reach {
	both := r.or(other)
	both.size = min(r.size, unbounded-other.size) + other.size
	return both
}

func reachOf(nodes ...*syntax.Regexp) (all reach) {
	for _, node := range nodes {
		var r reach
		switch node.Op {
		case syntax.OpLiteral:
			for _, c := range node.Rune {
				var one reach
				one.allow(c, c)
				for other := unicode.SimpleFold(c); other != c && node.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
					one.allow(other, other)
				}
				r = r.then(one)
			}
		case syntax.OpCharClass:
			for bounds := range slices.Chunk(node.Rune, 2) {
				r.allow(bounds[0], bounds[1])
			}
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			r.allow(0, utf8.MaxRune)
		case syntax.OpAlternate:
			for _, sub := range node.Sub {
				r = r.or(reachOf(sub))
			}
		case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
			if r = reachOf(node.Sub...); node.Op == syntax.OpRepeat && node.Max > 0 && r.size < unbounded/node.Max {
				r.size *= node.Max
			} else {
				r.size = unbounded
			}
		default:
			r = reachOf(node.Sub...)
		}
		all = all.then(r)
	}
	return all
}

// spellings returns all the strings that node can match, or nil if they are many.
func spellings(node *syntax.Regexp) (all []string) {
	switch node.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}
	case syntax.OpLiteral:
		// U+FFFD also matches any invalid byte.
		if node.Flags&syntax.FoldCase == 0 && !slices.Contains(node.Rune, utf8.RuneError) {
			return []string{string(node.Rune)}
		}
	case syntax.OpCharClass:
		if members, _ := membersOf(node.Rune, maxClassSpellings); !slices.Contains(members, utf8.RuneError) {
			for _, r := range members {
				all = append(all, string(r))
			}
		}
	case syntax.OpQuest, syntax.OpAlternate, syntax.OpCapture:
		if node.Op == syntax.OpQuest {
			all = []string{""}
		}
		for _, sub := range node.Sub {
			some := spellings(sub)
			all = append(all, some...)
			if some == nil {
				return nil
			}
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, sub := range node.Sub {
			all = product(all, spellings(sub))
		}
	}
	return all
}

// product returns each head with each tail, or nil if that multiplies them too far.
func product(heads, tails []string) (all []string) {
	if len(heads)*len(tails) > max(maxSpellings, len(heads), len(tails)) {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

// shortest returns the length of the shortest literal, which is 0 if there are none.
func shortest(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}

// clueOf returns the clue whose literals are likely to be rarest.
func clueOf(node *syntax.Regexp) (c clue) {
	switch node.Op {
	case syntax.OpConcat:
		return clueOfSequence(node.Sub)
	case syntax.OpCapture:
		return clueOf(node.Sub[0])
	case syntax.OpPlus, syntax.OpRepeat:
		if node.Op == syntax.OpPlus || node.Min > 0 {
			c = clueOf(node.Sub[0])
			c.after = c.after.then(reachOf(node))
		}
	case syntax.OpAlternate:
		for _, sub := range node.Sub {
			choice := clueOf(sub)
			if choice.literals == nil {
				return clue{}
			}
			c = clue{append(c.literals, choice.literals...), c.before.or(choice.before), c.after.or(choice.after)}
		}
	default:
		if all := spellings(node); shortest(all) > 0 {
			c.literals = all
		}
	}
	return c
}

func clueOfSequence(parts []*syntax.Regexp) (best clue) {
	spelled := make([][]string, len(parts))
	for i, part := range parts {
		spelled[i] = spellings(part)
	}
	var first, end int // the parts that best covers
	consider := func(c clue, i, j int) {
		size, bestSize := shortest(c.literals), shortest(best.literals)
		if size > bestSize || size == bestSize && size > 0 && len(c.literals) < len(best.literals) {
			best, first, end = c, i, j
		}
	}
	for i, part := range parts {
		consider(clueOf(part), i, i+1)
		run := spelled[i]
		for j := i + 1; j < min(len(parts), i+2*longEnough) && run != nil; j++ {
			if len(spelled[j]) > 1 && shortest(run) >= longEnough {
				break
			}
			run = product(run, spelled[j])
			consider(clue{literals: run}, i, j+1)
		}
	}
	best.before, best.after = reachOf(parts[:first]...).then(best.before), best.after.then(reachOf(parts[end:]...))
	return best
}

// A span is a stretch of a text.
type span struct{ start, end int }

// An expression is shown a byte on each side of a window, for \b, ^ and $. No match
// can take that byte in, as windows are joined unless they are over margin apart.
const margin = 2

// addWindow adds to windows, which are in order and apart, the stretch of text in
// which a match round the literal at hit must lie. Hits come in order of their ends.
func (c *clue) addWindow(windows []span, text []byte, hit span) []span {
	w := hit
	for {
		floor, last := max(0, hit.start-c.before.size), span{}
		if len(windows) > 0 {
			last = windows[len(windows)-1]
		}
		for w.start > max(floor, last.end) && c.before.has(text[w.start-1]) {
			w.start--
		}
		if len(windows) == 0 || w.start > last.end+margin {
			break
		}
		w, windows = span{min(w.start, last.start), max(w.end, last.end)}, windows[:len(windows)-1]
	}
	for w.end < len(text) && w.end-hit.end < c.after.size && c.after.has(text[w.end]) {
		w.end++
	}
	return append(windows, w)
}
