package htmlscan

import (
	"bytes"
	"slices"
)

// Break stands between the blocks of a text. It is white space to those who do
// not tell blocks apart.
const Break = '\f'

// AppendText appends to dst the title of an HTML page and what a browser shows
// of it without style sheets. Inline elements join, a Break stands between
// blocks, and white space is left as written. Raised digits are a number of
// their own: 299<sup>99</sup> is "299 99".
func (s Source) AppendText(dst []byte) []byte {
	dst, _, _ = s.AppendPage(dst)
	return dst
}

// AppendPage is AppendText, and also reports whether the page has a title, and shows a password field.
func (s Source) AppendPage(dst []byte) (text []byte, hasTitle, showsPassword bool) {
	t := textWalk{walker: s.walker(), out: dst, wantsTitle: true}
	t.run()
	return t.out, !t.wantsTitle, t.sawPassword
}

// A textWalk gathers a page's text. It keeps a stack of the open elements, to
// know where a hidden one ends even if its end tag is left out.
type textWalk struct {
	*walker
	out        []byte
	wantsTitle bool
	noSkimming bool                                 // for a test to hold skimming to the plain walk
	onBlock    func(text []byte, preformatted bool) // if set, it takes each block out of out

	open        []element
	look        look // of the innermost open element
	sawScript   bool
	sawPassword bool
}

type element struct {
	key      tagKey
	kind     kind
	inside   kind // its own kind and those of the elements round it
	look     look
	nameSize uint8 // 0 if skim must not take its end tag
}

// maxDepth bounds the work for each tag. Browsers nest no deeper.
const maxDepth = 512

func (t *textWalk) run() {
	t.scripting, t.open = true, make([]element, 1, 32)
	for drawn := true; t.next(); t.skim() {
		if drawn && len(t.text) > 0 && t.look&unseen == 0 {
			t.out = appendUnescaped(t.out, t.text)
		}
		if drawn = t.templates == 0 && !t.inHiddenForeign(); !drawn {
			continue
		}
		key := keyOf(t.name)
		switch tag := slotIn(&tags, key); {
		case len(t.name) == 0:
			if t.look&unseen == 0 {
				t.out = append(t.out, t.content...) // of a CDATA section
			}
		case t.closing:
			t.endTag(key, tag.kind)
		case len(t.name) > maxShortName || tag.kind&changesReading != 0 || t.isForeign:
			t.startTag(key, 0, tag)
		default:
			t.startTag(key, uint8(len(t.name)), tag)
		}
	}
}

func (t *textWalk) startTag(key tagKey, nameSize uint8, tag *tag) {
	if tag.kind&unstacked != 0 {
		return
	}
	if t.open[len(t.open)-1].inside&tag.closes != 0 {
		t.closeImplied(tag)
	}
	inside := t.open[len(t.open)-1].inside
	if tag.kind&(tablePart&^table) != 0 && inside&table == 0 {
		t.endBlock() // a parser drops the tag, but its author meant a cell
		return
	}
	l := t.lookOf(tag.kind, t.look)
	if l&(ownBlock|removed) == ownBlock {
		t.endBlock()
	}
	if tag.kind&ownText != 0 {
		t.addOwnText(l)
	}
	if tag.kind&void != 0 || t.selfClosing && t.mayCloseItself() {
		return
	}
	if len(t.open) == maxDepth {
		t.open = t.open[:maxDepth-1]
	}
	t.open, t.look = append(t.open, element{key, tag.kind, inside | tag.kind, l, nameSize}), l
}

func (w *walker) mayCloseItself() bool { return w.isForeign || w.xml || string(w.name) == "svg" }

// closeImplied ends the elements that a start tag ends, as <li> does the last <li>.
func (t *textWalk) closeImplied(tag *tag) {
	for i := len(t.open) - 1; i > 0; i-- {
		k := t.open[i].kind
		if k&tag.closes != 0 {
			t.closeFrom(i)
		}
		if k&tag.within != 0 || t.open[i-1].inside&tag.closes == 0 {
			return
		}
	}
}

func (t *textWalk) endTag(key tagKey, k kind) {
	if last := len(t.open) - 1; t.open[last].key == key && last > 0 {
		t.closeFrom(last)
		return
	}
	limit := container
	switch {
	case k&tablePart != 0:
		limit = table
	case k&(container|formatting) != 0:
		limit = scope
	}
	for i := len(t.open) - 1; i > 0; i-- {
		switch e := t.open[i]; {
		case e.key == key && k&formatting != 0:
			t.closeFormatting(i)
			return
		case e.key == key, e.kind&k&heading != 0:
			t.closeFrom(i)
			return
		case e.kind&limit != 0:
			i = 0
		}
	}
	// Of the end tags that match nothing, these two make an element.
	if string(t.name) == "p" && t.look&removed == 0 {
		t.endBlock()
	} else if string(t.name) == "br" {
		t.addOwnText(t.look)
	}
}

// closeFormatting ends an element such as <b>, which leaves open any blocks in it.
func (t *textWalk) closeFormatting(i int) {
	if !slices.ContainsFunc(t.open[i:], func(e element) bool { return e.kind&container != 0 }) {
		t.closeFrom(i)
		return
	}
	own := t.open[i].look &^ t.open[i-1].look & unseen
	t.open = slices.Delete(t.open, i, i+1)
	for ; i < len(t.open); i++ {
		t.open[i].look &^= own
	}
	t.look &^= own
}

// closeFrom ends the open element i and those inside it.
func (t *textWalk) closeFrom(i int) {
	for last := len(t.open) - 1; last >= i; last-- {
		outer := t.open[last-1].look
		if t.look&(ownBlock|removed) == ownBlock {
			t.endBlockIn(outer)
		}
		t.look = outer
	}
	t.open = t.open[:i]
}

func (t *textWalk) endBlock() { t.endBlockIn(t.look) }

// endBlockIn ends the block before text that has the look next.
func (t *textWalk) endBlockIn(next look) {
	switch {
	case len(t.out) == 0:
	case t.onBlock == nil:
		// The indentation between blocks goes here, so that each later pass need not step over it.
		end := len(t.out)
		for end > 1 && (t.out[end-1] == ' ' || t.out[end-1] == '\n' || t.out[end-1] == '\t') {
			end--
		}
		if t.out = t.out[:end]; t.out[end-1] != Break {
			t.out = append(t.out, Break)
		}
	case t.look&next&keepsSpaces == 0:
		t.onBlock(t.out, t.look&keepsSpaces != 0)
		t.out = t.out[:0]
	case t.out[len(t.out)-1] != '\n': // a highlighter's <div> for each line of a <pre>
		t.out = append(t.out, '\n')
	}
}

// addOwnText adds the text that is in the current tag, or is raw text after it.
func (t *textWalk) addOwnText(l look) {
	switch name := string(t.name); {
	case name == "script":
		t.sawScript = t.sawScript || t.isProgram()
	case name == "title":
		if t.wantsTitle && len(bytes.TrimSpace(t.content)) > 0 {
			t.addBlock(appendUnescaped(nil, t.content))
			t.wantsTitle = false
		}
	case l&removed != 0:
	case name == "br":
		t.out = append(t.out, '\n')
	case l&invisible != 0:
	case name == "input":
		t.sawPassword = t.sawPassword || equalFold(t.attr("type"), "password")
		if t.showsValue() {
			t.addBlock(t.attr("value"))
		}
	case name == "sup":
		if endsInDigit(t.out) && startsWithDigit(t.src[t.pos:]) {
			t.out = append(t.out, ' ')
		}
	case name == "textarea":
		t.out = appendUnescaped(t.out, t.content)
	default:
		t.out = append(t.out, t.content...)
	}
}

func endsInDigit(text []byte) bool { return len(text) > 0 && isDigit(text[len(text)-1]) }

// startsWithDigit reports whether a digit follows the few start tags that src may begin with.
func startsWithDigit(src []byte) bool {
	const lookahead = 512
	src = src[:min(len(src), lookahead)]
	for len(src) > 1 && src[0] == '<' && isLetter(src[1]) {
		_, src, _ = bytes.Cut(src, []byte(">"))
	}
	return len(src) > 0 && isDigit(src[0])
}

func (t *textWalk) addBlock(text []byte) {
	t.endBlock()
	t.out = append(t.out, text...)
	t.endBlock()
}

// showsValue reports whether the current <input> draws its value as text.
func (w *walker) showsValue() bool {
	switch string(bytes.ToLower(w.attr("type"))) {
	case "", "submit", "button", "reset", "text", "search", "email", "url", "tel", "number":
		return true
	}
	return false
}

// isProgram reports whether the current <script> is one that runs, and not data.
func (w *walker) isProgram() bool {
	language := bytes.ToLower(w.attr("type"))
	return len(language) == 0 || string(language) == "module" || bytes.HasSuffix(language, []byte("script"))
}
