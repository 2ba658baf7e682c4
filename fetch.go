package urltrack

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack/internal/fetch/revisit"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// A PeriodicFetcher fetches a list of sites on a schedule, and watches their
// counts, their text, or only whether they are up. It asks only for pages that
// have changed, and does not consult robots.txt, because the caller named them.
//
// Its fields are read when a batch starts. While it runs, change them only
// through its methods, which are safe for concurrent use. Do not copy it.
type PeriodicFetcher struct {
	// Client makes the requests. The default is a zero Client.
	Client *Client

	// Sites are the pages to fetch, each once however often it is listed.
	// "example.com/news" is https, and "URL | selector" watches that part of the page
	// alone: a selector is CSS, or a JSONPath if it starts with $. The list may be empty.
	Sites []string

	// Counter counts in each page. Without one, Diff or Require, any 2xx answer is
	// good, whatever its body.
	//
	// One of your own that is not a Fingerprinter is taken to count as the last
	// of its type did: after changing it or how it counts, call SetCounter.
	Counter Counter

	// Diff compares each page's text with the last, for Result.Diff. What Ignore
	// matches within a block, such as a clock, is first taken out.
	Diff   bool
	Ignore []*regexp.Regexp

	// Require holds phrases, written as terms are. A page that lacks one has failed.
	Require []string

	// CertDays is how many days before a certificate expires a Result is Expiring.
	// The default is 14, and [NoLimit] means never.
	CertDays int

	// Period is the time between the starts of batches. The default is 3 minutes.
	Period time.Duration

	// Fetchers is how many pages are downloaded at a time, by default 256, and
	// Parsers how many are counted, by default one for each processor. Client.PerHost
	// still holds, and large pages wait for each other to keep memory bounded.
	// Sites that timed out last time go last, and are waited for together.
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

	// OnWait, if set, is called like OnResult when all the sites that a batch still waits
	// for timed out last time, so that the news of the others need not wait too.
	OnWait func()

	// Logger hears of skipped starts (Warn). By default nothing is logged.
	Logger *slog.Logger

	once sync.Once
	turn *semaphore.Weighted // held while a batch is under way
	id   string              // tells its counters without a fingerprint from those of another run

	mu      sync.Mutex
	pending revisit.Pending
	ledger  *revisit.Ledger
}

func (f *PeriodicFetcher) init() {
	f.turn, f.pending.Wake, f.ledger = semaphore.NewWeighted(1), make(chan struct{}, 1), revisit.NewLedger()
	f.id = rand.Text()
}

// Run fetches a batch at once and then every Period, and hands each to handle,
// until ctx ends or handle fails. A batch that is cut short is not handed over.
//
// Batches never overlap: starts that fall within a batch or its handling are
// skipped. After a batch without sites, the schedule begins again as soon as
// AddSites or SetSites gives it some.
//
// So that sites which hang cause no such skip, each batch but the first waits only half
// a Period for one that timed out last time. If it answers later, the next waits in full.
func (f *PeriodicFetcher) Run(ctx context.Context, handle func(context.Context, Batch) error) error {
	stragglers := new(revisit.Stragglers)
	defer stragglers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for due := time.Now(); ; {
		b, err := f.fetch(ctx, stragglers)
		if err != nil {
			return err
		}
		if err := handle(ctx, b); err != nil {
			return err
		}
		period := cmp.Or(f.Period, 3*time.Minute)
		stragglers.Patience = period / 2 // only now, as a run of one batch would never learn that a site is merely slow
		skipped := int(max(0, time.Since(due)-1) / period)
		due = due.Add(time.Duration(skipped+1) * period)
		if skipped > 0 && f.Logger != nil && ctx.Err() == nil {
			f.Logger.WarnContext(ctx, "a batch outlasted the period", "batch", b.Number, "period", period, "skipped", skipped)
		}
		var newSites <-chan struct{}
		if len(b.Results) == 0 {
			newSites = f.pending.Wake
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
	return f.fetch(ctx, new(revisit.Stragglers))
}

func (f *PeriodicFetcher) fetch(ctx context.Context, stragglers *revisit.Stragglers) (Batch, error) {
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
	pipeline, ledger, err := f.prepare()
	if err != nil {
		return Batch{}, err
	}
	defer pipeline.Client.CloseIdle()
	if pipeline.OnWait = f.OnWait; stragglers.Patience > 0 {
		pipeline.Stragglers = stragglers
	}
	b := Batch{Number: ledger.Number + 1, Start: time.Now(), Terms: pipeline.Counter.Terms, Results: make([]Result, len(pipeline.Sites))}
	done := 0
	f.progress(done, len(b.Results))
	states := make([]revisit.State, len(b.Results))
	err = pipeline.Run(ctx, func(i int, page *revisit.Page, last revisit.State) {
		b.Results[i], states[i] = readPage(page, pipeline.Sites[i], last)
		b.Results[i].source.Version.Terms = nil // the batch has them
	}, func(i int) {
		if f.OnResult != nil {
			f.OnResult(b.Number, b.Results[i])
		}
		done++
		f.progress(done, len(b.Results))
	})
	if err != nil {
		return Batch{}, err
	}
	ledger.Enter(pipeline.Sites, states)
	return b, nil
}

func (f *PeriodicFetcher) progress(done, total int) {
	if f.OnProgress != nil {
		f.OnProgress(done, total)
	}
}

// prepare reads the settings for a batch, which later changes do not touch.
func (f *PeriodicFetcher) prepare() (*revisit.Pipeline, *revisit.Ledger, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.Period < 0 || f.Fetchers < 0 || f.Parsers < 0 {
		return nil, nil, errors.New("the PeriodicFetcher has a negative Period, Fetchers or Parsers")
	}
	pipeline, err := f.newPipeline(f.pending.Apply(&f.Sites, f.ledger), f.ledger)
	if err != nil {
		return nil, nil, err
	}
	if _, ok := f.Counter.(Fingerprinter); !ok && f.Counter != nil {
		pipeline.Counter.ID += " " + f.id
	}
	return pipeline, f.ledger, nil
}

// newPipeline returns the machinery for one visit to each site.
func (f *PeriodicFetcher) newPipeline(sites []revisit.Site, ledger *revisit.Ledger) (*revisit.Pipeline, error) {
	require, err := revisit.NewRequire(f.Require)
	return &revisit.Pipeline{
		Client: f.Client.transport(), Sites: sites, Last: ledger.Sites, Counter: adaptCounter(f.Counter),
		Watch:    revisit.Watch{Diff: f.Diff, Ignore: slices.Clone(f.Ignore), Require: require, CertDays: f.CertDays},
		Fetchers: cmp.Or(f.Fetchers, 256), Parsers: cmp.Or(f.Parsers, min(runtime.GOMAXPROCS(0), len(sites))),
	}, err
}

func adaptCounter(counter Counter) revisit.Counter {
	if counter == nil {
		return revisit.Counter{ID: "none", Accepts: pagetext.MayHoldText}
	}
	c := revisit.Counter{ID: fmt.Sprintf("%T", counter), Accepts: htmlscan.IsText} // a wrapper may count otherwise
	if counter, ok := counter.(Fingerprinter); ok {
		c.ID += " " + counter.Fingerprint()
	}
	if counter, ok := counter.(TermLister); ok {
		c.Terms = slices.Clone(counter.Terms())
	}
	if counter, ok := counter.(Accepter); ok {
		c.Accepts = counter.Accepts
	}
	c.Count = func(resp *transport.Response, findings *pagetext.Findings) (map[string]int, error) {
		page := newPage(resp)
		page.findings = findings
		counts, err := counter.CountPage(page)
		if err != nil && failure.Of(err).Cause == failure.Other {
			err = failure.Counter.Mark(err)
		}
		return counts, err
	}
	return c
}

// AddSites adds to the sites, from the next batch on.
func (f *PeriodicFetcher) AddSites(urls ...string) {
	f.update(func() { f.pending.Added = append(f.pending.Added, urls...) })
}

// SetSites replaces the sites, from the next batch on. One that comes back
// within 100 batches still has its Previous counts.
func (f *PeriodicFetcher) SetSites(urls []string) {
	f.update(func() { f.Sites, f.pending.Added = slices.Clone(urls), nil })
}

// SetCounter replaces the counter. The next batch fetches every page whole.
func (f *PeriodicFetcher) SetCounter(c Counter) {
	f.update(func() { f.Counter, f.pending.Refetch = c, true })
}

// Resume makes the next batch follow last, as after a restart: numbers, Previous
// and DownSince go on, and so do conditional requests if the Counter is a
// [Fingerprinter] with the same fingerprint. Call it before Run or Fetch.
func (f *PeriodicFetcher) Resume(last Batch) {
	ledger := last.ledger()
	f.update(func() { f.ledger = ledger })
}

// update makes a change under the lock, and wakes a Run that waits for sites.
func (f *PeriodicFetcher) update(change func()) {
	f.once.Do(f.init)
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	f.pending.Notify(f.Sites)
}

// Revisit fetches and counts one site as a [PeriodicFetcher] would, for those who
// keep their own schedule. last is the site's Result before this one, or zero. It
// holds all that is needed, also after a trip through JSON. A counter that is not
// a [Fingerprinter] is taken to count as its type did then.
//
// The site's failure is in the Result. The error is that of ctx, or of a nil counter.
// Connections stay open for the next call, until [Client.CloseIdleConnections].
func (c *Client) Revisit(ctx context.Context, site string, counter Counter, last Result) (Result, error) {
	last.URL = revisit.ParseSite(site).Name
	results, err := c.RevisitAll(ctx, []string{site}, counter, Batch{Results: []Result{last}})
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// RevisitAll is [Client.Revisit] for several sites, with a Result for each of
// [ParseSites]. Those that differ only in their selectors share a request.
// last.Terms matters only for Results that a PeriodicFetcher made.
func (c *Client) RevisitAll(ctx context.Context, sites []string, counter Counter, last Batch) ([]Result, error) {
	if counter == nil {
		return nil, errors.New("there is no Counter to revisit with")
	}
	return (&PeriodicFetcher{Client: c, Counter: counter}).Revisit(ctx, sites, last)
}

// Revisit is [Client.RevisitAll] with all of f's settings. It neither uses nor changes f's sites and batches.
func (f *PeriodicFetcher) Revisit(ctx context.Context, sites []string, last Batch) ([]Result, error) {
	f.mu.Lock()
	pipeline, err := f.newPipeline(revisit.Sites(sites), last.ledger())
	f.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if f.Client == nil {
		defer pipeline.Client.CloseIdle()
	}
	results := make([]Result, len(pipeline.Sites))
	read := func(i int, page *revisit.Page, last revisit.State) {
		results[i], _ = readPage(page, pipeline.Sites[i], last)
	}
	if err := pipeline.Run(ctx, read, func(int) {}); err != nil {
		return nil, err
	}
	return results, nil
}

// A Site is an entry in a list of sites: "URL" or "URL | selector".
type Site struct {
	Typed string // as it was listed, with any password
	Name  string // the URL field of its Results
	Page  string // the same for sites that one request serves; it holds no password
}

// ParseSites reads a list as a PeriodicFetcher does, without its repeats.
func ParseSites(list []string) (sites []Site) {
	for _, s := range revisit.Sites(list) {
		sites = append(sites, Site{s.Typed, s.Name, s.Page})
	}
	return sites
}

// SplitSite returns the parts of a site, or of a Result's URL. A bar with no
// space beside it is part of the URL.
func SplitSite(site string) (url, selector string) {
	url, selector, _ = revisit.Split(site)
	return url, selector
}

// CheckSite returns an error if a site's selector is bad, or one that matches
// [ErrInvalidURL] if its URL is. It makes no request.
func CheckSite(site string) error { return revisit.ParseSite(site).Err }

// Reasons why a site that answered has no counts, besides those of its Counter.
// The first two arise only when matches went and none came.
var (
	ErrDiverted   error = failure.Diverted   // it has begun to redirect, for now, to a page with almost none of its text
	ErrIncomplete error = failure.Incomplete // almost none of its text is left, or a data request that used to work has failed
	ErrNoElement  error = failure.NoElement  // its selector matches nothing

	ErrPhraseMissing error = failure.PhraseMissing // it lacks a phrase of PeriodicFetcher.Require
)

// A Batch is one visit to every site. It is the caller's to keep or change, and
// its JSON form holds all that [PeriodicFetcher.Resume] needs.
type Batch struct {
	Number  int       `json:"number"` // from 1
	Start   time.Time `json:"start"`
	Terms   []string  `json:"terms,omitempty"` // of a Counter that is a TermLister
	Results []Result  `json:"results"`         // in the order of the sites
}

// ledger returns what later batches need of b.
func (b Batch) ledger() *revisit.Ledger {
	ledger := revisit.NewLedger()
	ledger.Number = b.Number
	for _, r := range b.Results {
		ledger.Sites[r.URL] = r.state()
	}
	ledger.AssumeTerms(b.Terms)
	return ledger
}

// A Result is what one batch found at one site.
type Result struct {
	URL    string    `json:"url"`             // the site as listed, with a scheme and without a password
	Time   time.Time `json:"time"`            // when the fetch ended
	Counts Counts    `json:"counts,omitzero"` // nil if Err is set
	// Previous holds the site's last good counts, and is nil if there are none.
	// A term added since then has its present count, so it is not seen to change.
	Previous Counts `json:"previous,omitzero"`
	// DownSince is when the site began to fail, if its fetch before this one failed.
	DownSince time.Time `json:"downSince,omitzero"`
	// Failures is how many fetches in a row have failed, with this one if it did.
	// So the first good Result after an outage tells how many that took.
	Failures int   `json:"failures,omitempty"`
	Err      error `json:"-"` // in JSON, its text is "error" and its kind is "cause"

	// Matches holds the first few matches of each term that was found.
	// Where a term has just gained a match, that one comes first.
	Matches map[string][]Excerpt `json:"matches,omitempty"`
	// TextChanges holds each regular expression whose set of matched texts differs
	// from that of the last good fetch, whether or not its count does.
	TextChanges map[string]TextChange `json:"textChanges,omitempty"`

	// Diff holds the blocks that differ from the last good fetch, if the fetcher has Diff.
	Diff []Edit `json:"diff,omitempty"`

	// CertExpires is when the first of the certificates on the way to the page does.
	// Expiring is set when that has just come within CertDays, and again within a day.
	CertExpires time.Time `json:"certExpires,omitzero"`
	Expiring    bool      `json:"expiring,omitempty"`

	// Warnings say what may have kept text from a page that was counted all the same.
	Warnings []string `json:"warnings,omitempty"`

	FinalURL string        `json:"finalURL,omitempty"` // after redirects and refreshes
	Status   int           `json:"status,omitempty"`   // 304 if the page had not changed; 0 without an answer
	Elapsed  time.Duration `json:"elapsed,omitempty"`  // what the download took
	Reuses   int           `json:"reuses,omitempty"`   // answers of 304 in a row; after 19, the page is fetched whole

	source revisit.Source // of the last good counts
}

// An Excerpt is one match of a term.
type Excerpt struct {
	Text    string `json:"text"`    // as the page spells it
	Context string `json:"context"` // Text with a few words on each side, on one line; the match is the first Text in it
}

// An Edit is a block of text that has changed: a paragraph, heading, item or cell
// of HTML, a member of JSON, or a line of other text.
type Edit struct {
	Before string `json:"before"` // "" if it is new
	After  string `json:"after"`  // "" if it is gone
}

// A TextChange tells how the texts that an expression matches have changed.
// Each list holds the first few, as the page spells them, and may be empty.
type TextChange struct {
	Before []string `json:"before,omitempty"` // matched then, and no longer
	After  []string `json:"after,omitempty"`  // matched now, and not then
}

// readPage returns a site's result, and the state that it leaves for the next fetch.
func readPage(page *revisit.Page, site revisit.Site, last revisit.State) (Result, revisit.State) {
	now, edits, err := page.Read(site, last)
	r, now := newResult(site.Name, last, now, err)
	r.FinalURL, r.Status, r.Elapsed = page.Answer()
	for _, e := range edits {
		r.Diff = append(r.Diff, Edit(e))
	}
	return r, now
}

// newResult sets what a fetch has just read, or its error, beside the site's last state.
func newResult(site string, last, now revisit.State, err error) (Result, revisit.State) {
	r := Result{URL: site, Time: time.Now(), DownSince: last.DownSince, Failures: last.Failures, Err: err}
	r.CertExpires, r.Expiring = now.CertExpires, now.Urgency > last.Urgency && now.CertExpires.After(r.Time)
	if err != nil {
		now = now.Failed(r.Time, err)
		r.Previous, r.Failures, r.source = maps.Clone(last.Counts), now.Failures, now.Source
		return r, now
	}
	r.Counts, r.Previous, r.Warnings, r.source = maps.Clone(now.Counts), last.Baseline(now.Counts), slices.Clone(now.Warnings), now.Source
	r.Matches = termscan.ByTerm(now.Matches, func(text, context string) Excerpt { return Excerpt{text, context} })
	r.Reuses = now.Reuses
	for term, change := range last.TextChanges(now) {
		if r.TextChanges == nil {
			r.TextChanges = map[string]TextChange{}
		}
		r.TextChanges[term] = TextChange(change)
	}
	return r, now
}

// state is the reverse of newResult. It shares none of r's maps.
func (r Result) state() revisit.State {
	if r.Err != nil {
		return revisit.State{
			Counts: maps.Clone(r.Previous), DownSince: cmp.Or(r.DownSince, r.Time), Failures: max(r.Failures, 1),
			TimedOut: revisit.IsTimeout(r.Err), CertExpires: r.CertExpires, Source: r.source,
		}
	}
	var matches []termscan.Match
	for term, excerpts := range r.Matches {
		for _, e := range excerpts {
			matches = append(matches, termscan.Match{Term: term, Text: e.Text, Context: e.Context})
		}
	}
	return revisit.State{
		Counts: maps.Clone(r.Counts), Matches: termscan.Collect(matches), Warnings: slices.Clone(r.Warnings),
		Reuses: r.Reuses, CertExpires: r.CertExpires, Source: r.source,
	}
}

// NextFailure returns the Result that follows r if its site now fails with err.
// It is for a scheduler that gives up on a site without a fetch.
func (r Result) NextFailure(err error) Result {
	next, _ := newResult(r.URL, r.state(), r.state(), err)
	return next
}

// WithoutText returns r without the page's last text, which it holds for the next
// Diff. A store of results needs that only in each site's latest.
func (r Result) WithoutText() Result {
	r.source.Text = ""
	return r
}

// Changed returns, sorted, the terms or hosts whose count differs from Previous,
// and those in TextChanges. There are none if the fetch failed or is the site's
// first good one.
func (r Result) Changed() []string {
	if r.Err != nil || r.Previous == nil {
		return nil
	}
	return revisit.Changed(r.Previous, r.Counts, maps.Keys(r.TextChanges))
}

type (
	resultFields Result // without the methods
	resultJSON   struct {
		resultFields
		Error string       `json:"error,omitempty"`
		Cause failure.Kind `json:"cause,omitempty"`
		revisit.Source
	}
)

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	j := resultJSON{resultFields: resultFields(r), Source: r.source}
	if r.Err != nil {
		j.Error, j.Cause = r.Err.Error(), failure.Of(r.Err).Cause
	}
	return json.Marshal(j)
}

// UnmarshalJSON implements [json.Unmarshaler]. Err still works with [errors.Is]
// and, for a [StatusError], with [errors.As].
func (r *Result) UnmarshalJSON(data []byte) error {
	var j resultJSON
	err := json.Unmarshal(data, &j)
	*r = Result(j.resultFields)
	r.source = j.Source
	r.Err = failure.Failure{Error: j.Error, Cause: j.Cause, Status: j.Status}.Err(newStatusError)
	return err
}
