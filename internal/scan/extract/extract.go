// Package extract joins the unpacker to the scanner: it finds the URLs in every stream of a file.
package extract

import (
	"context"
	"errors"
	"io"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/unpack"
)

// An Extractor has the options of both.
type Extractor struct {
	Scan   hostscan.Options
	Unpack unpack.Walker
}

// Count returns how many URLs in r name each host. If the only errors are those
// of unreadable content, *unpack.Error, it also returns the counts of the rest.
func (e Extractor) Count(ctx context.Context, r io.Reader) (map[string]int, error) {
	scanner, err := hostscan.New(e.Scan)
	if err != nil {
		return nil, err
	}
	defer scanner.Release()
	var forms alternatives
	inMemory, ok := r.(interface{ Len() int })
	maySplit := !ok || scanner.CanSplit(int64(inMemory.Len())) // for one line, even asking takes a tenth of the time
	err = e.Unpack.Walk(ctx, r, func(s *unpack.Stream) error {
		if e.Unpack.MaxMemory > 0 {
			scanner.ChargeTo(func(bytes int) error { return s.Keep(bytes + forms.growth()) })
			maySplit = false
		}
		if forms.enter(s.Alternatives) {
			return scanner.CountIf(inputOf(s), func(host []byte) bool { return forms.add(string(host)) })
		}
		if maySplit {
			if file := s.Section(); file != nil && scanner.CanSplit(file.Size()) {
				return scanner.CountSplit(ctx, file)
			}
		}
		return scanner.Count(inputOf(s))
	})
	if err != nil && !isUnreadable(err) {
		return nil, err
	}
	return scanner.Counts(), err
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
		in.Numbered = s.Numbered && lines == WithLines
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
