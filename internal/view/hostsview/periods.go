package hostsview

import (
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/view/chart"
)

// periods are the steps of the charts: hours, days, or runs of days, on the local clock.
type periods struct {
	Unit   string
	starts []int64
	labels []string
}

// periodsOf returns the shortest periods of which no more than maxPeriods cover the time from first to now.
func periodsOf(first, now time.Time) periods {
	const day, leastHours = 24 * time.Hour, 12
	if earlier := now.Add(-leastHours * time.Hour); earlier.Before(first) {
		first = earlier
	}
	year, month, date := first.Date()
	p, layout := periods{Unit: "hour"}, "2 Jan, 15:04"
	start := func(i int) time.Time { return time.Date(year, month, date, first.Hour()+i, 0, 0, 0, first.Location()) }
	if span := now.Sub(first); span > 3*day {
		days := int(span/day)/(maxPeriods-2) + 1
		p.Unit, layout = "day", "2 Jan 2006"
		if days > 1 {
			p.Unit = fmt.Sprint(days, " days")
		}
		start = func(i int) time.Time { return time.Date(year, month, date+i*days, 0, 0, 0, 0, first.Location()) }
	}
	for i := 0; i < maxPeriods && !start(i).After(now); i++ {
		p.starts, p.labels = append(p.starts, start(i).UnixNano()), append(p.labels, start(i).Format(layout))
	}
	return p
}

// of returns the period that a time is in.
func (p periods) of(t int64) int {
	next, _ := slices.BinarySearch(p.starts, t+1)
	return max(next-1, 0)
}

func (p periods) series(name string, total int, counts []int) series {
	svg := chart.New(p.labels, counts, 0).AppendSVG(nil)
	return series{name, total, template.HTML(svg)} //nolint:gosec // it holds only numbers and dates
}

// First and Last label the ends of the charts.
func (p periods) First() string { return p.labels[0] }
func (p periods) Last() string  { return p.labels[len(p.labels)-1] }
