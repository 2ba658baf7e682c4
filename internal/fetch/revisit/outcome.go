package revisit

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// An Outcome is what one fetch found at a site. Counts and Previous are its own.
type Outcome struct {
	Site             string // its Name
	Time             time.Time
	Counts, Previous map[string]int
	TextChanges      map[string]termscan.TextChange
	DownSince        time.Time // as before this fetch
	Failures         int       // in a row since DownSince, with this one if it failed
	Err              error

	FinalURL string
	Status   int
	Elapsed  time.Duration

	Record Record // for the next fetch
}

// Failure returns the outcome of a fetch that failed just now.
func Failure(site string, last Record, err error) Outcome {
	now := time.Now()
	return Outcome{Site: site, Time: now, Previous: maps.Clone(last.Counts), DownSince: last.DownSince, Failures: last.Failures + 1, Err: err, Record: last.Failed(now)}
}

// A page is a download that is being counted, for each of the sites that share it.
type page struct {
	download
	sites []int // indexes in the Pipeline's Sites
	lease *lease

	source htmlscan.Source // these are read for the first selector
	tree   *htmlscan.Tree
}

// outcome counts for one site, and sets that beside its last good counts.
func (p *page) outcome(site Site, last Record, counter *Counter) Outcome {
	o, err := p.count(site, last, counter)
	if err != nil {
		o = Failure(site.Name, last, err)
	} else {
		o.Site, o.Time, o.Counts = site.Name, time.Now(), maps.Clone(o.Record.Counts)
		o.DownSince, o.Failures = last.DownSince, last.Failures
	}
	o.Elapsed, o.Status = p.elapsed, failure.Of(p.err).Status
	if p.resp != nil {
		o.FinalURL, o.Status = p.resp.URL, p.resp.Status
	} else if failed, ok := errors.AsType[*url.Error](p.err); ok && o.Status != 0 {
		o.FinalURL = failed.URL
	}
	return o
}

// count gives an outcome its Record, Previous and TextChanges.
func (p *page) count(site Site, last Record, counter *Counter) (o Outcome, err error) {
	switch {
	case p.err != nil:
		return o, failure.WithoutURL(p.err)
	case p.isNotModified():
		last.Version.Reuses++
		return Outcome{Previous: maps.Clone(last.Counts), Record: Record{Counts: last.Counts, Matches: last.Matches, Source: last.Source}}, nil
	}
	landing := p.landing()
	if err := p.diversion(site, last.Version.Landing, landing); err != nil {
		return o, err
	}
	part, err := p.part(site)
	if err != nil {
		return o, err
	}
	found := &pagetext.Findings{
		IsPart: part != p.resp, UnnamedCharset: part != p.resp && p.source.Unnamed,
		WantsFirstRules: last.isOfFirstRules() && !p.refreshed && !p.resp.Rendered,
	}
	counts, err := counter.Count(part, found)
	if err != nil {
		return o, err
	} else if counts == nil {
		counts = map[string]int{}
	}
	if isEmpty := len(p.resp.Body) == 0; isEmpty && len(counts) == 0 && len(last.Counts) > 0 {
		return o, failure.Empty // whatever a counter of the caller's makes of it
	}
	found.KeepOnly(counts)
	o.Record = Record{Counts: counts, Matches: found.Matches, Source: Source{Version: Version{
		Validators: p.validators(), Landing: landing, Doubts: Doubts{found.ShowsPassword, len(part.Missing), part.Rendered},
		Counter: counter.ID, Rules: countingRules, Terms: counter.termSet, Texts: found.Texts,
	}}}
	o.Previous, o.TextChanges = last.baseline(counts), last.textChanges(found.Texts, counts)
	switch {
	case o.Previous == nil || !last.isOfFirstRules():
	case found.FirstRules[0] != nil:
		excuseNewRules(o.Previous, counts, found)
	case counter.HasFingerprint || p.refreshed:
		o.Previous = maps.Clone(counts)
	}
	if o.hasLostMatches() {
		return o, newDoubt(last, o.Record.Version, part, found)
	}
	return o, nil
}

// part returns what to count in: the page, or the elements that the site's selector
// chooses, as a page of their own.
func (p *page) part(site Site) (*transport.Response, error) {
	contentType := p.resp.Header.Get("Content-Type")
	switch {
	case p.resp.Refused:
		return nil, pagetext.NotText(contentType)
	case site.selector == nil:
		return p.resp, nil
	case len(p.resp.Body) == 0:
		return nil, failure.Empty
	case !htmlscan.IsHTML(contentType):
		return nil, fmt.Errorf("%w %q, as the page is %s and not HTML", failure.NoElement, site.css, htmlscan.MediaType(contentType))
	case p.tree == nil:
		p.source = htmlscan.Read(p.resp.Body, contentType)
		tree, err := p.source.Tree()
		if err != nil {
			return nil, fmt.Errorf("parsing the page for the selector %q: %w", site.css, err)
		}
		p.tree = &tree
	}
	body := p.tree.Select(site.selector)
	if !p.resp.Rendered && p.source.LeavesToScripts(body) {
		return nil, fmt.Errorf("selector %q: %w", site.css, failure.NeedsScripts)
	}
	if body == nil {
		return nil, fmt.Errorf("%w %q", failure.NoElement, site.css)
	}
	header := http.Header{}
	maps.Copy(header, p.resp.Header)
	header.Set("Content-Type", "text/html; charset=utf-8")
	return &transport.Response{URL: p.resp.URL, Status: p.resp.Status, Header: header, Body: body, Rendered: p.resp.Rendered, Missing: p.resp.Missing}, nil
}
