package urltrack

import (
	"cmp"
	"context"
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
// Only a page can make a change, never a setting. After Ignore, a site's selector or a [TermCounter]'s
// options have changed, or rendering has begun, each page is compared once as the earlier settings see it.
// After any other change of the Counter or of Client.Render, which may be a [Fingerprinter]
// too, that cannot be done, and the first batch finds no change. A failing site that is
// given another selector starts afresh.
//
// Its fields are read when a batch starts. While it runs, change them only
// through its methods, which are safe for concurrent use. Do not copy it.
type PeriodicFetcher struct {
	// Client makes the requests. The default is a zero Client.
	Client *Client

	// Sites are the pages to fetch, each once however often it is listed.
	// "example.com/news" is https, and "URL | selector" watches that part of the page
	// alone: a selector is CSS, or a JSONPath (RFC 9535) if it starts with $. Each element
	// or value that it chooses is a block, and a <script> gives its source. The list may be empty.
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

	once     sync.Once
	schedule *revisit.Schedule
	ledger   *ledger
}

// A ledger holds the fetcher's own Result of each site. Callers get copies.
type ledger = revisit.Ledger[Result]

func (f *PeriodicFetcher) init() { f.schedule, f.ledger = revisit.NewSchedule(), new(ledger) }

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
	f.once.Do(f.init)
	period := func() time.Duration { return cmp.Or(f.Period, 3*time.Minute) }
	return f.schedule.Run(ctx, period, f.Logger, func(ctx context.Context, stragglers *revisit.Stragglers) (int, int, error) {
		b, err := f.fetch(ctx, stragglers)
		if err == nil {
			err = handle(ctx, b)
		}
		return b.Number, len(b.Results), err
	})
}

// Fetch fetches one batch, after any that is under way. A site's failure is in
// its Result, and is no error here.
func (f *PeriodicFetcher) Fetch(ctx context.Context) (Batch, error) {
	f.once.Do(f.init)
	return f.fetch(ctx, nil)
}

func (f *PeriodicFetcher) fetch(ctx context.Context, stragglers *revisit.Stragglers) (Batch, error) {
	if err := f.schedule.Turn.Acquire(ctx, 1); err != nil {
		return Batch{}, err
	}
	defer f.schedule.Turn.Release(1)
	if f.Before != nil {
		if err := f.Before(ctx); err != nil {
			return Batch{}, err
		}
	}
	if f.Period < 0 || f.Fetchers < 0 || f.Parsers < 0 {
		return Batch{}, errors.New("the PeriodicFetcher has a negative Period, Fetchers or Parsers")
	}
	f.schedule.Lock()
	sites, refetch := f.schedule.Take(&f.Sites)
	p, ledger := f.newPipeline(sites), f.ledger
	p.Refetch, p.Counter.RunID, p.Stragglers, p.OnProgress, p.OnWait = refetch, f.schedule.RunID, stragglers, f.OnProgress, f.OnWait
	f.schedule.Unlock()
	defer p.Client.CloseIdle()

	b := Batch{Number: ledger.Number + 1, Start: time.Now(), Terms: p.Counter.Terms, Results: make([]Result, len(sites))}
	clear(b.Results) // so that the parsers do not each pay twice for touching fresh memory
	own, terms := ledger.Recall(sites), revisit.NewTermSet(b.Terms)
	if f.OnResult != nil {
		p.OnRead = func(i int) { f.OnResult(b.Number, b.Results[i]) }
	}
	err := p.Run(ctx, func(i int, page *revisit.Page) {
		own[i] = own[i].next(sites[i], page)
		b.Results[i] = own[i].forCaller(terms)
	})
	if err != nil {
		return Batch{}, err
	}
	ledger.Enter(b.Number, own, (*Result).asLast)
	return b, nil
}

// newPipeline reads the settings for one visit to each site. Later changes do not touch it.
func (f *PeriodicFetcher) newPipeline(sites []revisit.Site) *revisit.Pipeline {
	var renderer string
	if f.Client != nil && f.Client.Render != nil {
		renderer = "on " + fingerprintOf(f.Client.Render)
	}
	return &revisit.Pipeline{
		Client: f.Client.transport(), Renderer: renderer, Sites: sites, Counter: adaptCounter(f.Counter),
		Diff: f.Diff, Ignore: slices.Clone(f.Ignore), Require: slices.Clone(f.Require), CertDays: f.CertDays,
		Fetchers: cmp.Or(f.Fetchers, 256), Parsers: cmp.Or(f.Parsers, min(runtime.GOMAXPROCS(0), len(sites))),
	}
}

func fingerprintOf(counterOrRenderer any) string {
	if f, ok := counterOrRenderer.(Fingerprinter); ok {
		return f.Fingerprint()
	}
	return ""
}

func adaptCounter(counter Counter) revisit.Counter {
	if counter == nil {
		return revisit.Counter{Type: "none", Fingerprint: "none", Accepts: pagetext.MayHoldText}
	}
	c := revisit.Counter{Type: fmt.Sprintf("%T", counter), Fingerprint: fingerprintOf(counter), Accepts: htmlscan.IsText}
	if counter, ok := counter.(interface{ options() pagetext.Options }); ok {
		c.Options = counter.options()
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
	f.update(func() { f.schedule.Added = append(f.schedule.Added, urls...) })
}

// SetSites replaces the sites, from the next batch on. One that comes back
// within 100 batches still has its Previous counts.
func (f *PeriodicFetcher) SetSites(urls []string) {
	f.update(func() { f.Sites, f.schedule.Added = slices.Clone(urls), nil })
}

// SetCounter replaces the counter. The next batch fetches every page whole.
func (f *PeriodicFetcher) SetCounter(c Counter) {
	f.update(func() { f.Counter, f.schedule.Refetch = c, true })
}

// Resume makes the next batch follow last, as after a restart: numbers, Previous
// and DownSince go on, and so do conditional requests if the Counter is a
// [Fingerprinter] with the same fingerprint. Call it before Run or Fetch.
func (f *PeriodicFetcher) Resume(last Batch) {
	ledger := last.ledger()
	f.update(func() { f.ledger = ledger })
}

func (f *PeriodicFetcher) update(change func()) {
	f.once.Do(f.init)
	f.schedule.Update(&f.Sites, change)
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
	f.once.Do(f.init)
	f.schedule.Lock()
	p := f.newPipeline(revisit.Sites(sites))
	f.schedule.Unlock()
	if f.Client == nil {
		defer p.Client.CloseIdle()
	}
	before, results := last.ledger().Recall(p.Sites), make([]Result, len(p.Sites))
	err := p.Run(ctx, func(i int, page *revisit.Page) {
		results[i] = before[i].next(p.Sites[i], page).forCaller(nil)
	})
	if err != nil {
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

// ledger returns what later batches need of b. It shares none of b's maps.
func (b Batch) ledger() *ledger {
	var terms revisit.TermSet // unknown for results on their own, in a batch with neither a number nor terms
	if b.Number > 0 || b.Terms != nil {
		terms = revisit.NewTermSet(b.Terms)
	}
	l, own := new(ledger), make([]*Result, len(b.Results))
	for i, r := range b.Results {
		r.Matches, r.memory = nil, r.memory.Restored(termscan.Pack(r.Matches), terms)
		own[i] = new(r.unshared())
	}
	l.Enter(b.Number, own, (*Result).asLast)
	return l
}

// A Result is what one batch found at one site.
type Result struct {
	URL    string    `json:"url"`             // the site as listed, with a scheme and without a password
	Time   time.Time `json:"time"`            // when the fetch ended
	Counts Counts    `json:"counts,omitzero"` // nil if Err is set
	// Previous holds the site's last good counts, and is nil if there are none.
	// What new terms or settings add or take away is in it too, so that is not seen to change.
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

	memory revisit.Memory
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

// NextFailure returns the Result that follows r if its site now fails with err.
// It is for a scheduler that gives up on a site without a fetch.
func (r Result) NextFailure(err error) Result {
	next := r.successor()
	next.Err, next.Failures = err, next.Failures+1
	return next.unshared()
}

func (r *Result) asLast() revisit.Last {
	return revisit.Last{Name: r.URL, Err: r.Err, Reuses: r.Reuses, Memory: &r.memory}
}

// successor returns what the site's next Result takes over from r.
func (r *Result) successor() Result {
	next := Result{URL: r.URL, Time: time.Now(), Previous: r.Counts, CertExpires: r.CertExpires, memory: r.memory}
	if r.Err != nil {
		next.Previous, next.DownSince, next.Failures = r.Previous, cmp.Or(r.DownSince, r.Time), max(r.Failures, 1)
	}
	return next
}

// next returns the Result that follows r, now that its site has answered with page. The two may share maps.
func (r *Result) next(site revisit.Site, page *revisit.Page) *Result {
	next := r.successor()
	next.URL = site.Name
	next.FinalURL, next.Status, next.Elapsed = page.Answer()
	next.CertExpires, next.Expiring = page.Certificate(r.CertExpires, &next.memory)
	if page.IsNotModified() {
		next.Counts, next.Warnings, next.Reuses = r.Counts, r.Warnings, r.Reuses+1
		return &next
	}
	comparison, err := page.Compare(site, next.Previous, &next.memory)
	if err != nil {
		next.Err, next.Failures = err, next.Failures+1
		return &next
	}
	next.Counts, next.Previous = comparison.Counts()
	next.Warnings = page.Warnings(&next.memory)
	for _, edit := range comparison.Edits() {
		next.Diff = append(next.Diff, Edit(edit))
	}
	for term, change := range comparison.TextChanges() {
		if next.TextChanges == nil {
			next.TextChanges = map[string]TextChange{}
		}
		next.TextChanges[term] = TextChange(change)
	}
	return &next
}

// forCaller returns a copy of the fetcher's own Result, with its matches unpacked.
func (r Result) forCaller(batchTerms revisit.TermSet) Result {
	if r.Err == nil {
		r.Matches = termscan.Unpack[Excerpt](r.memory.Matches)
	}
	r.memory = r.memory.Stored(batchTerms)
	return r.unshared()
}

// unshared copies the maps and slices that one Result hands on to the next.
func (r Result) unshared() Result {
	r.Counts, r.Previous, r.Warnings = maps.Clone(r.Counts), maps.Clone(r.Previous), slices.Clone(r.Warnings)
	return r
}

// WithoutText returns r without the page's last text, which it holds for the next
// Diff. A store of results needs that only in each site's latest.
func (r Result) WithoutText() Result {
	r.memory.Text = ""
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
		Error     string         `json:"error,omitempty"`
		Cause     failure.Kind   `json:"cause,omitempty"`
		Memory    revisit.Memory `json:"version,omitzero"`
		Uncounted []string       `json:"uncounted,omitempty"` // where format 2 had that part of the memory
	}
)

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	j := resultJSON{resultFields: resultFields(r), Memory: r.memory}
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
	r.memory = j.Memory
	r.memory.Uncounted = append(r.memory.Uncounted, j.Uncounted...)
	r.Err = failure.Failure{Error: j.Error, Cause: j.Cause, Status: j.Status}.Err(newStatusError)
	return err
}
