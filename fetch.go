package urltrack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack/internal/revisit"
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
	// After changing how one of your own counts, pass it to SetCounter again.
	Counter Counter

	// Period is the time between the starts of batches. The default is 3 minutes.
	Period time.Duration

	// Fetchers is how many pages are downloaded at a time, by default 8, and
	// Parsers how many are counted, by default one for each processor.
	Fetchers, Parsers int

	// Before, if set, is called before each batch, for example to reload lists.
	// Its error ends Run or Fetch.
	Before func(context.Context) error

	// OnProgress, if set, is called as a batch starts and as each site is finished,
	// on the goroutine that called Run or Fetch.
	OnProgress func(done, total int)

	// OnResult, if set, is given each site's Result as soon as it is ready, with the
	// number of its batch, on the goroutine that called Run or Fetch. It must not
	// change the Result's maps, which the Batch shares. If the batch is then cut
	// short, the next has the same number and finds the same changes.
	OnResult func(batch int, r Result)

	// Logger hears of skipped starts (Warn). By default nothing is logged.
	Logger *slog.Logger

	once     sync.Once
	turn     *semaphore.Weighted // held while a batch is under way
	newSites chan struct{}       // full if sites were given since the last batch began

	mu      sync.Mutex
	added   []string // to join Sites
	refetch bool     // SetCounter was called since the last batch began
	ledger  *revisit.Ledger
}

func (f *PeriodicFetcher) init() {
	f.turn, f.newSites, f.ledger = semaphore.NewWeighted(1), make(chan struct{}, 1), revisit.NewLedger(nil)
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
	if err := f.turn.Acquire(ctx, 1); err != nil {
		return Batch{}, err
	}
	defer f.turn.Release(1)
	if f.Before != nil {
		if err := f.Before(ctx); err != nil {
			return Batch{}, err
		}
	}
	pipeline, counter, err := f.prepare()
	if err != nil {
		return Batch{}, err
	}
	ledger := pipeline.Ledger
	b := Batch{Number: ledger.Number + 1, Start: time.Now(), Terms: termsOf(counter), Results: make([]Result, len(pipeline.Sites))}
	if f.OnResult != nil {
		pipeline.OnCounted = func(i int) { f.OnResult(b.Number, b.Results[i]) }
	}
	if err := pipeline.Run(ctx, func(i int, d revisit.Download) { b.Results[i] = newResult(d, counter) }); err != nil {
		return Batch{}, err
	}
	b.enterIn(ledger)
	return b, nil
}

// prepare reads the settings for a batch, which later changes do not touch.
func (f *PeriodicFetcher) prepare() (*revisit.Pipeline, Counter, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Counter == nil {
		return nil, nil, errors.New("the PeriodicFetcher has no Counter")
	}
	if f.Period < 0 || f.Fetchers < 0 || f.Parsers < 0 {
		return nil, nil, errors.New("the PeriodicFetcher has a negative Period, Fetchers or Parsers")
	}
	sites := revisit.Sites(slices.Concat(f.Sites, f.added))
	if len(f.added) > 0 {
		f.Sites, f.added = revisit.AsTyped(sites), nil
	}
	select {
	case <-f.newSites:
	default:
	}
	f.ledger.Adapt(f.counterID(), termsOf(f.Counter), f.refetch)
	f.refetch = false
	return &revisit.Pipeline{
		Client: f.Client.transport(), Sites: sites, Ledger: f.ledger, OnProgress: f.OnProgress,
		Fetchers: cmp.Or(f.Fetchers, 8), Parsers: cmp.Or(f.Parsers, runtime.GOMAXPROCS(0)),
	}, f.Counter, nil
}

// counterID is the same for counters that are known to count alike. An unchanged
// page keeps its counts only if they were made under the present ID.
func (f *PeriodicFetcher) counterID() string {
	switch c := f.Counter.(type) {
	case *TermCounter:
		return c.digest
	case HostExtractor, *HostExtractor:
		return fmt.Sprint("hosts ", c)
	}
	return f.ledger.Identify(f.Counter)
}

func termsOf(c Counter) []string {
	if c, ok := c.(interface{ Terms() []string }); ok {
		return slices.Clone(c.Terms())
	}
	return nil
}

// AddSites adds to the sites, from the next batch on.
func (f *PeriodicFetcher) AddSites(urls ...string) {
	f.update(func() { f.added = append(f.added, urls...) })
}

// SetSites replaces the sites, from the next batch on. One that comes back
// within 100 batches still has its Previous counts.
func (f *PeriodicFetcher) SetSites(urls []string) {
	f.update(func() { f.Sites, f.added = slices.Clone(urls), nil })
}

// SetCounter replaces the counter. The next batch fetches every page whole.
func (f *PeriodicFetcher) SetCounter(c Counter) {
	f.update(func() { f.Counter, f.refetch = c, true })
}

// Resume makes the next batch follow last, as after a restart: numbers, Previous
// and DownSince go on, and so do conditional requests if the Counter is a
// TermCounter or HostExtractor with the same settings. Call it before Run or Fetch.
func (f *PeriodicFetcher) Resume(last Batch) {
	ledger := revisit.NewLedger(last.Terms)
	last.enterIn(ledger)
	f.update(func() { f.ledger = ledger })
}

// update makes a change under the lock, and wakes a Run that waits for sites.
func (f *PeriodicFetcher) update(change func()) {
	f.once.Do(f.init)
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	if len(f.Sites)+len(f.added) > 0 && len(f.newSites) == 0 {
		f.newSites <- struct{}{}
	}
}

// SplitSite returns the parts of a site, or of a Result's URL: "URL" or
// "URL | CSS selector". A bar with no space beside it is part of the URL.
func SplitSite(site string) (url, selector string) {
	url, selector, _ = revisit.Split(site)
	return url, selector
}

// CheckSite returns an error that matches [ErrInvalidURL] unless a
// PeriodicFetcher would take site for a URL. It makes no request.
func CheckSite(site string) error {
	return revisit.Sites([]string{site})[0].Err
}

// A Batch is one visit to every site. It is the caller's to keep or change, and
// its JSON form holds all that [PeriodicFetcher.Resume] needs.
type Batch struct {
	Number  int       `json:"number"` // from 1
	Start   time.Time `json:"start"`
	Terms   []string  `json:"terms,omitempty"` // of a Counter that has a Terms method
	Results []Result  `json:"results"`         // in the order of the sites
}

// enterIn records what later batches need of b, sharing no map with it.
func (b Batch) enterIn(ledger *revisit.Ledger) {
	for _, r := range b.Results {
		record := revisit.Record{Batch: b.Number, Counts: maps.Clone(r.Counts), Source: r.source}
		if r.Err != nil {
			record.Counts, record.DownSince = maps.Clone(r.Previous), cmp.Or(r.DownSince, r.Time)
			record.Failures = max(r.Failures, 1)
		}
		ledger.Sites[r.URL] = record
	}
	ledger.EndBatch(b.Number)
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
	// Failures is how many fetches in a row have failed, with this one; 0 if it is good.
	Failures int   `json:"failures,omitempty"`
	Err      error `json:"-"` // in JSON, its text is "error"

	// Matches holds the first few matches of each term that was found.
	Matches map[string][]Excerpt `json:"matches,omitempty"`
	// TextChanges holds each regular expression whose set of matched texts differs
	// from that of the last good fetch, whether or not its count does.
	TextChanges map[string]TextChange `json:"textChanges,omitempty"`

	FinalURL string        `json:"finalURL,omitempty"` // after redirects and refreshes
	Status   int           `json:"status,omitempty"`   // 304 if the page had not changed; 0 without an answer
	Elapsed  time.Duration `json:"elapsed,omitempty"`  // what the download took

	source revisit.Source // of the last good counts
}

// An Excerpt is one match of a term.
type Excerpt struct {
	Text    string `json:"text"`    // as the page spells it
	Context string `json:"context"` // Text with a few words on each side, on one line
}

// A TextChange tells how the texts that an expression matches have changed.
// Each list holds the first few, as the page spells them, and may be empty.
type TextChange struct {
	Before []string `json:"before,omitempty"` // matched then, and no longer
	After  []string `json:"after,omitempty"`  // matched now, and not then
}

// newResult counts in a download, and sets that beside the last good counts.
func newResult(d revisit.Download, counter Counter) Result {
	r := Result{URL: d.Site, Time: time.Now(), DownSince: d.Last.DownSince, source: d.Last.Source}
	if counts, err := countDownload(d, counter); err != nil {
		r.Err, r.Failures = err, d.Last.Failures+1
	} else {
		r.Counts, r.source = counts, revisit.Source{Version: d.Version}
		if counts == nil {
			r.Counts = Counts{}
		}
	}
	r.Previous = d.Last.Baseline(r.Counts)
	return r
}

func countDownload(d revisit.Download, counter Counter) (Counts, error) {
	switch {
	case d.Err != nil:
		return nil, d.Err
	case d.Response == nil: // not modified
		return maps.Clone(d.Last.Counts), nil
	case d.Response.Refused:
		return nil, notText(d.Response.Header.Get("Content-Type"))
	}
	return counter.CountPage(newPage(d.Response))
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
	names = slices.AppendSeq(names, maps.Keys(r.TextChanges))
	slices.Sort(names)
	return slices.Compact(names)
}

type (
	resultFields Result // without the methods
	resultJSON   struct {
		resultFields
		Error string `json:"error,omitempty"`
		revisit.Source
	}
)

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	j := resultJSON{resultFields: resultFields(r), Source: r.source}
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
	r.source = j.Source
	if j.Error != "" {
		r.Err = errors.New(j.Error)
	}
	return err
}
