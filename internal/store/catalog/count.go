package catalog

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/store/quote"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A Counter is a way of counting hosts.
type Counter struct {
	Rules string // changes whenever the counts might
	Count func(context.Context, io.Reader) (map[string]int, error)
	// Partial is the error that comes with the counts of all that could be read.
	Partial error
}

// Count counts f, reading no more of it than it must, and saves the result, whole or partial.
// Without wantCounts, it returns nil in place of counts that it would have to read back.
func (c *Catalog) Count(ctx context.Context, f *dirwatch.File, counter Counter, wantCounts bool) (map[string]int, error) {
	f.Observe(c)
	rules := rulesOf(counter.Rules)
	if c.setDefaultRules(rules) {
		f.RedoAll()
	}
	last, current := c.lastOf(f)
	if c.isComplete(last) && last.Rules == rules {
		err := errRecount
		if current {
			err = nil
		} else if a := countTail(ctx, last, f, counter); a != nil && f.Verify() == nil {
			a.Rules = rules
			err = c.save(ctx, a)
		}
		switch {
		case err == nil && wantCounts:
			return c.countsOf(last.ID)
		case !errors.Is(err, errRecount):
			return nil, err
		}
	}

	a := newArrival(f, last)
	counts, cause := counter.Count(ctx, input{a.content, a})
	if cause != nil && !errors.Is(cause, counter.Partial) {
		return nil, cmp.Or(f.Verify(), cause)
	}
	a.setCounts(ctx, counts, cause)
	if err := cmp.Or(f.Verify(), ctx.Err()); err != nil {
		return nil, err
	}
	a.Rules = rules
	if err := c.save(ctx, a); err != nil {
		return nil, err
	}
	return a.counts, cause
}

// Save makes counts the result of f. If cause is set, they are of the part that could be read.
func (c *Catalog) Save(f *dirwatch.File, counts map[string]int, cause error) error {
	f.Observe(c)
	if f.Changed() {
		return dirwatch.ErrChanged
	}
	if err := outdir.CheckCounts(counts); err != nil {
		return err
	}
	counts, _ = ledger.Split(counts) // less its zeros
	ctx := context.Background()      // reading f fails once its own context ends
	last, _ := c.lastOf(f)
	a := newArrival(f, last)
	a.setCounts(ctx, counts, cause)
	if f.Intact() != nil { // the counts may be good, but the content that they are of is gone
		a.print = fingerprint.New()
	}
	return c.save(ctx, a)
}

// setDefaultRules takes the first rules that are used as those wanted, unless Want
// has named them. It reports whether that has outdated some results.
func (c *Catalog) setDefaultRules(rules uint32) (outdated bool) {
	if !c.wanted.CompareAndSwap(0, rules) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.ledger.Files {
		if f.Present() && c.isComplete(f) && f.Rules != rules {
			return true
		}
	}
	return false
}

// lastOf returns the known file that is most likely an earlier version of f, or nil, and whether it is this very version.
func (c *Catalog) lastOf(f *dirwatch.File) (last *ledger.File, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	holder := c.index.at(outdir.Slot(f.Name))
	if holder == nil || holder.Identity != f.Identity {
		for known := range c.index.withIdentity(f.Identity) {
			if !known.Is(ledger.Former) {
				return known, false
			}
		}
	}
	return holder, c.isCurrent(holder, f)
}

// countsOf reads back the counts of a file.
func (c *Catalog) countsOf(id int64) (map[string]int, error) {
	var (
		steps []ledger.Step
		err   error
	)
	c.mu.Lock()
	if f := c.ledger.Files[id]; f != nil {
		steps, err = c.ledger.Steps(f)
	}
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return ledger.Sum(steps), nil
}

// countTail counts only the end of a large file that has been renamed or added to. It returns nil for any other.
func countTail(ctx context.Context, last *ledger.File, f *dirwatch.File, counter Counter) *arrival {
	version := filestate.VersionOf(f.Info)
	renamed := last.Name != f.Name && !last.Is(ledger.Unchecked) && version.SameButForChangeTime(last.Version)
	appended := last.Is(ledger.PlainText) && f.Appended > 0 && f.Appended == last.Content.Length
	if version.Size <= dirwatch.LargeFile || last.Identity != f.Identity || !renamed && !appended {
		return nil
	}
	a := newArrival(f, nil)
	a.print, a.base, a.tail, a.ViewSize = fingerprint.Resume(last.Content, last.Sample), last, map[string]int{}, last.ViewSize
	if appended && a.addTail(ctx, f, counter) != nil {
		return nil
	}
	return a
}

var errLongLine = errors.New("the last line is too long to count again")

// addTail counts what was appended to f. A last line that had no end is counted again, as it now reads.
func (a *arrival) addTail(ctx context.Context, f *dirwatch.File, counter Counter) error {
	content, floor := f.Unverified(), max(f.Appended-dirwatch.LargeFile/2, 0)
	start, err := dirwatch.LastLineEnd(content, floor, f.Appended)
	if err != nil || start == floor {
		return errors.Join(err, errLongLine)
	}
	add := func(text io.Reader, sign int) error {
		counts, err := counter.Count(ctx, quote.AsPlainText(text))
		for host, n := range counts {
			a.tail[host] += sign * n
		}
		return err
	}
	lastLine := func() io.Reader { return io.NewSectionReader(content, start, f.Appended-start) }
	tail := io.TeeReader(io.NewSectionReader(content, f.Appended, content.Size()-f.Appended), a.print)
	if start < f.Appended {
		err = add(lastLine(), -1)
	}
	err = errors.Join(err, add(io.MultiReader(lastLine(), tail), +1))
	a.Set(ledger.Unchecked, true)
	a.tailStart = start
	if len(a.tail) > 0 {
		a.ViewSize = ledger.UnknownSize
	}
	return err
}
