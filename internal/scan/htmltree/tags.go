package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	a "golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

func (b *builder) startTag() {
	atom := b.Atom()
	t := traitsOf(atom)
	switch {
	case b.top().traits&inSVG != 0:
		b.enterBody()
		b.startSVG(atom)
	case b.phase != withinBody && b.startOutsideBody(atom, t):
	case t&tablePart != 0:
		b.startTablePart(atom, t)
	default:
		b.startInBody(atom, t)
	}
}

func (b *builder) startInBody(atom a.Atom, t traits) {
	// Most of what stands between a table's rows belongs before the table.
	b.inexact = b.inexact || t&rare != 0 || b.top().traits&holdsRows != 0 && !b.mayStandInRows(atom)
	if atom == a.Html || atom == a.Head || atom == a.Body {
		b.inexact = b.inexact || len(b.tagAsNode().Attr) > 0 // they would go to the first of that name
		return
	}
	if t != 0 {
		b.endBefore(atom, t)
	}
	if t&(endsParagraph|inHead|rawText|keepsInterrupted) == 0 {
		b.resume()
	}
	if atom == a.Svg {
		b.startSVG(atom)
		return
	}
	b.insert(atom, t)
	if atom == a.Form {
		b.form = b.top().index
	}
}

func (b *builder) tagAsNode() *html.Node {
	_, attrs := htmlscan.ReadTag(b.Tag.In(b.Source), nil)
	return &html.Node{Attr: attrs}
}

// mayStandInRows reports whether the current start tag's element stays between the rows of a table.
func (b *builder) mayStandInRows(atom a.Atom) bool {
	isHidden := atom == a.Input && strings.EqualFold(Attr(b.tagAsNode(), "type"), "hidden")
	return b.top().atom != a.Colgroup && (atom == a.Script || atom == a.Style || isHidden)
}

// startOutsideBody takes a start tag that does not belong in <body>, or else enters that.
func (b *builder) startOutsideBody(atom a.Atom, t traits) (taken bool) {
	switch {
	case atom == a.Html && b.phase <= beforeHTML:
		b.phase = beforeHead
	case atom == a.Head && b.phase <= beforeHead:
		b.reach(beforeHead)
		b.phase = withinHead
	case atom == a.Body && b.phase <= afterHead:
		b.reach(afterHead)
		b.phase = withinBody
	case t&inHead != 0 && b.phase <= withinHead:
		b.reach(withinHead)
	default:
		// After </head>, what belongs there goes back into it.
		b.inexact = b.inexact || atom == a.Html || atom == a.Head || t&inHead != 0 && b.phase == afterHead
		b.enterBody()
		return false
	}
	b.inexact = b.inexact || atom == a.Template
	b.insert(atom, t)
	return true
}

// endBefore ends the open elements that a start tag ends, as <li> does the last <li>.
func (b *builder) endBefore(atom a.Atom, t traits) {
	switch atom {
	case a.Li:
		b.endItem(a.Li, a.Li)
	case a.Dd, a.Dt:
		b.endItem(a.Dd, a.Dt)
	case a.Table:
		if b.find(a.P, scope) > 0 && !b.isInQuirksMode() {
			b.endParagraph()
		}
		b.inexact = b.inexact || len(b.interrupted) > 0
	case a.Template:
		b.inexact = b.inexact || len(b.interrupted) > 0
	case a.Option, a.Optgroup:
		if b.top().atom == a.Option {
			b.popTo(len(b.open) - 1)
		}
		top := b.top()
		b.inexact = b.inexact || top.traits&impliedEnd != 0 && (top.atom != a.Optgroup || atom != a.Option)
	case a.Rb, a.Rp, a.Rt, a.Rtc:
		b.inexact = b.inexact || b.top().traits&impliedEnd != 0
	case a.Form:
		b.inexact = b.inexact || b.form != 0 || b.find(a.Template, 0) > 0
	case a.A:
		b.endFormatting(a.A)
	case a.Button, a.Nobr, a.Select:
		b.inexact = b.inexact || b.find(atom, scope) > 0 || atom == a.Nobr && len(b.interrupted) > 0
	case a.Input, a.Hr:
		b.inexact = b.inexact || b.find(a.Select, scope) > 0
	}
	if t&endsParagraph != 0 {
		b.endParagraph()
	}
	if t&b.top().traits&heading != 0 {
		b.popTo(len(b.open) - 1)
	}
}

// find returns the index of the innermost open element of a name, looking no
// further out than one with some traits. It returns 0 if there is none.
func (b *builder) find(name a.Atom, limit traits) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if b.open[i].atom == name {
			return i
		}
		if b.open[i].traits&limit != 0 {
			break
		}
	}
	return 0
}

// popTo ends the open element i and those inside it. With 0 it ends none.
func (b *builder) popTo(i int) {
	if i > 0 {
		b.interrupt(b.open[i:])
		b.open = b.open[:i]
	}
}

// endParagraph ends the open <p>, and reports whether there was one.
func (b *builder) endParagraph() bool {
	i := b.find(a.P, scope)
	if i == 0 || b.find(a.Button, scope) > i {
		return false
	}
	b.popTo(i)
	return true
}

// endItem ends the open item of the innermost list.
func (b *builder) endItem(name, other a.Atom) {
	for i := len(b.open) - 1; i > 0; i-- {
		switch e := b.open[i]; {
		case e.atom == name || e.atom == other:
			b.popTo(i)
			return
		case e.traits&special != 0 && e.atom != a.Address && e.atom != a.Div && e.atom != a.P:
			return
		}
	}
}

// startTablePart ends and implies parts of the innermost table until the new one has its parent.
func (b *builder) startTablePart(atom a.Atom, t traits) {
	i := b.find(a.Table, 0)
	b.inexact = b.inexact || b.find(a.Template, 0) > i
	if i == 0 {
		return
	}
	var parents []a.Atom
	switch atom {
	case a.Td, a.Th:
		parents = []a.Atom{a.Tbody, a.Tr}
	case a.Tr:
		parents = []a.Atom{a.Tbody}
	case a.Col:
		parents = []a.Atom{a.Colgroup}
	}
	b.inexact = b.inexact || i+1 < len(b.open) && b.open[i+1].atom == a.Caption
	for ; len(parents) > 0 && i+1 < len(b.open) && standsFor(b.open[i+1].atom, parents[0]); i++ {
		parents = parents[1:]
	}
	b.popTo(i + 1)
	for _, parent := range parents {
		b.push(parent)
	}
	b.insert(atom, t)
}

func standsFor(name, parent a.Atom) bool {
	return name == parent || parent == a.Tbody && (name == a.Thead || name == a.Tfoot)
}

func (b *builder) endTag() {
	top := b.top()
	hasOwnRule := (top.atom == a.Body || top.atom == a.Form) && top.traits&inSVG == 0
	if b.phase == withinBody && top.name == b.Name && len(b.interrupted) == 0 && !hasOwnRule {
		b.open = b.open[:len(b.open)-1]
		return
	}
	atom := b.Atom()
	t := traitsOf(atom)
	switch {
	case top.traits&inSVG != 0, b.find(a.Template, 0) > 0: // only tags that pair off are known there
		b.inexact = true
		b.endOrdinary()
	case atom == a.Br && top.traits&holdsRows == 0: // it is taken for <br>
		b.enterBody()
		b.resume()
		b.push(a.Br)
	case atom == a.Br, atom == a.Template, t&rare != 0, top.atom == a.Colgroup:
		b.inexact = true
	case atom == a.Head && b.phase <= withinHead:
		b.reach(afterHead)
	case atom == a.Body, atom == a.Html:
		b.endBody(atom)
	case b.phase < withinBody:
		b.reach(beforeHTML) // a doctype would come too late
	default:
		b.phase = withinBody
		b.endInBody(atom, t)
	}
}

func (b *builder) endBody(atom a.Atom) {
	b.enterBody()
	if b.find(a.Body, scope) == 0 {
		return
	}
	b.phase = afterBody
	if atom == a.Html {
		b.phase = afterHTML
	}
}

// endInBody takes an end tag that may not be that of the innermost element.
func (b *builder) endInBody(atom a.Atom, t traits) {
	top := b.top()
	switch {
	case t&(tablePart|holdsRows) != 0:
		if i := b.find(atom, 0); i >= b.find(a.Table, 0) {
			b.popTo(i)
		}
	case atom == a.Form:
		b.endForm()
	case atom == a.P:
		if !b.endParagraph() {
			b.inexact = b.inexact || top.traits&holdsRows != 0
			b.push(a.P)
			b.endParagraph()
		}
	case atom == a.Li:
		if i := b.find(a.Li, scope); i > max(b.find(a.Ul, scope), b.find(a.Ol, scope)) {
			b.popTo(i)
		}
	case t&heading != 0:
		innermost := 0
		for _, level := range []a.Atom{a.H1, a.H2, a.H3, a.H4, a.H5, a.H6} {
			innermost = max(innermost, b.find(level, scope))
		}
		b.popTo(innermost)
	case t&formatting != 0:
		b.endFormatting(atom)
	case t&(endsParagraph|scope) != 0 && t&void == 0, atom == a.Button:
		b.popTo(b.find(atom, scope))
	default:
		b.endOrdinary()
	}
}

// endForm takes </form>, which ends the form alone, wherever that is.
func (b *builder) endForm() {
	if i := b.find(a.Form, scope); i > 0 && b.open[i].index == b.form {
		for _, inner := range b.open[i+1:] {
			b.inexact = b.inexact || inner.traits&impliedEnd == 0
		}
		b.open = b.open[:i]
	}
	b.form = 0
}

// endOrdinary takes an end tag such as </span>, which does not reach out of a special element.
func (b *builder) endOrdinary() {
	for i := len(b.open) - 1; i > 0; i-- {
		if b.open[i].name == b.Name {
			b.popTo(i)
			return
		}
		if b.open[i].traits&special != 0 {
			return
		}
	}
}
