package report

import (
	"slices"
	"strconv"
)

// A chart is drawn in SVG units: one across for each batch in the window, and
// chartHeight down. The work follows its corners, not its batches.
const chartHeight = 20

// A span is a run of batches in the window, from one index up to another.
type span struct{ from, to int }

// spans returns the runs of batches in which all of the lists have the mark.
func (h *history) spans(mark byte, lists ...marks) (spans []span) {
	for x := range h.Batches {
		age := len(h.Batches) - 1 - x
		if slices.ContainsFunc(lists, func(m marks) bool { return m.at(age) != mark }) {
			continue
		}
		if last := len(spans) - 1; last >= 0 && spans[last].to == x {
			spans[last].to++
		} else {
			spans = append(spans, span{x, x + 1})
		}
	}
	return spans
}

// appendSteps appends the SVG path of a line that steps through s, from zero at
// the bottom to the highest count at the top. It has gaps between the spans.
func (h *history) appendSteps(path []byte, s series, spans []span) []byte {
	highest, count := 1, 0
	for _, p := range s {
		highest = max(highest, p.count())
	}
	draw := func(command byte, n int) { path = strconv.AppendInt(append(path, command), int64(n), 10) }
	height := func() int { return chartHeight - count*chartHeight/highest }
	for _, span := range spans {
		for ; len(s) > 0 && s[0].batch() <= h.Batches[span.from].Number; s = s[1:] {
			count = s[0].count()
		}
		draw('M', span.from)
		draw(' ', height())
		for ; len(s) > 0 && s[0].batch() <= h.Batches[span.to-1].Number; s = s[1:] {
			x, _ := slices.BinarySearchFunc(h.Batches, s[0].batch(), func(b summary, n int) int { return b.Number - n })
			count = s[0].count()
			draw('H', x)
			draw('V', height())
		}
		draw('H', span.to)
	}
	return path
}
