// Package chart draws a count over time as a small SVG picture that needs no script.
package chart

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Style is the CSS that a page with charts needs.
//
//go:embed chart.css
var Style string

// These stand in a list of counts where there is none.
const (
	Gap    = -1
	Outage = -2 // drawn as a red band
)

// A level is a run of times, from one index up to another, in which a count stayed the same.
type level struct{ From, To, Count int }

// A Jump is a count that differs from the one before it, at an index.
type Jump struct{ X, From, To int }

// A Chart is one count over time. It is drawn one unit across for each
// time, and 100 down, with the top left free for labels.
type Chart struct {
	times           []string // as HTML
	levels, outages []level
	Jumps           []Jump // newest first

	low, high int // the counts at the ends of the scale
}

const (
	chartZero = 94 // where a count of zero is drawn
	chartLow  = 80 // and the lowest, if that is more
	chartHigh = 38
	maxDots   = 5
)

// New returns the chart of a count for each time. It scales a count that changed to its own range,
// so that 11 to 13 is a clear step, and a steady one against highest, so that 1 and 12 look different.
func New(times []string, counts []int, highest int) Chart {
	c := Chart{times: times, low: math.MaxInt}
	for from, to := 0, 1; from < len(counts); to++ {
		n := counts[from]
		if to < len(counts) && counts[to] == n {
			continue
		}
		if n == Outage {
			c.outages = append(c.outages, level{from, to, n})
		} else if n != Gap {
			if last, ok := c.Last(); ok && last != n {
				c.Jumps = append(c.Jumps, Jump{from, last, n})
			}
			c.levels, c.low, c.high = append(c.levels, level{from, to, n}), min(c.low, n), max(c.high, n)
		}
		from = to
	}
	slices.Reverse(c.Jumps)
	if c.Jumps == nil {
		c.low, c.high = 0, max(c.high, highest)
	}
	return c
}

// Last returns the latest count, if there is any.
func (c Chart) Last() (count int, ok bool) {
	if len(c.levels) == 0 {
		return 0, false
	}
	return c.levels[len(c.levels)-1].Count, true
}

func (c Chart) y(count int) int {
	if count == 0 {
		return chartZero
	}
	return chartLow - (chartLow-chartHigh)*(count-c.low)/max(1, c.high-c.low)
}

// AppendSVG appends the chart, which fills the width of a list item.
func (c Chart) AppendSVG(dst []byte) []byte {
	draw := func(before string, n int) { dst = strconv.AppendInt(append(dst, before...), int64(n), 10) }
	draw(`<svg><svg viewBox="0 0 `, len(c.times))
	dst = append(dst, ` 100" preserveAspectRatio=none><path d="`...)
	for i, l := range c.levels {
		if i > 0 && c.levels[i-1].To == l.From {
			draw("V", c.y(l.Count))
		} else {
			draw("M", l.From)
			draw(" ", c.y(l.Count))
		}
		draw("H", l.To)
	}
	if len(c.outages) > 0 {
		dst = append(dst, `"/><path class=outage d="`...)
	}
	for _, outage := range c.outages {
		draw("M", outage.From)
		draw(" 0V100H", outage.To)
		dst = append(dst, "V0Z"...)
	}
	dst = append(dst, `"/></svg>`...)
	for _, j := range c.Jumps[:min(len(c.Jumps), maxDots)] {
		dst = fmt.Appendf(dst, `<circle cx=%.1f%% cy=%d%% r=2.5><title>%d → %d, %s</title></circle>`,
			float64(100*j.X)/float64(len(c.times)), c.y(j.To), j.From, j.To, c.times[j.X])
	}
	return append(c.appendLabels(dst), "</svg>"...)
}

// appendLabels writes each count above its level, newest first, wherever there is room.
func (c Chart) appendLabels(dst []byte) []byte {
	const digitWidth = 4 // percent of a narrow chart
	free := 100
	for i := len(c.levels) - 1; i >= 0; i-- {
		l := c.levels[i]
		for ; i > 0 && c.levels[i-1].Count == l.Count; i-- { // an outage does not end a level
			if earlier := c.levels[i-1]; earlier.To-earlier.From > l.To-l.From {
				l = earlier
			}
		}
		label := strconv.Itoa(l.Count)
		half := (len(label)*digitWidth + 2) / 2
		middle := (l.From + l.To) * 50 / len(c.times)
		x := min(max(middle, half), 100-half)
		if x+half <= free {
			dst = strconv.AppendInt(append(dst, "<text x="...), int64(x), 10)
			dst = strconv.AppendInt(append(dst, "% y="...), int64(c.y(l.Count)-10), 10)
			dst = append(append(append(dst, "%>"...), label...), "</text>"...)
			free = x - half
		}
	}
	return dst
}
