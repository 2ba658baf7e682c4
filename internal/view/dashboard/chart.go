package dashboard

import (
	"slices"

	"github.com/urltrack/urltrack/internal/view/chart"
)

// spans returns the runs of batches in which all of the lists have the mark.
func (h *History) spans(mark byte, lists ...marks) (spans []chart.Span) {
	for x := range h.Batches {
		age := len(h.Batches) - 1 - x
		if slices.ContainsFunc(lists, func(m marks) bool { return m.at(age) != mark }) {
			continue
		}
		if last := len(spans) - 1; last >= 0 && spans[last].To == x {
			spans[last].To++
		} else {
			spans = append(spans, chart.Span{From: x, To: x + 1})
		}
	}
	return spans
}

// levels cuts the spans wherever s changes. The work follows the changes, not the batches.
func (h *History) levels(s series, spans []chart.Span) (levels []chart.Level) {
	count := 0
	for _, run := range spans {
		for ; len(s) > 0 && s[0].batch() <= h.Batches[run.From].Number; s = s[1:] {
			count = s[0].count()
		}
		levels = append(levels, chart.Level{Span: run, Count: count})
		for ; len(s) > 0 && s[0].batch() <= h.Batches[run.To-1].Number; s = s[1:] {
			x := h.indexOf(s[0].batch())
			count, levels[len(levels)-1].To = s[0].count(), x
			levels = append(levels, chart.Level{Span: chart.Span{From: x, To: run.To}, Count: count})
		}
	}
	return levels
}
