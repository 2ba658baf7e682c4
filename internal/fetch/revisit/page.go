package revisit

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A Page is a download that is being counted, for each of the sites that share it.
type Page struct {
	download
	sites        []int // indexes in the Pipeline's Sites
	lease        *lease
	counter      *Counter
	watch        *Watch
	isStatusOnly bool // the body was not read
	certExpires  time.Time

	source     htmlscan.Source // these are read for the first site that needs them
	tree       htmltree.Element
	document   any // the page as JSON
	appearance *pagetext.Appearance
}

// discard gives back the page's memory.
func (p *Page) discard() {
	p.release()
	p.lease.end()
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

// Read looks at the page for one site. It returns the state that follows its last,
// and the edits to its text. With an error, that state has yet to be marked as Failed.
func (p *Page) Read(site Site, last State) (now State, edits []diff.Edit, err error) {
	now, edits, err = p.compare(site, last)
	if now.CertExpires = p.certExpires; p.certExpires.IsZero() && p.err != nil {
		now.CertExpires = last.CertExpires
	}
	now.Urgency = p.watch.urgency(now.CertExpires)
	return now, edits, err
}

func (p *Page) compare(site Site, last State) (State, []diff.Edit, error) {
	switch {
	case errors.Is(p.err, failure.PrivateAddress):
		return last, nil, fmt.Errorf("%w; to allow it, set ALLOW_PRIVATE=true (in a program, Client.Reach)", failure.WithoutURL(p.err))
	case p.err != nil:
		return last, nil, failure.WithoutURL(p.err)
	case p.isNotModified():
		last.Reuses++
		return last, nil, nil
	}
	now := State{Counts: map[string]int{}}
	now.Version = Version{Counter: p.counter.ID, Watch: p.watch.id, Rules: termscan.Rules, Terms: p.counter.termSet}
	if p.isStatusOnly {
		return now, nil, nil
	}
	found := &pagetext.Findings{Earlier: last.Version.Searched}
	if err := p.look(site, found, &now); err != nil {
		return last, nil, err
	}

	edits, before := p.watch.edits(last, now), last.Baseline(now.Counts)
	latest := before
	if last.Doubted != nil { // so that any count that rises ends a doubt
		latest = last.Doubted
	}
	textWent, textCame := textMoved(edits)
	if (textWent || anyAbove(before, now.Counts)) && !textCame && !anyAbove(now.Counts, latest) {
		if err := p.doubt(last.Version, now.Version); err != nil {
			last.Doubted = now.Counts
			return last, nil, err
		}
	}
	if now.Text != "" && now.Text == last.Text && maps.Equal(now.Counts, last.Counts) && now.Version.Counter == last.Version.Counter {
		now.Version.Searched, now.Version.Whole = last.Version.Searched, last.Version.Whole // so that a clock is nothing to store
	}
	now.Matches = now.Matches.Promote(found.Fresh, last.Matches, func(term string) bool {
		return now.Counts[term] > before[term] || now.Counts[term] == before[term] && now.Version.Texts[term].Sum != last.Version.Texts[term].Sum
	})
	return now, edits, nil
}

// look fills in now from the site's part of the page.
func (p *Page) look(site Site, found *pagetext.Findings, now *State) error {
	part, err := p.part(site)
	if err != nil {
		return err
	}
	found.IsPart, found.UnnamedCharset = part != p.resp, part != p.resp && p.source.Unnamed
	text := pagetext.Page{
		Body: part.Body, ContentType: part.Header.Get("Content-Type"), Rendered: part.Rendered,
		Findings: &pagetext.Findings{IsPart: found.IsPart, UnnamedCharset: found.UnnamedCharset},
	}
	if err := p.watch.check(text); err != nil {
		return err
	}
	if p.counter.Count != nil {
		counts, err := p.counter.Count(part, found)
		if err != nil {
			return err
		} else if counts != nil {
			now.Counts = counts
		}
		found.KeepOnly(counts)
	}
	if p.watch.Diff {
		lines, appearance, err := pagetext.Lines(text)
		if err != nil {
			return err
		}
		if now.Text = p.watch.newText(lines); !found.IsPart {
			p.appearance = &appearance
		}
	}

	v, whole := &now.Version, found.Searched
	if found.IsPart || !found.IsVisible {
		whole = p.glance()
		v.Whole = whole.Text
	}
	v.Validators, v.Searched, v.Texts, v.Signs = p.validators(), found.Searched.Text, found.Texts, p.signs(whole.Password)
	now.Matches, now.Warnings = found.Matches, p.warnings(*v)
	return nil
}

func (p *Page) glance() pagetext.Appearance {
	if p.appearance == nil {
		p.appearance = new(pagetext.Glance(pagetext.Page{Body: p.resp.Body, ContentType: p.contentType()}))
	}
	return *p.appearance
}
