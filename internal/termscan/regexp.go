package termscan

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxSpelledClass is the size of the largest character class whose members get
// the normal form. Larger ones, such as \pL, hold their members' forms already.
const maxSpelledClass = 512

// compile returns the expression for text in the form f, which may be nil, and a
// string that all its matches contain, which may be empty.
func compile(expr string, f *form, wholeWord bool) (re *regexp.Regexp, required string, err error) {
	flags := syntax.Perl
	if f != nil {
		// Before parsing, so that [é] is one character and [^”] stops at a quote.
		expr = norm.NFC.String(strings.Map(straightQuote, expr))
		if f.foldCase {
			flags |= syntax.FoldCase
		}
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, "", err
	}
	lazy := false
	walk(tree, func(node *syntax.Regexp) {
		lazy = lazy || node.Flags&syntax.NonGreedy != 0
		if f != nil {
			f.respell(node)
		}
	})
	if re, err = regexp.Compile(tree.String()); err != nil {
		return nil, "", err
	}
	if wholeWord && !lazy {
		re.Longest() // or else cat|category would never find the second word
	}
	return re, requiredLiteral(tree), nil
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
		fold := node.Flags & syntax.FoldCase
		*node = *literal(f.of(string(node.Rune)))
		if !f.foldCase {
			node.Flags = fold
		}
	case syntax.OpCharClass:
		var members []rune
		for bounds := range slices.Chunk(node.Rune, 2) {
			if len(members)+int(bounds[1]-bounds[0]) >= maxSpelledClass {
				return
			}
			for r := bounds[0]; r <= bounds[1]; r++ {
				members = append(members, r)
			}
		}
		// Rune may point into the node, which is about to be replaced.
		choices := []*syntax.Regexp{{Op: syntax.OpCharClass, Rune: slices.Clone(node.Rune)}}
		for _, r := range members {
			s := f.slow(string(r))
			if first, size := utf8.DecodeRuneInString(s); size < len(s) || s != "" && !slices.Contains(members, first) {
				choices = slices.Insert(choices, 0, literal(s))
			}
		}
		*node = syntax.Regexp{Op: syntax.OpAlternate, Sub: choices}
	}
}

func literal(s string) *syntax.Regexp {
	if s == "" {
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	return &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(s)}
}

// requiredLiteral returns a string that every match of node contains.
func requiredLiteral(node *syntax.Regexp) (longest string) {
	switch node.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches any invalid byte.
		if node.Flags&syntax.FoldCase == 0 && !slices.Contains(node.Rune, utf8.RuneError) {
			return string(node.Rune)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range node.Sub {
			if s := requiredLiteral(sub); len(s) > len(longest) {
				longest = s
			}
		}
	}
	return longest
}
