package pdf

import (
	"math"

	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// Distances, as shares of the font's size.
const (
	wordGap  = 0.11 // between glyphs, above any kerning and below any space
	wideGap  = 0.35 // more than the letters of a word are ever spread
	lineGap  = 0.5  // across the line, or back along it
	shiftGap = 0.15 // across the line: a footnote's mark, if the size changes too
	midGlyph = 0.3  // from the baseline to the point that a link must cover
)

// narrow stands for a gap that may part either words or the letters of one.
const narrow = '\t'

// A layout turns glyphs into text, in the order that they are painted. A PDF
// need not hold spaces or line ends, so they are told from the glyphs' positions.
type layout struct {
	out             linked.Text
	glyphs, unknown int
	actual          *string // if set, the text of the next glyphs together

	run        matrix  // from the current run's space to the page's
	start, end float64 // of the last glyph, along the run
	last       string  // its text

	areas    areas
	nearLink bool // the run may cross an area
}

// startRun begins glyphs on one line, in a space where the font's size is 1.
func (l *layout) startRun(m *matrix) {
	// Where the last glyph started and ended, in the new space.
	det := m[0]*m[3] - m[1]*m[2]
	inRun := func(x float64) point {
		p := l.run.apply(x, 0)
		p.x, p.y = p.x-m[4], p.y-m[5]
		return point{(p.x*m[3] - p.y*m[2]) / det, (p.y*m[0] - p.x*m[1]) / det}
	}
	start, end := inRun(l.start), inRun(l.end)
	area := math.Abs((l.run[0]*l.run[3] - l.run[1]*l.run[2]) / det)
	switch across := math.Abs(end.y); {
	case across > shiftGap && (area > 1.3 || area < 1/1.3) && across < 2*lineGap:
		l.part(' ')
	case !(across < lineGap):
		l.part('\n')
	}
	l.run, l.start, l.end = *m, start.x, end.x

	l.nearLink = l.areas.mayCross(m)
}

// place adds a glyph that reaches from start to end along the run.
func (l *layout) place(text string, start, end float64) {
	if gap := start - l.end; gap > wideGap {
		l.part(' ')
	} else if gap > wordGap {
		l.part(narrow)
	} else if gap < -wordGap {
		if text == l.last && math.Abs(start-l.start) < wordGap {
			return // painted twice, to look bold
		}
		if start < l.start-lineGap {
			l.part(' ')
		}
	}
	l.start, l.end, l.last = start, end, text
	if l.actual != nil {
		text, *l.actual = *l.actual, ""
	}
	if l.glyphs++; text == unknown {
		l.unknown++
	}
	if text == " " {
		l.part(' ')
		return
	}
	from := len(l.out.Bytes)
	l.out.Bytes = append(l.out.Bytes, text...)
	if l.nearLink {
		l.areas.cover(l.run.apply((start+end)/2, midGlyph), span{from, len(l.out.Bytes)})
	}
}

// part ends the word or the line, once.
func (l *layout) part(with byte) {
	switch last := len(l.out.Bytes) - 1; {
	case last < 0 || l.out.Bytes[last] == '\n':
	case l.out.Bytes[last] == ' ' && with == narrow:
	case l.out.Bytes[last] == ' ' || l.out.Bytes[last] == narrow:
		l.out.Bytes[last] = with
	default:
		l.out.Bytes = append(l.out.Bytes, with)
	}
}

// endPage adds the page's links to the text.
func (l *layout) endPage() {
	l.part('\n')
	links := l.areas.links()
	hasTextAt := func(i int, target string) bool {
		return 0 <= i && i < len(links) && links[i].End > 0 && links[i].Target == target
	}
	for i, link := range links {
		switch {
		case link.End > 0:
			l.out.Links = append(l.out.Links, link)
		case !hasTextAt(i-1, link.Target) && !hasTextAt(i+1, link.Target): // else a link's icon, or an empty piece at a line's end
			l.out.AddLink(link.Target)
		}
	}
	l.out.Bytes = append(l.out.Bytes, '\n')
	l.areas, l.nearLink, l.actual = areas{}, false, nil
}
