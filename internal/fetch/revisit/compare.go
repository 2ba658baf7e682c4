package revisit

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/scan/termscan"
)

// A Comparison sets a good fetch of a site beside the last one. Only the page can make a
// change, never a setting: after the settings or the selector have changed, the page is read
// a second time with the earlier ones, and that is what is compared.
type Comparison struct {
	now      reading
	baseline reading // the last good fetch; its counts are nil if there is none to compare with
	reread   reading // now, with the baseline's settings; those two have only the terms that both counted
	edits    []diff.Edit
}

// Compare reads the page for one site, whose last good counts and memory are given, and
// brings the memory up to date. The error is the site's failure.
func (p *Page) Compare(site Site, counts map[string]int, m *Memory) (*Comparison, error) {
	if site.Last.Name != site.Name {
		m.ReadAs = site.Last.Name
	}
	now, err := p.read(site, nil)
	if err != nil {
		return nil, err
	}
	c := &Comparison{now: now, baseline: reading{Memory: *m, counts: counts}, reread: now}
	if m.ReadAs != "" || m.Settings != nil && !m.Settings.readsLike(now.Settings) {
		c.reread = p.readAsBefore(site, c.baseline)
	}
	if !p.pipeline.hasSameCounter(m) {
		c.keepSharedTerms(&p.pipeline.Counter)
	}
	c.edits = p.pipeline.edits(&c.baseline.Memory, &c.reread.Memory)
	if c.onlyLost() {
		if err := p.softFailure(&c.baseline.Memory, &c.reread.Memory); err != nil {
			m.FailedCounts = c.reread.counts
			return nil, err
		}
	}
	if now.Counter == m.Counter && m.ReadAs == "" && now.isNearly(&c.baseline) {
		now.Searched, now.Whole = m.Searched, m.Whole // so that a clock is nothing to store
	}
	now.Matches, now.Urgency = now.Matches.Promote(now.fresh, m.Matches, c.hasNewMatch), m.Urgency
	*m = now.Memory
	return c, nil
}

// readAsBefore reads the page with the baseline's selector and settings. Where that cannot be done, as
// when rendering has been turned off, it returns the baseline, so that no change is found.
func (p *Page) readAsBefore(site Site, baseline reading) reading {
	if last := site.Last; baseline.ReadAs != "" {
		site = ParseSite(baseline.ReadAs)
		site.Last = last
	}
	page, settings := p, cmp.Or(baseline.Settings, p.pipeline.settings)
	if settings.Renderer != p.pipeline.Renderer {
		if page = p.unrendered; page == nil || settings.Renderer != "" {
			return baseline
		}
	}
	reread, err := page.read(site, settings)
	if err != nil || page != p && page.softFailure(&baseline.Memory, &reread.Memory) != nil { // perhaps why it is rendered
		return baseline
	}
	return reread
}

// keepSharedTerms makes the counts of two counters fit to compare: it drops the terms that
// only one of them has. If they differ in more than terms, no change is found.
func (c *Comparison) keepSharedTerms(counter *Counter) {
	baseline, reread := &c.baseline, &c.reread
	isFromCaller, hasTerms := baseline.Counter == "", len(counter.Terms) > 0
	switch {
	case isFromCaller && len(baseline.Terms) == 0: // the caller made the result up, and gave no terms to go by
	case !isFromCaller && baseline.Rules != termscan.Rules,
		baseline.Terms != nil && hasTerms != (len(baseline.Terms) > 0):
		baseline.counts, baseline.FailedCounts = nil, nil // hosts are not terms, and nor are the counts of other rules
	case !isFromCaller && !counter.countsLike(&baseline.Memory, &c.now.Memory):
		reread.counts, reread.Texts = baseline.counts, baseline.Texts
	case hasTerms:
		all := baseline.counts
		isUnshared := func(term string, _ int) bool {
			if !counter.termSet.has(term) {
				return true
			}
			return all[term] == 0 && (!baseline.Terms.has(term) || slices.Contains(baseline.Uncounted, term))
		}
		baseline.counts, reread.counts = maps.Clone(baseline.counts), maps.Clone(reread.counts)
		maps.DeleteFunc(baseline.counts, isUnshared)
		maps.DeleteFunc(reread.counts, isUnshared)
	}
}

// onlyLost reports whether matches or text went, and none came. During a soft failure,
// a match has come if any count is above that failure's.
func (c *Comparison) onlyLost() bool {
	textWent, textCame := textMoved(c.edits)
	latest := c.baseline.counts
	if c.baseline.FailedCounts != nil {
		latest = c.baseline.FailedCounts
	}
	return (textWent || anyAbove(c.baseline.counts, c.reread.counts)) && !textCame && !anyAbove(c.reread.counts, latest)
}

func (c *Comparison) hasNewMatch(term string) bool {
	gain := c.reread.counts[term] - c.baseline.counts[term]
	return gain > 0 || gain == 0 && c.reread.Texts[term].Sum != c.baseline.Texts[term].Sum
}

// Counts returns the present counts, and the previous ones: the present less what the page has
// gained. So a term that has just been added shows no change. previous is nil without a baseline.
func (c *Comparison) Counts() (now, previous map[string]int) {
	if c.baseline.counts == nil || maps.Equal(c.now.counts, c.reread.counts) {
		return c.now.counts, c.baseline.counts
	}
	previous = maps.Clone(c.baseline.counts)
	for term, n := range c.now.counts {
		previous[term] += n
	}
	for term, n := range c.reread.counts {
		previous[term] -= n
	}
	maps.DeleteFunc(previous, func(_ string, n int) bool { return n <= 0 })
	return c.now.counts, previous
}

// Edits returns the blocks of the text that have changed.
func (c *Comparison) Edits() []diff.Edit { return c.edits }

// TextChanges yields each expression whose matched texts are known both times, and differ.
func (c *Comparison) TextChanges() iter.Seq2[string, termscan.TextChange] {
	return func(yield func(string, termscan.TextChange) bool) {
		terms := slices.AppendSeq(slices.Collect(maps.Keys(c.baseline.Texts)), maps.Keys(c.reread.Texts))
		slices.Sort(terms)
		for _, term := range slices.Compact(terms) {
			change, differs := c.reread.Texts[term].Since(c.baseline.Texts[term])
			if differs && c.baseline.knowsTexts(term) && c.reread.knowsTexts(term) && !yield(term, change) {
				return
			}
		}
	}
}

// isNearly reports whether r has the counts and the watched text of other, and nearly all of its page.
func (r *reading) isNearly(other *reading) bool {
	if r.Text != other.Text || !maps.Equal(r.counts, other.counts) {
		return false
	}
	a, b := r.pageText(), other.pageText()
	return bytes.Equal(a, b) || (a.SizeWithout(b)+b.SizeWithout(a))*almostNone < a.Size()
}

// knowsTexts reports whether the term was counted, and has its texts if it was found.
func (r *reading) knowsTexts(term string) bool {
	return r.counts != nil && (r.Texts[term].Texts != nil) == (r.counts[term] > 0)
}

// Changed returns, sorted, the names whose counts differ and those whose texts do.
func Changed(then, now map[string]int, withOtherTexts iter.Seq[string]) []string {
	names := slices.Collect(withOtherTexts)
	if names == nil && maps.Equal(then, now) { // the usual case, in half the time
		return nil
	}
	for name, n := range now {
		if n != then[name] {
			names = append(names, name)
		}
	}
	for name, n := range then {
		if n != now[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
