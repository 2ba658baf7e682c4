package hostscan

import "bytes"

// A URL that is a field of a table or a list ends at the next separator, which elsewhere may be part of a path.

// fieldSeparator returns the comma or semicolon that ends the text before a URL, or 0.
func fieldSeparator(before []byte) byte {
	switch {
	case hasSuffix(before, ","):
		return ','
	case hasSuffix(before, ";") && !hasSuffix(referenceChars.trimEnd(before[:len(before)-1]), "&"):
		return ';'
	}
	return 0
}

// firstColumnSeparator returns the input's separator if that is a table and the candidate starts a row, or 0.
func (st *stream) firstColumnSeparator(c *candidate) byte {
	startsLine := len(c.before) == 0 || string(c.before) == "\ufeff" || hasSuffix(c.before, "\n") || hasSuffix(c.before, "\r")
	if !startsLine || c.wrapped != nil || st.Kind != Raw {
		return 0
	}
	if !st.layout.isKnown && bytes.ContainsAny(firstLine(c.rest), ",;") {
		st.layout = layoutOf(st.buf, st.end != moreToRead)
		c.needsMore = c.needsMore || !st.layout.isKnown
	}
	return st.layout.separator
}

// A layout is what the head of an input says of its lines.
type layout struct {
	isKnown   bool
	separator byte // 0 unless they are the rows of a table
}

// layoutOf takes text for a table if its first two rows have the same number of semicolons, or else
// of commas. Blank lines, and titles above the rows, are passed over.
func layoutOf(text []byte, isWhole bool) layout {
	isWhole = isWhole || len(text) >= headSize
	var first separators
	for text = firstBytes(text, headSize); len(text) > 0; {
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 && !isWhole {
			break
		} else if end < 0 {
			end = len(text)
		}
		line := text[:end]
		text = text[min(end+1, len(text)):]
		switch row := countSeparators(line); {
		case len(bytes.TrimSpace(line)) == 0:
		case first == separators{} && (row != first || !bytes.Contains(line, []byte("://"))):
			first = row
		case row.semicolons > 0 && row.semicolons == first.semicolons:
			return layout{true, ';'}
		case row.commas > 0 && row.commas == first.commas:
			return layout{true, ','}
		default:
			return layout{isKnown: true}
		}
	}
	return layout{isKnown: isWhole}
}

type separators struct{ commas, semicolons int }

// countSeparators leaves out those in quotes, and those before a space and a word, as prose has them.
func countSeparators(line []byte) (n separators) {
	inQuotes := false
	for i, c := range line {
		switch {
		case c == '"':
			inQuotes = !inQuotes
		case inQuotes || hasPrefix(line[i+1:], " ") && alphanumeric.starts(line[i+2:]):
		case c == ',':
			n.commas++
		case c == ';':
			n.semicolons++
		}
	}
	return n
}
