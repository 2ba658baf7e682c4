package termscan

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// maxSpelledClass is the size of the largest character class whose members get
// the normal form. Larger ones, such as \pL, hold their members' forms already.
const maxSpelledClass = 512

// An expression is a term that is a regular expression.
type expression struct {
	*regexp.Regexp
	clue  clue
	bound *bound // nil if every match counts
}

// compile returns the expression for text in the form f, which may be nil.
func compile(expr string, f *form, wholeWord bool) (*expression, error) {
	flags := syntax.Perl
	if f != nil {
		// Before parsing, so that [é] is one character and [^”] stops at a quote.
		expr = norm.NFC.String(strings.Map(straightQuote, expr))
		flags |= syntax.DotNL
		if f.foldCase {
			flags |= syntax.FoldCase
		}
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, err
	}
	isLazy := false
	walk(tree, func(node *syntax.Regexp) {
		isLazy = isLazy || node.Flags&syntax.NonGreedy != 0
		if f != nil {
			f.respell(node)
		}
	})
	re, err := regexp.Compile(tree.String())
	if err != nil {
		return nil, err
	}
	if wholeWord && !isLazy {
		re.Longest() // or else cat|category would never find the second word
	}
	return &expression{Regexp: re, clue: clueOf(tree)}, nil
}

// matchesIn yields the matches in a window of text. With a bound, a match's number is
// in its first group, or in the whole if that has no digit.
func (e *expression) matchesIn(text []byte, window span) iter.Seq[span] {
	find := e.FindAllIndex
	if e.bound != nil {
		find = e.FindAllSubmatchIndex
	}
	return func(yield func(span) bool) {
		for _, found := range find(text[window.start:window.end], -1) {
			at := span{window.start + found[0], window.start + found[1]}
			number := at
			if len(found) > 2 && found[2] >= 0 && slices.ContainsFunc(text[window.start:][found[2]:found[3]], isDigit) {
				number = span{window.start + found[2], window.start + found[3]}
			}
			if (e.bound == nil || e.bound.passes(text, number)) && !yield(at) {
				return
			}
		}
	}
}

// walk visits each node after those below it.
func walk(node *syntax.Regexp, visit func(*syntax.Regexp)) {
	for _, sub := range node.Sub {
		walk(sub, visit)
	}
	visit(node)
}

// respell makes a literal or a character class match its normal form.
func (f *form) respell(node *syntax.Regexp) {
	switch node.Op {
	case syntax.OpLiteral:
		var parts []*syntax.Regexp
		for i, line := range lineEnd().Split(string(node.Rune), -1) {
			if i > 0 { // a line end may be a space by now, or the end of a block
				parts = append(parts, &syntax.Regexp{Op: syntax.OpCharClass, Rune: []rune{normalBreak, normalBreak, ' ', ' '}})
			}
			part := literal(f.of(line))
			if !f.foldCase {
				part.Flags = node.Flags & syntax.FoldCase
			}
			parts = append(parts, part)
		}
		*node = syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
	case syntax.OpCharClass:
		if members, ok := membersOf(node.Rune, maxSpelledClass); ok {
			f.respellMembers(node, members)
		} else if excluded, ok := membersOf(complement(node.Rune), maxSpelledClass); ok {
			f.respellExcluded(node, excluded)
		}
	}
}

var lineEnd = lazy.Regexp(`\s*\n\s*`)

// respellMembers adds to a class the forms of its members.
func (f *form) respellMembers(node *syntax.Regexp, members []rune) {
	var longer []*syntax.Regexp
	var ranges []rune
	for _, r := range members {
		s := f.slow(string(r))
		if first, size := utf8.DecodeRuneInString(s); size < len(s) {
			longer = append(longer, literal(s))
		} else if s != "" {
			ranges = append(ranges, first)
		}
		if r == normalBreak || s == "" {
			ranges = append(ranges, r)
		}
	}
	*node = syntax.Regexp{Op: syntax.OpAlternate, Sub: append(longer, &syntax.Regexp{Op: syntax.OpCharClass, Rune: rangesOf(ranges)})}
}

// respellExcluded takes from a class such as [^，] the forms of what it excludes.
func (f *form) respellExcluded(node *syntax.Regexp, excluded []rune) {
	for _, r := range excluded {
		if r == ' ' {
			excluded = append(excluded, normalBreak)
		} else if normal := f.single(r); r >= utf8.RuneSelf && normal != irregular {
			excluded = append(excluded, normal)
		}
	}
	node.Rune = complement(rangesOf(excluded))
}

// membersOf lists the characters in a class's ranges, unless there are over limit.
func membersOf(ranges []rune, limit int) (members []rune, ok bool) {
	for bounds := range slices.Chunk(ranges, 2) {
		if len(members)+int(bounds[1]-bounds[0]) >= limit {
			return nil, false
		}
		for r := bounds[0]; r <= bounds[1]; r++ {
			members = append(members, r)
		}
	}
	return members, true
}

func rangesOf(members []rune) (ranges []rune) {
	slices.Sort(members)
	for _, r := range members {
		if last := len(ranges) - 1; last > 0 && r <= ranges[last]+1 {
			ranges[last] = r
		} else {
			ranges = append(ranges, r, r)
		}
	}
	return ranges
}

func complement(ranges []rune) (rest []rune) {
	next := rune(0)
	for bounds := range slices.Chunk(ranges, 2) {
		if bounds[0] > next {
			rest = append(rest, next, bounds[0]-1)
		}
		next = bounds[1] + 1
	}
	if next <= utf8.MaxRune {
		rest = append(rest, next, utf8.MaxRune)
	}
	return rest
}

func literal(s string) *syntax.Regexp {
	if s == "" {
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	return &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(s)}
}
