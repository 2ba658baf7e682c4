package dashboard

import (
	"fmt"
	"slices"
	"strconv"
)

// A span is a run of batches in the window, from one index up to another.
type span struct{ from, to int }

// spans returns the runs of batches in which all of the lists have the mark.
func (h *History) spans(mark byte, lists ...marks) (spans []span) {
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

// A level is a span in which a count stayed the same.
type level struct {
	span
	count int
}

// levels cuts the spans wherever s changes. The work follows the changes, not the batches.
func (h *History) levels(s series, spans []span) (levels []level) {
	count := 0
	for _, run := range spans {
		for ; len(s) > 0 && s[0].batch() <= h.Batches[run.from].Number; s = s[1:] {
			count = s[0].count()
		}
		levels = append(levels, level{run, count})
		for ; len(s) > 0 && s[0].batch() <= h.Batches[run.to-1].Number; s = s[1:] {
			x, _ := slices.BinarySearchFunc(h.Batches, s[0].batch(), func(b summary, n int) int { return b.Number - n })
			count, levels[len(levels)-1].to = s[0].count(), x
			levels = append(levels, level{span{x, run.to}, count})
		}
	}
	return levels
}

// A jump is a count that differs from the one before it, at a batch's index.
type jump struct{ x, from, to int }

// A chart is one count over the window. It is drawn one unit across for each
// batch, and 100 down, with the top left free for labels.
type chart struct {
	times   []string // of each batch
	levels  []level
	outages []span
	jumps   []jump // newest first

	low, high int // the counts at the ends of the scale
}

const (
	chartZero = 94 // where a count of zero is drawn
	chartLow  = 80 // and the lowest, if that is more
	chartHigh = 38
	maxDots   = 5
)

// newChart scales a count that changed to its own range, so that 11 to 13 is a
// clear step, and a steady one against highest, so that 1 and 12 look different.
func newChart(times []string, levels []level, outages []span, highest int) chart {
	c := chart{times: times, levels: levels, outages: outages, high: highest}
	for i := len(levels) - 1; i > 0; i-- {
		if from, to := levels[i-1].count, levels[i].count; from != to {
			c.jumps = append(c.jumps, jump{levels[i].from, from, to})
		}
	}
	if len(c.jumps) > 0 {
		c.low, c.high = levels[0].count, 0
		for _, l := range levels {
			c.low, c.high = min(c.low, l.count), max(c.high, l.count)
		}
	}
	return c
}

func (c chart) y(count int) int {
	if count == 0 {
		return chartZero
	}
	return chartLow - (chartLow-chartHigh)*(count-c.low)/max(1, c.high-c.low)
}

func (c chart) appendSVG(dst []byte) []byte {
	draw := func(before string, n int) { dst = strconv.AppendInt(append(dst, before...), int64(n), 10) }
	draw(`<svg><svg viewBox="0 0 `, len(c.times))
	dst = append(dst, ` 100" preserveAspectRatio=none><path d="`...)
	for i, l := range c.levels {
		if i > 0 && c.levels[i-1].to == l.from {
			draw("V", c.y(l.count))
		} else {
			draw("M", l.from)
			draw(" ", c.y(l.count))
		}
		draw("H", l.to)
	}
	if len(c.outages) > 0 {
		dst = append(dst, `"/><path class=outage d="`...)
	}
	for _, outage := range c.outages {
		draw("M", outage.from)
		draw(" 0V100H", outage.to)
		dst = append(dst, "V0Z"...)
	}
	dst = append(dst, `"/></svg>`...)
	for _, j := range c.jumps[:min(len(c.jumps), maxDots)] {
		dst = fmt.Appendf(dst, `<circle cx=%.1f%% cy=%d%% r=2.5><title>%d → %d, %s</title></circle>`,
			float64(100*j.x)/float64(len(c.times)), c.y(j.to), j.from, j.to, c.times[j.x])
	}
	return append(c.appendLabels(dst), "</svg>"...)
}

// appendLabels writes each count above its level, newest first, wherever there is room.
func (c chart) appendLabels(dst []byte) []byte {
	const digitWidth = 4 // percent of a narrow chart
	free := 100
	for i := len(c.levels) - 1; i >= 0; i-- {
		l := c.levels[i]
		for ; i > 0 && c.levels[i-1].count == l.count; i-- { // an outage does not end a level
			if earlier := c.levels[i-1]; earlier.to-earlier.from > l.to-l.from {
				l = earlier
			}
		}
		label := strconv.Itoa(l.count)
		half := (len(label)*digitWidth + 2) / 2
		middle := (l.from + l.to) * 50 / len(c.times)
		x := min(max(middle, half), 100-half)
		if x+half <= free {
			dst = strconv.AppendInt(append(dst, "<text x="...), int64(x), 10)
			dst = strconv.AppendInt(append(dst, "% y="...), int64(c.y(l.count)-10), 10)
			dst = append(append(append(dst, "%>"...), label...), "</text>"...)
			free = x - half
		}
	}
	return dst
}
