package mdscan

import "bytes"

// A kind is a sort of block that holds no other.
type kind uint8

const (
	none kind = iota
	paragraph
	heading
	tableRow
	htmlBlock
	fencedCode
)

// A block is a stretch of the source that may hold links. The marks of any quotes round it are blanked.
type block struct {
	kind       kind
	start, end int
	columns    int // of a table
}

// A container is a quote, a list item or a footnote.
type container struct {
	indent  int  // of its content; 0 for a quote
	isEmpty bool // an item that has had only its marker
}

const (
	codeIndent = 4
	maxNesting = 100
)

// A blockFinder goes through the lines, as in the appendix of the CommonMark specification.
type blockFinder struct {
	*scan
	containers []container
	open       block  // the one that the next line may continue
	lastLine   int    // where the last line of an open paragraph starts
	closer     []byte // what ends an open fence or HTML block; nil for a blank line

	// The line being read has been taken up to a column. Only spaces lie between that and the offset at.
	column, at, atColumn, end int
}

// findBlocks fills s.blocks and s.definitions from the source after an offset.
func (s *scan) findBlocks(start int) {
	f := blockFinder{scan: s}
	for ; start < len(s.source); start = f.end + 1 {
		if f.end = start + bytes.IndexByte(s.source[start:], '\n'); f.end < start {
			f.end = len(s.source)
		}
		f.at, f.atColumn = start, 0
		f.take(0)
		f.readLine()
	}
	f.closeBlock()
}

// take moves past a marker of n bytes.
func (f *blockFinder) take(n int) {
	f.column = f.atColumn + n
	at, column := f.at+n, f.column
	for ; at < f.end && (f.source[at] == ' ' || f.source[at] == '\t'); at++ {
		if column++; f.source[at] == '\t' {
			column = (column + 3) &^ 3
		}
	}
	f.at, f.atColumn = at, column
}

func (f *blockFinder) indent() int      { return f.atColumn - f.column }
func (f *blockFinder) isIndented() bool { return f.indent() >= codeIndent && !f.isMDX }
func (f *blockFinder) rest() []byte     { return f.source[f.at:f.end] }

func (f *blockFinder) takeQuoteMark() {
	f.take(1)
	f.column += min(f.indent(), 1)
}

// continueContainers takes the line's marks and indents, and returns how many containers go on.
func (f *blockFinder) continueContainers() int {
	for i := range f.containers {
		switch c := &f.containers[i]; {
		case c.indent == 0 && f.at < f.end && f.source[f.at] == '>' && !f.isIndented():
			if f.open.kind == paragraph || f.open.kind == htmlBlock {
				f.blank(f.at, f.at+1)
			}
			f.takeQuoteMark()
		case c.indent > 0 && f.at == f.end && !c.isEmpty:
		case c.indent > 0 && f.at < f.end && f.indent() >= c.indent:
			f.column, c.isEmpty = f.column+c.indent, false
		default:
			return i
		}
	}
	return len(f.containers)
}

func (f *blockFinder) readLine() {
	depth := f.continueContainers()
	switch isInside := depth == len(f.containers); {
	case isInside && f.open.kind == fencedCode:
		if rest := f.rest(); bytes.HasPrefix(rest, f.closer) && !f.isIndented() && isBlank(rest[runLength(rest):]) {
			f.closeBlock()
		}
		return
	case isInside && f.open.kind == htmlBlock:
		f.continueHTML()
		return
	}
	for f.at < f.end && !f.isIndented() && mayBeMarkup[f.source[f.at]] {
		if f.startLeaf(depth) {
			return
		}
		if !f.startContainer(depth) {
			break
		}
		depth++
	}
	switch {
	case f.at < f.end && f.open.kind == paragraph: // even if its containers have not gone on
		f.open.end, f.lastLine = f.end, f.at
	case f.at == f.end || f.isIndented():
		f.closeDownTo(depth)
	case f.open.kind == tableRow && depth == len(f.containers):
		f.blocks = append(f.blocks, block{tableRow, f.at, f.end, f.open.columns})
	default:
		f.closeDownTo(depth)
		f.open, f.lastLine = block{kind: paragraph, start: f.at, end: f.end}, f.at
	}
}

var mayBeMarkup = setOf("#`~<{=-_*+>[|:0123456789")

// startLeaf reports whether the rest of the line is taken by a block other than a paragraph.
func (f *blockFinder) startLeaf(depth int) bool {
	rest := f.rest()
	first, run := rest[0], runLength(rest)
	followsText := f.open.kind == paragraph && depth == len(f.containers)
	switch {
	case first == '#' && run <= 6 && (run == len(rest) || isSpace[rest[run]]):
		f.closeDownTo(depth)
		f.take(run)
		f.blocks = append(f.blocks, block{kind: heading, start: f.at, end: f.at + len(withoutClosingHashes(f.rest()))})
	case run >= 3 && (first == '~' || first == '`' && bytes.IndexByte(rest[run:], '`') < 0):
		f.closeDownTo(depth)
		f.open.kind, f.closer = fencedCode, rest[:run]
	case first == '<' || first == '{':
		closer, ok := f.htmlCloser(rest, f.open.kind == paragraph)
		if !ok {
			return false
		}
		f.closeDownTo(depth)
		f.open, f.closer = block{kind: htmlBlock, start: f.at, end: f.end}, closer
		f.continueHTML()
	case followsText && (first == '=' || first == '-') && isBlank(rest[run:]) && f.takeDefinitions():
		f.open.kind, f.open.end = heading, f.open.start+len(bytes.TrimRight(f.source[f.open.start:f.open.end], " \t"))
		f.closeBlock()
	case isRule(rest):
		f.closeDownTo(depth)
	case followsText && f.startsTable():
	default:
		return false
	}
	return true
}

// startsTable reports whether the line makes a table's header of the one before, and opens the table if so.
func (f *blockFinder) startsTable() bool {
	columns := delimiterColumns(f.rest())
	if columns == 0 || columns != countCells(f.source[f.lastLine:f.open.end]) {
		return false
	}
	header := block{tableRow, f.lastLine, f.open.end, columns}
	f.open.end = max(f.lastLine, f.open.start)
	f.closeBlock()
	f.open, f.blocks = header, append(f.blocks, header)
	return true
}

// startContainer takes the marker of a quote, a footnote or a list item, if one comes next.
func (f *blockFinder) startContainer(depth int) bool {
	rest, start := f.rest(), f.column
	var c container
	switch marker, note := listMarkerLength(rest), footnoteMarkerLength(rest); {
	case depth == maxNesting:
		return false
	case rest[0] == '>':
		f.takeQuoteMark()
	case note > 0:
		f.take(note)
		c.indent, f.column = codeIndent, f.atColumn
	case marker > 0:
		c.isEmpty = isBlank(rest[marker:])
		isFirst := marker == 1 || string(bytes.TrimLeft(rest[:marker-1], "0")) == "1"
		if f.open.kind == paragraph && depth == len(f.containers) && (c.isEmpty || !isFirst) {
			return false
		}
		if f.take(marker); c.isEmpty || f.indent() > codeIndent {
			f.column++
		} else {
			f.column = f.atColumn
		}
		c.indent = f.column - start
	default:
		return false
	}
	f.closeDownTo(depth)
	f.containers = append(f.containers, c)
	return true
}

func (f *blockFinder) continueHTML() {
	if f.open.end = f.end; f.closer == nil && f.at == f.end || f.closer != nil && hasCloser(f.rest(), f.closer) {
		f.closeBlock()
	}
}

// closeDownTo ends the open block, and all containers but the outermost few.
func (f *blockFinder) closeDownTo(depth int) {
	f.closeBlock()
	f.containers = f.containers[:depth]
}

func (f *blockFinder) closeBlock() {
	switch f.open.kind {
	case paragraph:
		text := f.source[f.open.start:f.open.end]
		isScript := f.isMDX && len(f.containers) == 0 && (bytes.HasPrefix(text, []byte("import ")) || bytes.HasPrefix(text, []byte("export ")))
		if !isScript && f.takeDefinitions() {
			f.blocks = append(f.blocks, f.open)
		}
	case heading:
		f.blocks = append(f.blocks, f.open)
	case htmlBlock:
		if !f.isMDX { // where it is a comment
			f.blocks = append(f.blocks, f.open)
		}
	}
	f.open.kind = none
}

// takeDefinitions takes the link definitions that start the open paragraph, and reports whether any text is left.
func (f *blockFinder) takeDefinitions() bool {
	text := f.source[:f.open.end]
	for f.open.start < len(text) && text[f.open.start] == '[' {
		label, url, end := readDefinition(text, f.open.start)
		if end < 0 {
			break
		}
		f.label = appendNormalLabel(f.label[:0], label.of(text))
		if _, isKnown := f.definitions[string(f.label)]; !isKnown {
			f.definitions[string(f.label)] = target{destination(url.of(text)), f.lines.At(url.start)}
		}
		f.open.start = isSpace.skip(text, end)
	}
	return f.open.start < len(text)
}
