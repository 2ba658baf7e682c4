package mdscan

import (
	"bytes"
	"iter"
)

// A charSet is a set of bytes.
type charSet [256]bool

func setOf(chars string) (set charSet) {
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return set
}

// skip returns the first offset from i on whose byte is not in the set.
func (set *charSet) skip(text []byte, i int) int {
	for i < len(text) && set[text[i]] {
		i++
	}
	return i
}

// find returns the first offset from i on whose byte is in the set, or the text's length.
func (set *charSet) find(text []byte, i int) int {
	for rest := text[i:]; len(rest) >= 4; rest, i = rest[4:], i+4 {
		if set[rest[0]] || set[rest[1]] || set[rest[2]] || set[rest[3]] {
			break
		}
	}
	for i < len(text) && !set[text[i]] {
		i++
	}
	return i
}

// has reports whether text has a byte of the set at an offset, which may lie outside it.
func (set *charSet) has(text []byte, i int) bool { return 0 <= i && i < len(text) && set[text[i]] }

const letters, digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"

var (
	isSpace       = setOf(" \t\n")
	isLetter      = setOf(letters)
	isDigit       = setOf(digits)
	isPunctuation = setOf("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
)

func hasAt(text []byte, i int, prefix string) bool {
	return i >= 0 && len(text)-i >= len(prefix) && string(text[i:i+len(prefix)]) == prefix
}

func isBlank(text []byte) bool { return isSpace.skip(text, 0) == len(text) }

// runLength returns how often the first byte of text stands at its start.
func runLength(text []byte) (n int) {
	for n < len(text) && text[n] == text[0] {
		n++
	}
	return n
}

func withoutClosingHashes(title []byte) []byte {
	title = bytes.TrimRight(title, " \t")
	if bare := bytes.TrimRight(title, "#"); len(bare) == 0 || isSpace[bare[len(bare)-1]] {
		return bytes.TrimRight(bare, " \t")
	}
	return title
}

// isRule reports whether a line is a thematic break.
func isRule(line []byte) bool {
	marks := 0
	for _, c := range line {
		if c == line[0] {
			marks++
		} else if !isSpace[c] {
			return false
		}
	}
	return marks >= 3 && (line[0] == '-' || line[0] == '*' || line[0] == '_')
}

// listMarkerLength returns the length of the "-" or "12." that starts a line, or 0.
func listMarkerLength(line []byte) int {
	n := isDigit.skip(line, 0)
	isMarker := line[0] == '-' || line[0] == '*' || line[0] == '+' || 0 < n && n < 10 && (hasAt(line, n, ".") || hasAt(line, n, ")"))
	if !isMarker || n+1 < len(line) && !isSpace[line[n+1]] {
		return 0
	}
	return n + 1
}

var endsFootnoteName = setOf("] \t")

// footnoteMarkerLength returns the length of the "[^name]:" that starts a line, or 0.
func footnoteMarkerLength(line []byte) int {
	if !hasAt(line, 0, "[^") {
		return 0
	}
	if end := endsFootnoteName.find(line, len("[^")); end > len("[^") && hasAt(line, end, "]:") {
		return end + len("]:")
	}
	return 0
}

// cells yields the start and end of each cell of a table's row.
func cells(text []byte, start, end int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		row := bytes.TrimRight(text[:end], " \t")
		if hasAt(row, start, "|") {
			start++
		}
		for i := start; start < len(row); i++ {
			if bar := bytes.IndexByte(row[i:], '|'); bar < 0 {
				i = len(row)
			} else if i += bar; hasAt(row, i-1, `\`) {
				continue
			}
			if !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
}

func countCells(row []byte) (n int) {
	for range cells(row, 0, len(row)) {
		n++
	}
	return n
}

var inDelimiterRow = setOf("|:- \t")

// delimiterColumns returns how many columns a line such as "|:--|--|" has, or 0 if it is no such line.
func delimiterColumns(line []byte) (n int) {
	if inDelimiterRow.skip(line, 0) < len(line) || listMarkerLength(line) > 0 {
		return 0
	}
	for start, end := range cells(line, 0, len(line)) {
		dashes := bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(line[start:end]), []byte(":")), []byte(":"))
		if n++; !hasAt(dashes, 0, "-") || runLength(dashes) < len(dashes) {
			return 0
		}
	}
	return n
}
