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

// layoutOf takes text for a table if one of its first rows has as many semicolons, or else commas, as a
// header above it. A header is a line with no URL, or else the first row. Titles above the rows are passed over.
func layoutOf(text []byte, isWhole bool) layout {
	const rowsToTry = 4
	isWhole = isWhole || len(text) >= headSize
	if text = firstBytes(text, headSize); !isWhole {
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	var headers []separators
	rows, limit := 0, rowsToTry
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		row, hasURL := countSeparators(line), bytes.Contains(line, []byte("://"))
		if rows == 0 && row == (separators{}) && !hasURL {
			continue
		}
		for _, header := range headers {
			if row.semicolons > 0 && row.semicolons == header.semicolons {
				return layout{true, ';'}
			} else if row.commas > 0 && row.commas == header.commas {
				return layout{true, ','}
			}
		}
		if rows == 0 && hasURL { // it may start a list of URLs, so only the next row can confirm it
			limit = 2
		}
		if rows == 0 || !hasURL {
			headers = append(headers, row)
		}
		if rows++; rows == limit {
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
