// Package hostsview builds the finder's page: hosts over time, the top sites, what is new, and what is listed.
// However many hosts there are, the page shows a bounded number, and says how many it leaves out.
package hostsview

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/scan/ranking"
	"github.com/urltrack/urltrack/internal/view/chart"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// The most that the page shows.
const (
	maxSites      = 200
	maxNew        = 200
	maxListed     = 500
	maxFiles      = 10 // of each listed host
	maxUnreadable = 200
	maxPeriods    = 90
)

// newFor is how long a host counts as new, unless the page starts at a given time.
const newFor = 7 * 24 * time.Hour

// A Page gathers what to show.
type Page struct {
	Now, Since time.Time
	Top        int                      // how many sites to chart; 0 for as many as the page can take
	SiteOf     func(host string) string // the registrable domain
	IsListed   func(host string) bool   // nil if there is no list

	byName     map[string]int32
	hosts      []host
	additions  []addition
	listed     map[int32]map[string]*file
	unreadable []unreadable
}

type host struct {
	Name        string
	Total       int // since the page's start
	first, last int64
	firstFile   string
	listed      bool
}

type addition struct {
	host  int32
	count int
	time  int64
}

type file struct {
	Name  string
	Count int
	last  int64
}

type unreadable struct {
	Name, Cause string
	Partial     bool
}

// Add takes in some mentions of a host in a file. Those from before Since only show that the host is not new.
// A count of 0, of mentions that an edit has removed, matters only if the host is listed.
func (p *Page) Add(name, fileName string, count int, at time.Time) {
	if count == 0 && (p.IsListed == nil || !p.IsListed(name)) {
		return
	}
	if p.byName == nil {
		p.byName, p.listed = map[string]int32{}, map[int32]map[string]*file{}
	}
	t := at.UnixNano()
	id, found := p.byName[name]
	if !found {
		id = int32(len(p.hosts))
		p.byName[name] = id
		p.hosts = append(p.hosts, host{Name: name, first: t, firstFile: fileName, listed: p.IsListed != nil && p.IsListed(name)})
	}
	h := &p.hosts[id]
	if t < h.first {
		h.first, h.firstFile = t, fileName
	}
	if !at.After(p.Since) {
		return
	}
	h.Total, h.last, p.additions = h.Total+count, max(h.last, t), append(p.additions, addition{id, count, t})
	if !h.listed {
		return
	}
	if p.listed[id] == nil {
		p.listed[id] = map[string]*file{}
	}
	f := cmp.Or(p.listed[id][fileName], &file{Name: fileName})
	f.Count, f.last, p.listed[id][fileName] = f.Count+count, max(f.last, t), f
}

// AddUnreadable takes in a file that could not all be read.
func (p *Page) AddUnreadable(name string, partial bool, cause string) {
	p.unreadable = append(p.unreadable, unreadable{name, cause, partial})
}

// Listed returns how many listed hosts have been added.
func (p *Page) Listed() int { return len(p.listed) }

// A shown is the first few of a list.
type shown[T any] struct {
	Rows      []T
	All, More int
}

func firstOf[T any](rows []T, most int) shown[T] {
	n := min(len(rows), most)
	return shown[T]{rows[:n], len(rows), len(rows) - n}
}

// A series is a count in each period.
type series struct {
	Name  string
	Total int
	Chart template.HTML
}

type listedHost struct {
	*host
	Files shown[*file]
}

type view struct {
	Now, Since, NewSince time.Time
	URLs, Hosts          int
	Periods              periods
	OverTime             []series
	Sites                shown[series]
	New                  shown[*host]
	HasList              bool
	Listed               shown[listedHost]
	Unreadable           shown[unreadable]
}

var (
	//go:embed page.html
	source string
	//go:embed page.css
	style string

	templates = sync.OnceValue(func() *template.Template { return webpage.Parse(source, chart.Style+style, "") })
)

// Write writes the page as one self-contained file.
func (p *Page) Write(w io.Writer) error {
	v := view{Now: p.Now, Since: p.Since, NewSince: cmp.Or(p.Since, p.Now.Add(-newFor)), HasList: p.IsListed != nil}
	slices.SortFunc(p.unreadable, func(a, b unreadable) int { return cmp.Compare(a.Name, b.Name) })
	v.Unreadable, v.Listed, v.New = firstOf(p.unreadable, maxUnreadable), p.listedHosts(), p.newHosts(v.NewSince)
	if len(p.additions) > 0 {
		p.chart(&v)
	}
	return templates().ExecuteTemplate(w, "hosts", v)
}

func (p *Page) newHosts(since time.Time) shown[*host] {
	newer := func(a, b *host) int {
		if a.first != b.first {
			return cmp.Compare(b.first, a.first)
		}
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	}
	var newest []*host // kept short, so that a million hosts are never sorted
	all := 0
	for i := range p.hosts {
		h := &p.hosts[i]
		if !time.Unix(0, h.first).After(since) {
			continue
		}
		if all++; len(newest) < maxNew || newer(h, newest[maxNew-1]) < 0 {
			at, _ := slices.BinarySearchFunc(newest, h, newer)
			newest = slices.Insert(newest, at, h)
			newest = newest[:min(len(newest), maxNew)]
		}
	}
	return shown[*host]{newest, all, all - len(newest)}
}

func (p *Page) listedHosts() shown[listedHost] {
	var rows []listedHost
	for id, byName := range p.listed {
		var files []*file
		for _, f := range byName {
			files = append(files, f)
		}
		slices.SortFunc(files, func(a, b *file) int { return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(a.Name, b.Name)) })
		rows = append(rows, listedHost{&p.hosts[id], firstOf(files, maxFiles)})
	}
	slices.SortFunc(rows, func(a, b listedHost) int { return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(a.Name, b.Name)) })
	return firstOf(rows, maxListed)
}

// chart fills in the figures and the charts of v.
func (p *Page) chart(v *view) {
	earliest := slices.MinFunc(p.additions, func(a, b addition) int { return cmp.Compare(a.time, b.time) }).time
	v.Periods = periodsOf(time.Unix(0, earliest), p.Now)
	counts := func() []int { return make([]int, len(v.Periods.starts)) }
	urls, seen, fresh := counts(), counts(), counts()

	siteOf, totals := make([]string, len(p.hosts)), map[string]int{}
	for i, h := range p.hosts {
		if h.Total == 0 {
			continue
		}
		siteOf[i] = p.SiteOf(h.Name)
		totals[siteOf[i]] += h.Total
		v.Hosts, v.URLs = v.Hosts+1, v.URLs+h.Total
		if h.first >= earliest {
			fresh[v.Periods.of(h.first)]++
		}
	}
	var top []string
	bySite := map[string][]int{}
	for site := range ranking.Sorted(totals) {
		if top, bySite[site] = append(top, site), counts(); len(top) == min(cmp.Or(p.Top, maxSites), maxSites) {
			break
		}
	}

	seenIn := make([][(maxPeriods + 63) / 64]uint64, len(p.hosts)) // a bit for each period
	for _, a := range p.additions {
		period := v.Periods.of(a.time)
		urls[period] += a.count
		if bits, bit := &seenIn[a.host][period/64], uint64(1)<<(period%64); *bits&bit == 0 {
			*bits |= bit
			seen[period]++
		}
		if site := bySite[siteOf[a.host]]; site != nil {
			site[period] += a.count
		}
	}
	newHosts := 0
	for _, n := range fresh {
		newHosts += n
	}
	v.OverTime = []series{
		v.Periods.series("Hosts seen", v.Hosts, seen),
		v.Periods.series("New hosts", newHosts, fresh),
		v.Periods.series("URLs", v.URLs, urls),
	}
	for _, site := range top {
		v.Sites.Rows = append(v.Sites.Rows, v.Periods.series(site, totals[site], bySite[site]))
	}
	v.Sites.All, v.Sites.More = len(totals), len(totals)-len(top)
}

const timeLayout = "2 Jan 2006, 15:04"

// First, Last and FirstFile are for the template.
func (h *host) First() string     { return time.Unix(0, h.first).Format(timeLayout) }
func (h *host) Last() string      { return time.Unix(0, h.last).Format(timeLayout) }
func (h *host) FirstFile() string { return h.firstFile }
func (f *file) Last() string      { return time.Unix(0, f.last).Format(timeLayout) }
