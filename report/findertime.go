package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/view/hostsview"
)

// ParsePeriod is [time.ParseDuration] for a positive length of time, which may also be in days, such as "90d".
func ParsePeriod(text string) (time.Duration, error) {
	scale := 1.0
	if days, found := strings.CutSuffix(text, "d"); found {
		text, scale = days+"h", 24
	}
	period, err := time.ParseDuration(text)
	if err != nil || period <= 0 {
		return 0, errors.New("want a length of time, such as 90m, 24h or 7d")
	}
	const century = 100 * 365 * 24 * time.Hour // which keeps it from overflowing
	return time.Duration(min(float64(period)*scale, float64(century))), nil
}

type dayRow struct {
	Day    string `json:"day"`
	Domain string `json:"domain"`
	Total  int    `json:"total"`
}

// Daily charts what was added to each domain on each local day, and leaves out the
// days with nothing. With no domains, each day has one total, and its domain is "".
func (f Finder) Daily(ctx context.Context, w io.Writer) error {
	defer f.noteIncomplete()()
	type key struct{ day, domain string }
	var (
		totals = map[key]int{}
		last   time.Time
		day    string
	)
	for a, err := range f.Query.Additions(ctx) {
		if err != nil {
			return err
		}
		if !f.shows(a) {
			continue
		}
		if !a.Time.Equal(last) {
			last, day = a.Time, a.Time.Format(time.DateOnly)
		}
		if f.Group != nil {
			totals[key{day, f.Group(a.Host)}] += a.Count
		} else if len(a.Domains) == 0 {
			totals[key{day, ""}] += a.Count
		} else {
			for _, domain := range a.Domains {
				totals[key{day, domain}] += a.Count
			}
		}
	}
	var rows []dayRow
	highest, width := 0, 0
	for k := range maps.Keys(totals) {
		rows = append(rows, dayRow{k.day, k.domain, totals[k]})
		highest, width = max(highest, totals[k]), min(max(width, len(k.domain)), widestName)
	}
	slices.SortFunc(rows, func(a, b dayRow) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), hostCount{a.Domain, a.Total}.compare(hostCount{b.Domain, b.Total}))
	})
	return writeAnswer(f, w, rows, f.noURLs(), func(w io.Writer, r dayRow) {
		label := r.Day
		if width > 0 {
			label += fmt.Sprintf("  %-*s", width, r.Domain)
		}
		fmt.Fprintf(w, "%s  %*d  %s\n", label, len(strconv.Itoa(highest)), r.Total, bar(r.Total, highest))
	})
}

// HTML writes one self-contained page of hosts over time, the top sites, the new hosts, and the files that
// could not be read. Query.List does not narrow the page: its hosts get a section, with their files.
func (f Finder) HTML(ctx context.Context, w io.Writer, top int) error {
	defer f.noteIncomplete()()
	query := f.Query
	page := hostsview.Page{Now: time.Now(), Since: query.Since, Top: top, SiteOf: Site}
	if f.Group != nil {
		page.SiteOf = f.Group
	}
	if query.List != nil {
		page.IsListed = query.List.Contains
	}
	query.List, query.Since = nil, time.Time{} // an older file can show that a host is not new
	query.OnIncomplete = func(name string, partial bool, cause string) {
		if page.AddUnreadable(name, partial, cause); f.Query.OnIncomplete != nil {
			f.Query.OnIncomplete(name, partial, cause)
		}
	}
	for a, err := range query.Additions(ctx) {
		if err != nil {
			return err
		}
		page.Add(a.Host, a.Name, a.Count, a.Time)
	}
	return cmp.Or(page.Write(w), f.listed(page.Listed()))
}
