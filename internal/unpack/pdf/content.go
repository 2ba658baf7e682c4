package pdf

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

type point struct{ x, y float64 }

// A matrix is [a b c d e f], as PDF writes a transformation.
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func translation(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

// then returns the transformation that applies m and then n.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m *matrix) apply(x, y float64) point {
	return point{x*m[0] + y*m[2] + m[4], x*m[1] + y*m[3] + m[5]}
}

// A state is the part of the graphics state that places text.
type state struct {
	page                              matrix // from user space to the page's
	font                              *font
	size, scale, rise                 float64
	charSpacing, wordSpacing, leading float64
}

// A painter runs the operators of one page or form.
type painter struct {
	*reader
	state
	saved      []state
	resources  value
	fontList   value            // of the resources
	named      map[string]*font // those of fontList met so far
	line, text matrix           // where the line starts, and where the next glyph goes
	marks      int              // how many marked sequences are open
	actualAt   int              // which of them says what its glyphs stand for, or 0
	depth      int              // of forms
	held       int              // bytes of memory, until it is done
}

const (
	maxOperands     = 1 << 16
	maxSaved        = 1 << 10
	glyphsPerCharge = 1 << 8
	glyphCost       = 8       // the work of placing a glyph, in bytes unpacked
	formCost        = 4 << 10 // and of starting a form
)

// paint runs content, which is a stream or a list of them.
func (r *reader) paint(content, resources value, s state, depth int) {
	p := painter{reader: r, state: s, resources: resources, depth: depth, line: identity, text: identity}
	defer func() { r.budget.Release(p.held) }()
	operands := make([]token, 0, 64)
	for _, part := range content.list() {
		data := r.data(r.resolve(part))
		p.held += len(data)
		operands = p.interpret(lexer{data: data}, operands)
	}
}

// interpret runs one stream, and returns the operands that it leaves for the next.
func (p *painter) interpret(l lexer, operands []token) []token {
	const checkEvery = 64 << 10
	checked := 0
	for t := l.next(); t.kind != null && !p.stopped; t = l.next() {
		if l.pos > checked+checkEvery {
			checked = l.pos
			p.fail(p.budget.Check())
		}
		switch {
		case t.kind != keyword:
			if len(operands) < maxOperands {
				operands = append(operands, t)
			}
		case class[t.text[0]] == delimiter: // the items of arrays and dictionaries are taken as operands
		case t.is("ID"):
			l.skipImage()
		default:
			p.do(t.text, operands)
			operands = operands[:0]
		}
	}
	return operands
}

func (p *painter) hold(n int) {
	p.held += n
	p.fail(p.budget.Hold(n))
}

// skipImage moves past the data of an inline image, which ends at an "EI" that operators follow.
func (l *lexer) skipImage() {
	for {
		i := bytes.Index(l.data[l.pos:], []byte("EI"))
		if i < 0 {
			l.pos = len(l.data)
			return
		}
		l.pos += i + len("EI")
		after := l.data[l.pos:min(l.pos+10, len(l.data))]
		isBinary := func(c byte) bool { return c > '~' || c < '\t' }
		if len(after) == 0 || class[after[0]] == space && !slices.ContainsFunc(after, isBinary) {
			return
		}
	}
}

func (p *painter) do(operator []byte, operands []token) {
	var n [6]float64
	for i := range min(len(n), len(operands)) {
		n[i] = operands[i].num
	}
	switch string(operator) {
	case "q":
		if len(p.saved) < maxSaved {
			p.saved = append(p.saved, p.state)
		}
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.page = matrix(n).then(p.page)
	case "BT":
		p.line, p.text = identity, identity
	case "Tm":
		p.line, p.text = n, n
	case "TD":
		p.leading = -n[1]
		fallthrough
	case "Td":
		p.newLine(n[0], n[1])
	case "T*":
		p.newLine(0, -p.leading)
	case "TL":
		p.leading = n[0]
	case "Tc":
		p.charSpacing = n[0]
	case "Tw":
		p.wordSpacing = n[0]
	case "Tz":
		p.scale = n[0] / 100
	case "Ts":
		p.rise = n[0]
	case "Tf":
		if len(operands) == 2 {
			p.font, p.size = p.namedFont(operands[0].text), n[1]
		}
	case `"`:
		p.wordSpacing, p.charSpacing = n[0], n[1]
		fallthrough
	case "'":
		p.newLine(0, -p.leading)
		p.show(operands[max(0, len(operands)-1):])
	case "Tj", "TJ":
		p.show(operands)
	case "BMC", "BDC":
		p.beginMark(operands)
	case "EMC":
		if p.marks == p.actualAt {
			p.actualAt, p.actual = 0, nil
		}
		p.marks = max(0, p.marks-1)
	case "Do":
		if len(operands) == 1 {
			p.form(p.get(p.resources, "XObject").keys[string(operands[0].text)], p.resources, p.state, p.depth+1)
		}
	}
}

func (p *painter) newLine(x, y float64) {
	p.line = translation(x, y).then(p.line)
	p.text = p.line
}

func (p *painter) namedFont(name []byte) *font {
	ft, ok := p.named[string(name)]
	if ok {
		return ft
	}
	if p.named == nil {
		p.named, p.fontList = map[string]*font{}, p.get(p.resources, "Font")
	}
	v, ok := p.fontList.keys[string(name)]
	if !ok {
		return p.defaultFont()
	}
	ft = p.cachedFont(v)
	p.hold(ft.size())
	p.named[string(name)] = ft
	return ft
}

// beginMark notes a sequence's ActualText, which is how some writers spell a ligature.
func (p *painter) beginMark(operands []token) {
	p.marks++
	for i := 1; i < len(operands) && p.actualAt == 0; i++ {
		if operands[i].kind == str && string(operands[i-1].text) == "ActualText" {
			p.actualAt, p.actual = p.marks, new(textString(operands[i].text))
		}
	}
}

// form paints the XObject that ref refers to, if it is a form with text in it.
func (r *reader) form(ref, resources value, s state, depth int) {
	number := int(ref.num)
	if ref.kind != reference || r.skipped[number] || depth > maxNesting || !r.work(formCost) {
		return
	}
	r.skipped[number] = true // while it runs, as it may call itself
	form := r.resolve(ref)
	if form.kind != stream || r.get(form, "Subtype").isName("Image") {
		return
	}
	if m := r.numbers(r.get(form, "Matrix"), len(identity)); m != nil {
		s.page = matrix(m).then(s.page)
	}
	if own := r.get(form, "Resources"); own.kind == dict {
		resources = own
	}
	before := r.glyphs
	r.paint(form, resources, s, depth)
	r.skipped[number] = r.glyphs == before
}

// show lays out strings, and the numbers between them that move the next one back.
func (p *painter) show(operands []token) {
	if p.font == nil {
		p.font = p.defaultFont()
	}
	p.size = cmp.Or(p.size, 1)
	// Positions are in units of the font's size, along the line from where the text is now.
	m := matrix{p.size * p.scale, 0, 0, p.size, 0, p.rise}.then(p.text).then(p.page)
	if p.startRun(&m); len(p.out.Bytes) > 2*flushSize {
		p.flushInsidePage()
	}
	x, spacing := 0.0, p.charSpacing/p.size
	for _, t := range operands {
		x -= t.num / 1000
		if t.kind != str {
			continue
		}
		// Wide spacing in a short string is one writer's way to part words. Otherwise it spreads letters.
		spread := spacing
		if len(t.text) < 4 && math.Abs(spacing) > 2*wordGap {
			spread = 0
		}
		p.work(len(t.text) * glyphCost)
		for s := t.text; len(s) > 0 && !p.stopped; {
			g, size := p.font.next(s)
			p.place(g.text, x, x+g.width+spread)
			if x += g.width + spacing; size == 1 && s[0] == ' ' {
				x += p.wordSpacing / p.size
			}
			if s = s[size:]; p.glyphs%glyphsPerCharge == 0 {
				p.charge()
			}
		}
	}
	p.text = translation(x*p.size*p.scale, 0).then(p.text)
}
