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
	now   reading
	then  reading // with nil counts if it is no baseline
	again reading // now, as the settings of then see it; the two have only the terms that both counted
	edits []diff.Edit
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
	c := &Comparison{now: now, then: reading{Memory: *m, counts: counts}, again: now}
	if m.ReadAs != "" || m.Settings != nil && !m.Settings.readsLike(now.Settings) {
		c.again = p.readAsBefore(site, c.then)
	}
	if !p.pipeline.hasSameCounter(m) {
		c.keepSharedTerms(&p.pipeline.Counter)
	}
	c.edits = p.pipeline.edits(&c.then.Memory, &c.again.Memory)
	if c.onlyLost() {
		if err := p.doubt(&c.then.Memory, &c.again.Memory); err != nil {
			m.Doubted = c.again.counts
			return nil, err
		}
	}
	if now.Counter == m.Counter && m.ReadAs == "" && now.isNearly(&c.then) {
		now.Searched, now.Whole = m.Searched, m.Whole // so that a clock is nothing to store
	}
	now.Matches, now.Urgency = now.Matches.Promote(now.fresh, m.Matches, c.hasNewMatch), m.Urgency
	*m = now.Memory
	return c, nil
}

// readAsBefore reads the page with the selector and the settings of then. Where that cannot be done, as
// without the browser that there was, it returns then, so that nothing has changed.
func (p *Page) readAsBefore(site Site, then reading) reading {
	if last := site.Last; then.ReadAs != "" {
		site = ParseSite(then.ReadAs)
		site.Last = last
	}
	page, settings := p, cmp.Or(then.Settings, p.pipeline.settings)
	if settings.Renderer != p.pipeline.Renderer {
		if page = p.unrendered; page == nil || settings.Renderer != "" {
			return then
		}
	}
	again, err := page.read(site, settings)
	if err != nil || page != p && page.doubt(&then.Memory, &again.Memory) != nil { // perhaps the very reason to render
		return then
	}
	return again
}

// keepSharedTerms makes the counts of two counters fit to compare.
func (c *Comparison) keepSharedTerms(counter *Counter) {
	then, again := &c.then, &c.again
	isMadeUp, hasTerms := then.Counter == "", len(counter.Terms) > 0
	switch {
	case isMadeUp && len(then.Terms) == 0: // taken on trust
	case !isMadeUp && then.Rules != termscan.Rules, then.Terms != nil && hasTerms != (len(then.Terms) > 0):
		then.counts, then.Doubted = nil, nil // hosts are not terms, and nor are the counts of other rules
	case !isMadeUp && !counter.countsLike(&then.Memory, &c.now.Memory):
		again.counts, again.Texts = then.counts, then.Texts
	case hasTerms:
		all := then.counts
		isUnshared := func(term string, _ int) bool {
			return !counter.termSet.has(term) || all[term] == 0 && (!then.Terms.has(term) || slices.Contains(then.Uncounted, term))
		}
		then.counts, again.counts = maps.Clone(then.counts), maps.Clone(again.counts)
		maps.DeleteFunc(then.counts, isUnshared)
		maps.DeleteFunc(again.counts, isUnshared)
	}
}

// onlyLost reports whether matches or text went, and none came. During a doubt, any count that rises has come.
func (c *Comparison) onlyLost() bool {
	textWent, textCame := textMoved(c.edits)
	latest := c.then.counts
	if c.then.Doubted != nil {
		latest = c.then.Doubted
	}
	return (textWent || anyAbove(c.then.counts, c.again.counts)) && !textCame && !anyAbove(c.again.counts, latest)
}

func (c *Comparison) hasNewMatch(term string) bool {
	gain := c.again.counts[term] - c.then.counts[term]
	return gain > 0 || gain == 0 && c.again.Texts[term].Sum != c.then.Texts[term].Sum
}

// Counts returns the present counts, and the previous ones: the present less what the page has
// gained. So a term that has just been added shows no change. previous is nil without a baseline.
func (c *Comparison) Counts() (now, previous map[string]int) {
	if c.then.counts == nil || maps.Equal(c.now.counts, c.again.counts) {
		return c.now.counts, c.then.counts
	}
	previous = maps.Clone(c.then.counts)
	for term, n := range c.now.counts {
		previous[term] += n
	}
	for term, n := range c.again.counts {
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
		terms := slices.AppendSeq(slices.Collect(maps.Keys(c.then.Texts)), maps.Keys(c.again.Texts))
		slices.Sort(terms)
		for _, term := range slices.Compact(terms) {
			change, differs := c.again.Texts[term].Since(c.then.Texts[term])
			if differs && c.then.knowsTexts(term) && c.again.knowsTexts(term) && !yield(term, change) {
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
