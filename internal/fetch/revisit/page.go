package revisit

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// A Page is a download that is being counted, for each of the sites that share it.
type Page struct {
	download
	sites   []int // indexes in the Pipeline's Sites
	lease   *lease
	counter *Counter

	source     htmlscan.Source // these are read for the first site that needs them
	tree       *html.Node
	appearance *pagetext.Appearance
}

// Answer returns where the download ended, with which status, and how long it took.
func (p *Page) Answer() (finalURL string, status int, elapsed time.Duration) {
	if p.resp != nil {
		return p.resp.URL, p.resp.Status, p.elapsed
	}
	status = failure.Of(p.err).Status
	if failed, ok := errors.AsType[*url.Error](p.err); ok && status != 0 {
		finalURL = failed.URL
	}
	return finalURL, status, p.elapsed
}

// Read counts for one site, and returns the state that follows its last.
// With an error, that state has yet to be marked as Failed.
func (p *Page) Read(site Site, last State) (State, error) {
	switch {
	case p.err != nil:
		return last, failure.WithoutURL(p.err)
	case p.isNotModified():
		last.Version.Reuses++
		return last, nil
	}
	now, err := p.count(site)
	if err != nil {
		return last, err
	}
	latest := last.Baseline(now.Counts)
	if last.Doubted != nil { // so that any count that rises ends a doubt
		latest = last.Doubted
	}
	if anyAbove(last.Counts, now.Counts) && !anyAbove(now.Counts, latest) {
		if err := p.doubt(last.Version, now.Version); err != nil {
			last.Doubted = now.Counts
			return last, err
		}
	}
	return now, nil
}

func (p *Page) count(site Site) (State, error) {
	part, err := p.part(site)
	if err != nil {
		return State{}, err
	}
	found := &pagetext.Findings{IsPart: part != p.resp, UnnamedCharset: part != p.resp && p.source.Unnamed}
	counts, err := p.counter.Count(part, found)
	if err != nil {
		return State{}, err
	} else if counts == nil {
		counts = map[string]int{}
	}
	found.KeepOnly(counts)
	v := Version{
		Validators: p.validators(), Searched: found.Searched.Text,
		Counter: p.counter.ID, Rules: termscan.Rules, Terms: p.counter.termSet, Texts: found.Texts,
	}
	whole := found.Searched
	if found.IsPart || !found.IsVisible {
		whole = p.glance()
		v.Whole = whole.Text
	}
	v.Signs = p.signs(whole.Password)
	return State{Counts: counts, Matches: found.Matches, Warnings: p.warnings(v), Source: Source{Version: v}}, nil
}

func (p *Page) glance() pagetext.Appearance {
	if p.appearance == nil {
		p.appearance = new(pagetext.Glance(pagetext.Page{Body: p.resp.Body, ContentType: p.contentType()}))
	}
	return *p.appearance
}

// part returns what to count in: the page, or the elements that the site's selector
// chooses, as a page of their own.
func (p *Page) part(site Site) (*transport.Response, error) {
	contentType := p.contentType()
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
		p.tree = htmltree.Parse(p.source)
	}
	body := htmlscan.Parts(p.tree, site.selector.Match)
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
