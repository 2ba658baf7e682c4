package report

import (
	"slices"
	"strconv"
)

// A chart is drawn in SVG units: one across for each batch, and chartHeight down.
const chartHeight = 20

// gap stands for the count in a batch that has none.
const gap = -1

// counts appends to dst the count of term at site in each batch of the window.
func (h *history) counts(dst []int, site *siteHistory, term string) []int {
	points, termMarks, count := site.Counts[term], h.Terms[term], 0
	for i, batch := range h.Batches {
		for ; len(points) > 0 && points[0].batch() <= batch.Number; points = points[1:] {
			count = points[0].count()
		}
		age := len(h.Batches) - 1 - i
		if site.Marks.at(age) == markCounted && (len(h.Last.Terms) == 0 || termMarks.at(age) == markCounted) {
			dst = append(dst, count)
		} else {
			dst = append(dst, gap)
		}
	}
	return dst
}

// appendSteps appends the SVG path of a line that steps through counts, from
// zero at the bottom to the highest at the top, and breaks at each gap.
func appendSteps(path []byte, counts []int) []byte {
	highest := max(1, slices.Max(counts))
	for x := 0; x < len(counts); {
		start, count := x, counts[x]
		for x < len(counts) && counts[x] == count {
			x++
		}
		if count == gap {
			continue
		}
		if start == 0 || counts[start-1] == gap {
			path = append(strconv.AppendInt(append(path, 'M'), int64(start), 10), ' ')
		} else {
			path = append(path, 'V')
		}
		path = strconv.AppendInt(path, int64(chartHeight-count*chartHeight/highest), 10)
		path = strconv.AppendInt(append(path, 'H'), int64(x), 10)
	}
	return path
}

// outagePath returns the SVG path of a line under the batches in which site failed.
func (h *history) outagePath(site *siteHistory) string {
	failures := make([]int, len(h.Batches))
	for i := range failures {
		if site.Marks.at(len(failures)-1-i) != markFailed {
			failures[i] = gap
		}
	}
	return string(appendSteps(nil, failures))
}
