package report

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack"
)

// A Finder answers questions about a Store's folder, as text or as one JSON array.
// With a Query.List, a method that has written an answer with anything in it returns [ErrListed].
// Every answer then has each listed host that was seen, with the total 0 if edits have since removed it.
type Finder struct {
	// Query says which folder, hosts and files the answers are of.
	Query urltrack.Query
	// Group, if set, names the group of each host, as [Site] and [TLD] do. Totals and Daily then give each group.
	Group func(host string) string
	// JSON writes each answer as JSON.
	JSON bool
	// Messages is told how many files could not be read, and why an answer is empty. The default is silence.
	Messages io.Writer
}

// ErrListed says that a [Finder] has found a host that is on its list. The answer is complete.
var ErrListed = errors.New("a listed host has been seen")

func (f Finder) listed(found int) error {
	if f.Query.List != nil && found > 0 {
		return ErrListed
	}
	return nil
}

type hostCount struct {
	host  string
	count int
}

// compare puts the highest first, then goes by name.
func (h hostCount) compare(other hostCount) int {
	return cmp.Or(cmp.Compare(other.count, h.count), cmp.Compare(h.host, other.host))
}

type domainRow struct {
	Domain string `json:"domain"`
	Total  int    `json:"total"`
}

// Totals writes the total of each of Query.Domains, and of each domain in Query.List that was seen. With
// neither, it charts the top sites. Of sites or groups, it writes as many as top says, or all if it is 0.
func (f Finder) Totals(ctx context.Context, w io.Writer, top int) error {
	defer f.noteIncomplete()()
	plain := func(w io.Writer, r domainRow) { fmt.Fprintln(w, r.Domain, r.Total) }
	if f.Group == nil && (len(f.Query.Domains) > 0 || f.Query.List != nil) {
		totals, err := f.Query.Totals(ctx)
		if err != nil {
			return err
		}
		var rows []domainRow
		for _, domain := range f.Query.Domains {
			if total, found := totals[domain]; found {
				rows = append(rows, domainRow{domain, total})
			}
		}
		for _, domain := range f.Query.Domains {
			delete(totals, domain)
		}
		return writeAnswer(f, w, append(rows, topOf(totals, 0)...), f.noURLs(), plain)
	}

	group, totals := f.Group, urltrack.Counts{}
	if group == nil {
		group = Site
	}
	for a, err := range f.Query.Additions(ctx) {
		if err != nil {
			return err
		}
		if f.shows(a) {
			totals[group(a.Host)] += a.Count
		}
	}
	rows, nameWidth := topOf(totals, top), 0
	if f.Group != nil {
		return writeAnswer(f, w, rows, f.noURLs(), plain)
	}
	for _, r := range rows {
		nameWidth = max(nameWidth, len(r.Domain))
	}
	return writeAnswer(f, w, rows, f.noURLs(), func(w io.Writer, r domainRow) {
		highest := rows[0].Total
		fmt.Fprintf(w, "%-*s  %*d  %s\n", nameWidth, r.Domain, len(strconv.Itoa(highest)), r.Total, bar(r.Total, highest))
	})
}

// shows reports whether an addition is part of an answer. One that an edit has taken back is only if its host is listed.
func (f Finder) shows(a urltrack.Addition) bool { return a.Count > 0 || f.Query.List != nil }

func (f Finder) noURLs() string {
	switch {
	case f.Query.List != nil:
		return "No listed host has been seen" + f.inPeriod() + "."
	case len(f.Query.Domains) > 0:
		return "No such host has been seen" + f.inPeriod() + "."
	}
	return "No URLs have been counted" + cmp.Or(f.inPeriod(), " yet") + "."
}

func bar(n, highest int) string {
	const longest = 40
	return strings.Repeat("█", int(math.Ceil(longest*float64(max(n, 0))/float64(max(highest, 1)))))
}

func topOf(totals urltrack.Counts, n int) (rows []domainRow) {
	for domain, total := range totals.Sorted() {
		if rows = append(rows, domainRow{domain, total}); len(rows) == n {
			break
		}
	}
	return rows
}

// Site returns the registrable domain of a host: "example.co.uk" for "www.example.co.uk". An address or a single label is its own.
func Site(host string) string {
	if isAddress(host) {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

// TLD returns the last label of a host: "uk" for "www.example.co.uk". For an address it is "(address)".
func TLD(host string) string {
	if isAddress(host) {
		return "(address)"
	}
	return host[strings.LastIndexByte(host, '.')+1:]
}

func isAddress(host string) bool {
	if host == "" || host[len(host)-1] > '9' && !strings.Contains(host, ":") { // which spares making an error
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

type hostRow struct {
	Host  string    `json:"host"`
	Total int       `json:"total"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// Hosts writes each host with its total and when it was first and last seen, highest
// first. One that no file names any more has the total 0. Query.Since picks
// the hosts first seen after it or, with a Query.List, all that were seen after it.
func (f Finder) Hosts(ctx context.Context, w io.Writer) error {
	period, since := f.inPeriod(), f.Query.Since
	f.Query.Since = time.Time{} // an older file can show that a host is not new
	defer f.noteIncomplete()()
	var rows []*hostRow
	byHost := map[string]*hostRow{}
	for s, err := range f.Query.Sightings(ctx) {
		if err != nil {
			return err
		}
		r := byHost[s.Host]
		if r == nil {
			r = &hostRow{s.Host, 0, s.First, s.Last}
			byHost[s.Host], rows = r, append(rows, r)
		}
		if s.First.Before(r.First) {
			r.First = s.First
		}
		if s.Last.After(r.Last) {
			r.Last = s.Last
		}
		if !s.Dropped {
			r.Total += s.Count
		}
	}
	if f.Query.List == nil {
		rows = slices.DeleteFunc(rows, func(r *hostRow) bool { return !r.First.After(since) })
		period = strings.Replace(period, "since", "for the first time since", 1)
	} else {
		rows = slices.DeleteFunc(rows, func(r *hostRow) bool { return !r.Last.After(since) })
	}
	slices.SortFunc(rows, func(a, b *hostRow) int { return hostCount{a.Host, a.Total}.compare(hostCount{b.Host, b.Total}) })
	hostWidth := 0
	for _, r := range rows {
		hostWidth = min(max(hostWidth, len(r.Host)), widestName)
	}
	return writeAnswer(f, w, rows, "No such host has been seen"+period+".", func(w io.Writer, r *hostRow) {
		fmt.Fprintf(w, "%-*s  %*d  first %s  last %s\n", hostWidth, r.Host, len(strconv.Itoa(rows[0].Total)), r.Total,
			r.First.Format(time.DateTime), r.Last.Format(time.DateTime))
	})
}

// widestName keeps one long name from pushing every line's figures off the screen.
const widestName = 48

type fileRow struct {
	Name  string    `json:"name"`
	Count int       `json:"count"`
	Time  time.Time `json:"time"`
	Gone  bool      `json:"gone"`

	dropped bool // it is of an earlier version
}

// Files writes each file that names one of the hosts, newest first. A file is
// gone if it has left the directory, or if only an earlier version of it named them.
// Query.Since picks the files in which one was seen after it.
func (f Finder) Files(ctx context.Context, w io.Writer) error {
	defer f.noteIncomplete()()
	var rows []*fileRow
	byResult := map[string]*fileRow{}
	for s, err := range f.Query.Sightings(ctx) {
		if err != nil {
			return err
		}
		if !s.Last.After(f.Query.Since) {
			continue
		}
		r := byResult[s.Result]
		if r == nil {
			r = &fileRow{Name: s.Name, Gone: true, dropped: true}
			byResult[s.Result], rows = r, append(rows, r)
		}
		if r.dropped && !s.Dropped {
			*r = fileRow{Name: s.Name, Time: s.Counted, Gone: s.Gone}
		}
		if r.dropped == s.Dropped {
			r.Count += s.Count
		}
		if r.dropped && s.Last.After(r.Time) {
			r.Time = s.Last
		}
	}
	slices.SortFunc(rows, func(a, b *fileRow) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Name, b.Name)) })
	nameWidth, highest := 0, 0
	for _, r := range rows {
		nameWidth, highest = min(max(nameWidth, len(r.Name)), widestName), max(highest, r.Count)
	}
	return writeAnswer(f, w, rows, "No file counted"+cmp.Or(f.inPeriod(), " so far")+" names such a host.", func(w io.Writer, r *fileRow) {
		remark := ""
		if r.dropped {
			remark = "  gone: in an earlier version"
		} else if r.Gone {
			remark = "  gone"
		}
		fmt.Fprintf(w, "%-*s  %*d  %s%s\n", nameWidth, Quoted(r.Name), len(strconv.Itoa(highest)), r.Count,
			r.Time.Format(time.DateTime), remark)
	})
}

func (f Finder) inPeriod() string {
	if f.Query.Since.IsZero() {
		return ""
	}
	return " since " + f.Query.Since.Format(time.DateTime)
}

func writeAnswer[Row any](f Finder, to io.Writer, rows []Row, ifNone string, writeText func(io.Writer, Row)) error {
	if len(rows) == 0 && !f.JSON && f.Messages != nil {
		fmt.Fprintln(f.Messages, ifNone)
	}
	w := bufio.NewWriterSize(to, 64<<10)
	if !f.JSON {
		for _, r := range rows {
			writeText(w, r)
		}
		return cmp.Or(w.Flush(), f.listed(len(rows)))
	}
	_ = w.WriteByte('[') // Flush reports a failure
	for i, r := range rows {
		object, err := json.Marshal(r)
		if err != nil {
			return err
		}
		if i > 0 {
			object = append([]byte{','}, object...)
		}
		_, _ = w.Write(object)
	}
	_, _ = w.WriteString("]\n")
	return cmp.Or(w.Flush(), f.listed(len(rows)))
}

// noteIncomplete makes the query collect the files that could not be read, and returns what tells of them.
func (f *Finder) noteIncomplete() (tell func()) {
	if f.Messages == nil {
		return func() {}
	}
	var missing, partial int
	var lines []string
	also := f.Query.OnIncomplete
	f.Query.OnIncomplete = func(name string, inPart bool, cause string) {
		if inPart {
			partial++
		} else {
			missing++
		}
		if lines = append(lines, "  "+Quoted(name)+": "+Quoted(cause)); also != nil {
			also(name, inPart, cause)
		}
	}
	return func() {
		const shown = 5
		if len(lines) == 0 {
			return
		}
		fmt.Fprintf(f.Messages, "%s could not be read in full: %d missing from this answer, %d partial.\n",
			numberOf(len(lines), "file"), missing, partial)
		if slices.Sort(lines); len(lines) > shown {
			lines = append(lines[:shown], fmt.Sprintf("  and %d more", len(lines)-shown))
		}
		fmt.Fprintln(f.Messages, strings.Join(lines, "\n"))
	}
}
