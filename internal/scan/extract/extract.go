// Package extract joins the unpacker to the scanner: it finds the URLs in every stream of a file.
package extract

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/unpack"
)

// An Extractor has the options of both.
type Extractor struct {
	Scan   hostscan.Options
	Unpack unpack.Walker
	// Only, if set, says which hosts Matches is to yield.
	Only func(host []byte) bool
}

// Count returns how many URLs in r name each host. If the only errors are those
// of unreadable content, *unpack.Error, it also returns the counts of the rest.
func (e Extractor) Count(ctx context.Context, r io.Reader) (map[string]int, error) {
	scanner, err := hostscan.New(e.Scan)
	if err != nil {
		return nil, err
	}
	defer scanner.Release()
	c, ok := counters.Get().(*counter)
	if !ok {
		c = new(counter)
		c.visit = c.count
	}
	inMemory, ok := r.(interface{ Len() int })
	c.ctx, c.scanner, c.capped = ctx, scanner, e.Unpack.MaxMemory > 0
	c.maySplit = !c.capped && (!ok || scanner.CanSplit(int64(inMemory.Len()))) // for one line, even asking takes a tenth of the time
	err = e.Unpack.Walk(ctx, r, c.visit)
	*c = counter{visit: c.visit}
	counters.Put(c)
	if err != nil && !isUnreadable(err) {
		return nil, err
	}
	return scanner.Counts(), err
}

// A counter is the state of one Count. It is reused, as making one would show in the time for a short line.
type counter struct {
	ctx      context.Context
	scanner  *hostscan.Scanner
	forms    alternatives
	capped   bool // its hosts count towards a limit on memory
	maySplit bool
	visit    func(*unpack.Stream) error // the method count, bound once
}

var counters sync.Pool

func (c *counter) count(s *unpack.Stream) error {
	if c.capped {
		c.scanner.ChargeTo(func(bytes int) error { return s.Keep(bytes + c.forms.growth()) })
	}
	if c.forms.enter(s.Alternatives) {
		return c.scanner.CountIf(inputOf(s), func(host []byte) bool { return c.forms.add(string(host)) })
	}
	if c.maySplit {
		if file := s.Section(); file != nil && c.scanner.CanSplit(file.Size()) {
			return c.scanner.CountSplit(c.ctx, file)
		}
	}
	return c.scanner.Count(inputOf(s))
}

func isUnreadable(err error) bool {
	_, ok := errors.AsType[*unpack.Error](err)
	return ok
}

// A Match is a URL, and the member of the file that holds it.
type Match struct {
	hostscan.Match
	Member string
}

// Lines says whether matches get line numbers, which cost a pass over the text.
type Lines bool

// The two choices.
const (
	WithLines    Lines = true
	WithoutLines Lines = false
)

var errEnough = errors.New("the caller has enough")

// Matches yields one URL for each that Count counts, until yield returns false.
func (e Extractor) Matches(ctx context.Context, r io.Reader, lines Lines, yield func(Match) bool) error {
	scanner, err := hostscan.New(e.Scan)
	if err != nil {
		return err
	}
	defer scanner.Release()
	var forms alternatives
	err = e.Unpack.Walk(ctx, r, func(s *unpack.Stream) error {
		in, isAlternative := inputOf(s), forms.enter(s.Alternatives)
		in.Numbered, in.Only = s.Numbered && lines == WithLines, e.Only
		return scanner.Matches(in, func(found hostscan.Match) error {
			m, counts := Match{found, s.Member}, true
			if isAlternative {
				m, counts = forms.choose(m)
				if err := s.Keep(forms.growth()); err != nil {
					return err
				}
			}
			if counts && !yield(m) {
				return errEnough
			}
			return ctx.Err()
		})
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func inputOf(s *unpack.Stream) hostscan.Input {
	in := hostscan.Input{Reader: s.Reader}
	switch s.Kind {
	case unpack.Raw:
		in.Kind = hostscan.Raw
	case unpack.Text:
		in.Kind = hostscan.Text
	case unpack.HTML:
		in.Kind = hostscan.HTML
	case unpack.Links:
		in.Kind = hostscan.Links
	}
	return in
}
