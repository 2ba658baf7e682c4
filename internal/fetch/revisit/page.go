package revisit

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A Page is a download that is being read, for each of the sites that share it.
type Page struct {
	download
	pipeline     *Pipeline
	sites        []int // indexes in its Sites
	lease        lease
	isStatusOnly bool // the body was not read
	certExpires  time.Time
	unrendered   *Page // the same as it is served, if a site was last read without rendering

	source     htmlscan.Source // these are read for the first site that needs them
	tree       htmltree.Element
	document   any // the page as JSON
	appearance *pagetext.Appearance
}

// discard gives back the page's memory.
func (p *Page) discard() {
	p.release()
	p.lease.end()
	if p.unrendered != nil {
		p.unrendered.discard()
	}
}

// Answer returns where the download ended, with which status, and how long it took.
func (p *Page) Answer() (finalURL string, status int, elapsed time.Duration) {
	if p.resp != nil {
		return p.resp.URL, p.resp.Status, p.elapsed
	}
	status = failure.Of(p.err).Status
	if last, ok := errors.AsType[*url.Error](p.err); ok && status != 0 {
		finalURL = last.URL
	}
	return finalURL, status, p.elapsed
}

// A reading is what one fetch saw in a site's part of a page.
type reading struct {
	Memory
	counts map[string]int
	fresh  termscan.Matches // from the blocks that are new
}

// read looks at the site's part of the page, with the earlier settings unless those are nil.
func (p *Page) read(site Site, earlier *Settings) (reading, error) {
	counter, ignore := &p.pipeline.Counter, p.pipeline.Ignore
	r := reading{counts: map[string]int{}}
	r.Counter, r.Rules, r.Terms, r.Settings = counter.id, termscan.Rules, counter.termSet, p.pipeline.settings
	switch {
	case errors.Is(p.err, failure.PrivateAddress):
		return r, fmt.Errorf("%w; to allow it, set ALLOW_PRIVATE=true (in a program, Client.Reach)", failure.WithoutURL(p.err))
	case p.err != nil, p.isStatusOnly:
		return r, failure.WithoutURL(p.err)
	}
	part, err := p.part(site)
	if err != nil {
		return r, err
	}
	isPart := part != p.resp
	found := &pagetext.Findings{IsPart: isPart, UnnamedCharset: isPart && p.source.Unnamed, Earlier: site.Last.Memory.Searched}
	text := pagetext.Page{
		Body: part.Body, ContentType: part.Header.Get("Content-Type"), Rendered: part.Rendered,
		Findings: &pagetext.Findings{IsPart: isPart, UnnamedCharset: found.UnnamedCharset},
	}
	if earlier != nil {
		ignore = compileStored(earlier.Ignore)
		if earlier.Options != counter.Options {
			found.Options = &earlier.Options
		}
	} else if err := p.pipeline.checkRequired(text); err != nil {
		return r, err
	}
	if counter.Fingerprint == "" {
		r.Body = xxhash.Sum64(part.Body)
	}
	if counter.Count != nil {
		counts, err := counter.Count(part, found)
		if err != nil {
			return r, err
		} else if counts != nil {
			r.counts = counts
		}
		found.KeepOnly(counts)
	}
	if p.pipeline.Diff {
		lines, appearance, err := pagetext.Lines(text)
		if err != nil {
			return r, err
		}
		r.Text = newText(withoutIgnored(ignore, lines))
		if !isPart {
			p.appearance = &appearance
		}
	}

	whole := found.Searched
	if isPart || !found.IsVisible {
		whole = p.glance()
		r.Whole = whole.Text
	}
	r.Validators, r.Signs = p.validators(), p.signs(whole.Password)
	r.Searched, r.Texts, r.Matches, r.fresh = found.Searched.Text, found.Texts, found.Matches, found.Fresh
	return r, nil
}

// checkRequired returns an error if the page lacks a required phrase.
func (p *Pipeline) checkRequired(page pagetext.Page) error {
	if p.required == nil {
		return nil
	}
	counts, err := p.required.CountPage(page)
	for _, phrase := range p.Require {
		if counts[phrase] == 0 && (err == nil || errors.Is(err, failure.Empty)) {
			return fmt.Errorf("%w %q", failure.PhraseMissing, phrase)
		}
	}
	return err
}

func (p *Page) glance() pagetext.Appearance {
	if p.appearance == nil {
		p.appearance = new(pagetext.Glance(pagetext.Page{Body: p.resp.Body, ContentType: p.contentType()}))
	}
	return *p.appearance
}
