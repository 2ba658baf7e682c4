package mdscan

import (
	"bytes"
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"
)

// hidden stands for each byte of a heading that is markup.
const hidden = 0

// A bracket may open a link or a picture.
type bracket struct {
	at               int
	isPicture        bool
	links, resources int // how many had been found before it
}

// An inlineReader reads the text of one block. Each of its methods that takes an offset returns where to go on.
type inlineReader struct {
	*scan
	text  []byte // the source up to the block's end
	start int
	shown []byte // a heading's copy of its text, in which to hide the markup; else nil

	linkAt   int                 // where the last link began; no bracket before it can open another
	unclosed [len(passages)]bool // those whose closer is known not to come
	lastRuns map[int]int         // where the last run of so many backticks starts, once some run has had no closer
	emphasis []span              // the runs of * and _ that are open in a heading
}

var (
	textMarks    = setOf("\\`<[]:.{")
	headingMarks = setOf("\\`<[]:.{*_&\n")
)

func (s *scan) readInline(start, end int, shown []byte) {
	r := inlineReader{scan: s, text: s.source[:end], start: start, shown: shown}
	marks := &textMarks
	if shown != nil {
		marks = &headingMarks
	}
	s.brackets = s.brackets[:0]
	for i := marks.find(r.text, start); i < end; i = marks.find(r.text, i) {
		i = r.read(i)
	}
}

func (r *inlineReader) hide(start, end int) int {
	if r.shown != nil {
		clear(r.shown[start-r.start : end-r.start])
	}
	return end
}

func (r *inlineReader) read(i int) int {
	switch r.text[i] {
	case '\\':
		if isPunctuation.has(r.text, i+1) {
			return r.hide(i, i+1) + 1
		}
	case '`':
		return r.readCode(i)
	case '<':
		return r.readAngles(i)
	case '[':
		isPicture := i > r.start && r.text[i-1] == '!' && !r.isEscaped(i-1)
		r.brackets = append(r.brackets, bracket{i, isPicture, len(r.Links), len(r.Resources)})
	case ']':
		return r.closeBracket(i)
	case ':', '.':
		return r.readBareURL(i)
	case '{':
		if r.isMDX {
			return r.hide(i, expressionEnd(r.text, i))
		}
	case '*', '_':
		return r.readEmphasis(i)
	case '&':
		if char, end := readEntity(r.text, i); end > 0 && len(char) <= end-i {
			return r.hide(i+copy(r.shown[i-r.start:], char), end)
		}
	case '\n':
		return r.hide(len(bytes.TrimRight(r.text[:i], " \t")), isSpace.skip(r.text, i))
	}
	return i + 1
}

func (r *inlineReader) isEscaped(i int) bool {
	return (i-r.start-len(bytes.TrimRight(r.text[r.start:i], `\`)))%2 == 1
}

func (r *inlineReader) readCode(i int) int {
	length := runLength(r.text[i:])
	code := i + length
	if r.lastRuns != nil && r.lastRuns[length] < code {
		return code
	}
	for at, run := range r.backticks(code) {
		if run != length {
			continue
		}
		if r.shown != nil {
			r.showCode(span{code, at}, length)
		}
		return at + run
	}
	r.lastRuns = map[int]int{}
	for at, run := range r.backticks(code) {
		r.lastRuns[run] = at
	}
	return code
}

// showCode hides the backticks round some code in a heading, and a space inside each. A line end becomes a space.
func (r *inlineReader) showCode(code span, backticks int) {
	for i := code.start; i < code.end; i++ {
		if r.text[i] == '\n' {
			r.shown[i-r.start] = ' '
			i = r.hide(i+1, isSpace.skip(r.text, i)) - 1
		}
	}
	padding := 0
	if isSpace[r.text[code.start]] && isSpace[r.text[code.end-1]] && !isBlank(code.of(r.text)) {
		padding = 1
	}
	r.hide(code.start-backticks, code.start+padding)
	r.hide(code.end-padding, code.end+backticks)
}

// backticks yields the offset and length of each run of them from i on.
func (r *inlineReader) backticks(i int) iter.Seq2[int, int] {
	return func(yield func(at, run int) bool) {
		for {
			ahead := bytes.IndexByte(r.text[i:], '`')
			if ahead < 0 {
				return
			}
			at, run := i+ahead, runLength(r.text[i+ahead:])
			if i = at + run; !yield(at, run) {
				return
			}
		}
	}
}

// readAngles reads an autolink, a tag, a comment or the like.
func (r *inlineReader) readAngles(i int) int {
	if end := autolinkEnd(r.text, i); end > 0 {
		r.addLink(target{r.text[i+1 : end-1], r.lines.At(i)})
		r.hide(i, i+1)
		return r.hide(end-1, end)
	}
	if end := r.tagEnd(r.text, i); end > 0 {
		r.readTags(i, end)
		return r.hide(i, end)
	}
	if k := passageAt(r.text, i); k >= 0 && !r.unclosed[k] {
		inside := i + len("<!") // as "<!-->" is a whole comment
		if length := bytes.Index(r.text[inside:], []byte(passages[k].closer)); length >= 0 {
			return r.hide(i, inside+length+len(passages[k].closer))
		}
		r.unclosed[k] = true
	}
	return i + 1
}

func (r *inlineReader) closeBracket(i int) int {
	if len(r.brackets) == 0 {
		return i + 1
	}
	open := r.brackets[len(r.brackets)-1]
	r.brackets = r.brackets[:len(r.brackets)-1]
	if !open.isPicture && open.at < r.linkAt {
		return i + 1
	}
	to, end := r.readTarget(open.at, i)
	switch {
	case end < 0:
		return i + 1
	case open.isPicture: // what it holds is only its alt text
		r.Links, r.Lines.Links = r.Links[:open.links], r.Lines.Links[:open.links]
		r.Resources, r.Lines.Resources = r.Resources[:open.resources], r.Lines.Resources[:open.resources]
		r.addResource(to)
		return r.hide(open.at-len("!"), end)
	}
	r.addLink(to)
	r.linkAt = open.at
	r.emphasis = slices.DeleteFunc(r.emphasis, func(run span) bool { return run.start > open.at })
	r.hide(open.at, open.at+1)
	return r.hide(i, end)
}

// readTarget returns where the text between two brackets leads, and the end of the link, or -1 if it is none.
func (r *inlineReader) readTarget(opening, closing int) (to target, end int) {
	after := closing + 1
	if url, end := readInlineTarget(r.text, after); end > 0 {
		return target{destination(url.of(r.text)), r.lines.At(url.start)}, end
	}
	label, end := r.text[opening+1:closing], after
	if hasAt(r.text, after, "[") {
		if end = max(labelEnd(r.text, after), after); end > after+len("[]") {
			label = r.text[after+1 : end-1]
		}
	}
	if len(r.definitions) == 0 || len(label) > maxLabel {
		return to, -1
	}
	r.label = appendNormalLabel(r.label[:0], label)
	to, isDefined := r.definitions[string(r.label)]
	if !isDefined {
		return to, -1
	}
	return to, end
}

var precedesWWW = setOf(" \t\n*_~(")

// readBareURL looks for a URL round a colon or a dot. GitHub finds none inside brackets.
func (r *inlineReader) readBareURL(i int) int {
	var start, host int
	switch before := r.text[r.start:i]; {
	case len(r.brackets) > 0:
		return i + 1
	case hasAt(r.text, i, "://"):
		start, host = r.start+len(bytes.TrimRight(before, letters)), i+len("://")
		if scheme := r.text[start:i]; !bytes.EqualFold(scheme, []byte("https")) && !bytes.EqualFold(scheme, []byte("http")) {
			return i + 1
		}
	case r.text[i] == '.' && hasAt(before, len(before)-3, "www") && (len(before) == 3 || precedesWWW[before[len(before)-4]]):
		start, host = i-len("www"), i-len("www")
	default:
		return i + 1
	}
	end := bareURLEnd(r.text, host)
	if end <= i {
		return i + 1
	}
	url := r.text[start:end]
	if start == host {
		url = slices.Concat([]byte("http://"), url)
	}
	r.addLink(target{url, r.lines.At(start)})
	return end
}

// readEmphasis hides a run of * or _ in a heading, along with the run that it closes.
func (r *inlineReader) readEmphasis(i int) int {
	const maxOpen = 32
	end := i + runLength(r.text[i:])
	before, _ := utf8.DecodeLastRune(r.text[r.start:i])
	after, _ := utf8.DecodeRune(r.text[end:])
	left, right := weight(before), weight(after)
	opens, closes := right > 0 && right >= left, left > 0 && left >= right
	if r.text[i] == '_' && left == inWord && right == inWord {
		return end
	}
	for k := len(r.emphasis) - 1; closes && k >= 0 && i < end; k-- {
		if len(r.brackets) > 0 && r.emphasis[k].start < r.brackets[len(r.brackets)-1].at { // a link binds more tightly
			break
		}
		if open := &r.emphasis[k]; open.start < open.end && r.text[open.start] == r.text[i] {
			n := min(open.end-open.start, end-i)
			r.hide(open.end-n, open.end)
			open.end, i, r.emphasis = open.end-n, r.hide(i, i+n), r.emphasis[:k+1]
		}
	}
	if opens && i < end && len(r.emphasis) < maxOpen {
		r.emphasis = append(r.emphasis, span{i, end})
	}
	return end
}

const inWord = 2

// weight ranks what stands beside a run: nothing or a space, punctuation, or a word. A run leans to its weightier side.
func weight(r rune) int {
	switch {
	case r == utf8.RuneError || unicode.IsSpace(r):
		return 0
	case unicode.IsPunct(r) || unicode.IsSymbol(r):
		return 1
	}
	return inWord
}
