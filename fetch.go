package urltrack

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/revisit"
	"github.com/urltrack/urltrack/internal/weburl"
)

// A PeriodicFetcher fetches a list of sites on a schedule and counts in each
// page. It asks only for pages that have changed, and does not consult
// robots.txt, because the caller named them.
//
// Its fields are read when a batch starts. While it runs, change them only
// through its methods, which are safe for concurrent use. Do not copy it.
type PeriodicFetcher struct {
	// Client makes the requests. The default is a zero Client.
	Client *Client

	// Sites are the pages to fetch, each once however often it is listed.
	// "example.com/news" is https. The list may be empty.
	Sites []string

	// Counter counts in each page. It must be set by the time Before returns.
	Counter Counter

	// Period is the time between the starts of batches. The default is 3 minutes.
	Period time.Duration

	// Fetchers is how many pages are downloaded at a time, by default 8, and
	// Parsers how many are counted, by default one for each processor.
	Fetchers, Parsers int

	// Before, if set, is called before each batch, for example to reload lists.
	// Its error ends Run or Fetch.
	Before func(context.Context) error

	// Progress, if set, is called as a batch starts and as each site is finished,
	// on the goroutine that called Run or Fetch.
	Progress func(done, total int)

	// Logger hears of skipped starts (Warn). By default nothing is logged.
	Logger *slog.Logger

	once     sync.Once
	turn     chan struct{} // full while a batch is under way
	newSites chan struct{} // full if sites were given since the last batch began

	mu        sync.Mutex
	added     []string // to join Sites
	counter   Counter  // that counterID stands for
	counterID string   // a 304 stands only for counts made under the same one
	ledger    *revisit.Ledger
}

// CheckSite returns an error that matches [ErrInvalidURL] unless a
// PeriodicFetcher would take site for a URL. It makes no request.
func CheckSite(site string) error {
	_, err := weburl.Parse(site)
	return err
}

// Run fetches a batch at once and then every Period, and hands each to handle,
// until ctx ends or handle fails. A batch that is cut short is not handed over.
//
// Batches never overlap: starts that fall within a batch or its handling are
// skipped. After a batch without sites, the schedule begins again as soon as
// AddSites or SetSites gives it some.
func (f *PeriodicFetcher) Run(ctx context.Context, handle func(context.Context, Batch) error) error {
	for due := time.Now(); ; {
		b, err := f.Fetch(ctx)
		if err != nil {
			return err
		}
		if err := handle(ctx, b); err != nil {
			return err
		}
		period := cmp.Or(f.Period, 3*time.Minute)
		skipped := int(max(0, time.Since(due)-1) / period)
		due = due.Add(time.Duration(skipped+1) * period)
		if skipped > 0 && f.Logger != nil && ctx.Err() == nil {
			f.Logger.WarnContext(ctx, "a batch outlasted the period", "batch", b.Number, "period", period, "skipped", skipped)
		}
		var newSites <-chan struct{}
		if len(b.Results) == 0 {
			newSites = f.newSites
		}
		select {
		case <-time.After(time.Until(due)):
		case <-newSites:
			due = time.Now()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Fetch fetches one batch, after any that is under way. A site's failure is in
// its Result, and is no error here.
func (f *PeriodicFetcher) Fetch(ctx context.Context) (Batch, error) {
	f.once.Do(f.init)
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
	}
	err := ctx.Err()
	if err == nil && f.Before != nil {
		err = f.Before(ctx)
	}
	if err != nil {
		return Batch{}, err
	}
	run, err := f.prepare()
	if err != nil {
		return Batch{}, err
	}
	defer run.Client.CloseIdle()
	if err := run.Run(ctx, run.count); err != nil {
		return Batch{}, err
	}
	*run.Ledger = run.ledgerAfter()
	return run.Batch, nil
}

// AddSites adds to the sites, from the next batch on.
func (f *PeriodicFetcher) AddSites(urls ...string) {
	f.update(func() { f.added = append(f.added, urls...) })
}

// SetSites replaces the sites, from the next batch on. A site that a batch
// leaves out loses its Previous counts.
func (f *PeriodicFetcher) SetSites(urls []string) {
	f.update(func() { f.Sites, f.added = nil, slices.Clone(urls) })
}

// SetCounter replaces the counter. The next batch fetches every page whole.
func (f *PeriodicFetcher) SetCounter(c Counter) {
	f.update(func() { f.Counter, f.counter, f.counterID = c, c, rand.Text() })
}

// Resume makes the next batch follow last, as after a restart: numbers, Previous
// and DownSince go on, and so do conditional requests if the terms and their
// options are the same. Call it before Run or Fetch.
func (f *PeriodicFetcher) Resume(last Batch) {
	f.update(func() { f.ledger = new(last.ledgerAfter()) })
}

func (f *PeriodicFetcher) init() {
	f.turn, f.newSites, f.ledger = make(chan struct{}, 1), make(chan struct{}, 1), &revisit.Ledger{}
}

// update makes a change under the lock, and wakes a Run that waits for sites.
func (f *PeriodicFetcher) update(change func()) {
	f.once.Do(f.init)
	f.mu.Lock()
	defer f.mu.Unlock()
	if change(); len(f.added) > 0 && len(f.newSites) == 0 {
		f.newSites <- struct{}{}
	}
}

// A batchRun is a batch under way, with the settings that it started with.
type batchRun struct {
	Batch
	revisit.Pipeline
	counter   Counter
	counterID string
}

func (f *PeriodicFetcher) prepare() (*batchRun, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Counter == nil {
		return nil, errors.New("the PeriodicFetcher has no Counter")
	}
	if f.Period < 0 || f.Fetchers < 0 || f.Parsers < 0 {
		return nil, errors.New("the PeriodicFetcher has a negative Period, Fetchers or Parsers")
	}
	// Has the field been assigned? Comparing the counters would panic on most types.
	if reflect.ValueOf(f.Counter) != reflect.ValueOf(f.counter) {
		f.counter, f.counterID = f.Counter, rand.Text()
		if terms, ok := f.Counter.(*TermCounter); ok {
			f.counterID = terms.digest
		}
	}
	sites := revisit.Sites(slices.Concat(f.Sites, f.added))
	run := &batchRun{counter: f.Counter, counterID: f.counterID}
	run.Batch = Batch{Number: f.ledger.Number + 1, Start: time.Now(), Results: make([]Result, len(sites))}
	run.Pipeline = revisit.Pipeline{
		Client: f.Client.transport(), Sites: sites, Ledger: f.ledger, Progress: f.Progress,
		Fetchers: cmp.Or(f.Fetchers, 8), Parsers: cmp.Or(f.Parsers, runtime.GOMAXPROCS(0)),
	}
	if len(f.added) > 0 {
		f.Sites, f.added = make([]string, len(sites)), nil
		for i, site := range sites {
			f.Sites[i] = site.Typed
		}
	}
	select {
	case <-f.newSites:
	default:
	}
	if counter, ok := f.Counter.(interface{ Terms() []string }); ok {
		run.Terms = slices.Clone(counter.Terms())
	}
	run.Ledger.Adapt(run.counterID, run.Terms)
	return run, nil
}

// count makes a site's result from its download and its last good counts.
func (run *batchRun) count(d revisit.Download) {
	r := Result{URL: run.Sites[d.Index].Name, Time: time.Now(), DownSince: d.Last.DownSince, Err: d.Err, version: d.Last.Version}
	switch {
	case r.Err != nil:
	case d.Response == nil: // not modified
		r.Counts = maps.Clone(d.Last.Counts)
	case d.Response.Refused:
		r.Err = notText(d.Response.Header.Get("Content-Type"))
	default:
		if r.Counts, r.Err = run.counter.CountPage(newPage(d.Response)); r.Err == nil {
			r.version = revisit.VersionOf(d.Response, run.counterID)
		}
	}
	if r.Err != nil {
		r.Counts, r.uncounted = nil, d.Last.Uncounted
	} else if r.Counts == nil {
		r.Counts = Counts{}
	}
	r.Previous = d.Last.Baseline(r.Counts)
	run.Results[d.Index] = r
}

// ledgerAfter returns what the next batch needs of b, sharing no map with it.
func (b Batch) ledgerAfter() revisit.Ledger {
	sites := make(map[string]revisit.Record, len(b.Results))
	for _, r := range b.Results {
		record := revisit.Record{Counts: maps.Clone(r.Counts), Uncounted: r.uncounted, Version: r.version}
		if r.Err != nil {
			record.Counts, record.DownSince = maps.Clone(r.Previous), cmp.Or(r.DownSince, r.Time)
		}
		sites[r.URL] = record
	}
	return revisit.Ledger{Number: b.Number, Terms: slices.Clone(b.Terms), Sites: sites}
}

// A Batch is one visit to every site. It is the caller's to keep or change, and
// its JSON form holds all that [PeriodicFetcher.Resume] needs.
type Batch struct {
	Number  int       `json:"number"` // from 1
	Start   time.Time `json:"start"`
	Terms   []string  `json:"terms,omitempty"` // of a Counter that has a Terms method
	Results []Result  `json:"results"`         // in the order of the sites
}

// A Result is what one batch found at one site.
type Result struct {
	URL    string    `json:"url"`             // as listed, with a scheme and without a password
	Time   time.Time `json:"time"`            // when the fetch ended
	Counts Counts    `json:"counts,omitzero"` // nil if Err is set
	// Previous holds the site's last good counts, and is nil if there are none.
	// A term added since then has its present count, so it is not seen to change.
	Previous Counts `json:"previous,omitzero"`
	// DownSince is when the site began to fail, if its fetch before this one failed.
	DownSince time.Time `json:"downSince,omitzero"`
	Err       error     `json:"-"` // in JSON, its text is "error"

	version   revisit.Version // of the last good page
	uncounted []string        // the terms added since the last good counts
}

// Changed returns, sorted, the terms or hosts whose count differs from Previous.
// There are none if the fetch failed or is the site's first good one.
func (r Result) Changed() []string {
	if r.Err != nil || r.Previous == nil {
		return nil
	}
	var names []string
	for name, n := range r.Counts {
		if n != r.Previous[name] {
			names = append(names, name)
		}
	}
	for name, n := range r.Previous {
		if _, found := r.Counts[name]; !found && n != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type (
	resultFields Result // without the methods
	resultJSON   struct {
		resultFields
		Error     string          `json:"error,omitempty"`
		Version   revisit.Version `json:"version,omitzero"`
		Uncounted []string        `json:"uncounted,omitempty"`
	}
)

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	j := resultJSON{resultFields: resultFields(r), Version: r.version, Uncounted: r.uncounted}
	if r.Err != nil {
		j.Error = r.Err.Error()
	}
	return json.Marshal(j)
}

// UnmarshalJSON implements [json.Unmarshaler]. Of Err, only the text comes back.
func (r *Result) UnmarshalJSON(data []byte) error {
	var j resultJSON
	err := json.Unmarshal(data, &j)
	*r = Result(j.resultFields)
	r.version, r.uncounted = j.Version, j.Uncounted
	if j.Error != "" {
		r.Err = errors.New(j.Error)
	}
	return err
}
