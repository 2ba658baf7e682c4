// Package quote finds the URLs of a few hosts in a file, on every core.
package quote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/scan/extract"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// partSize is how much of a plain file one core searches at a time.
const partSize = 16 << 20

// A Source is a file to search.
type Source struct {
	Content   *io.SectionReader // nil if it is no longer at hand
	PlainText bool
	Tail      int64 // where to start in plain text, which is at the start of a line
}

// Added yields in order the last URLs of each of the hosts, as many as were added, until yield returns false.
// The counts are those of the whole file, and are not needed if there is a Tail.
func (s Source) Added(ctx context.Context, e extract.Extractor, hosts []string, counts, added map[string]int,
	yield func(extract.Match) bool,
) error {
	if s.Content == nil {
		return fmt.Errorf("the file has left or changed since it was saved: %w", fs.ErrNotExist)
	}
	wanted, seen, left := map[string]int{}, map[string]int{}, 0
	for _, host := range hosts {
		wanted[host], left = added[host], left+added[host]
	}
	return s.matches(ctx, e, wanted, func(m extract.Match) bool {
		if seen[m.Host]++; s.Tail == 0 && seen[m.Host] <= counts[m.Host]-added[m.Host] {
			return true
		}
		left--
		return yield(m) && (left > 0 || s.Tail > 0) // a tail starts with a line that may have been counted in part
	})
}

func (s Source) matches(ctx context.Context, e extract.Extractor, hosts map[string]int, yield func(extract.Match) bool) error {
	var lengths [256]bool // which spare most lookups
	for host := range hosts {
		lengths[uint8(len(host))] = true
	}
	e.Only = func(host []byte) bool { return lengths[uint8(len(host))] && hosts[string(host)] > 0 }
	if !s.PlainText {
		return e.Matches(ctx, io.NewSectionReader(s.Content, 0, s.Content.Size()), extract.WithLines, yield)
	}
	before := &part{Reader: io.NewSectionReader(s.Content, 0, s.Tail)}
	_, err := io.Copy(io.Discard, before)
	for offset, lines := s.Tail, before.lines; err == nil && offset < s.Content.Size(); {
		var (
			group errgroup.Group
			parts []*part
		)
		for len(parts) < runtime.GOMAXPROCS(0) && offset < s.Content.Size() {
			start := offset
			offset = s.partEnd(start)
			p := &part{Reader: io.NewSectionReader(s.Content, start, offset-start)}
			parts = append(parts, p)
			group.Go(func() error { return p.search(ctx, e, start > 0) })
		}
		err = group.Wait()
		for _, p := range parts {
			for _, m := range p.matches {
				if m.Line > 0 {
					m.Line += lines
				}
				if !yield(m) {
					return nil
				}
			}
			lines += p.lines
		}
	}
	return err
}

func (s Source) partEnd(start int64) int64 {
	if start+partSize < s.Content.Size() {
		if end, err := dirwatch.LastLineEnd(s.Content, start, start+partSize); err == nil && end > start {
			return end
		}
	}
	return s.Content.Size()
}

// A part is a run of whole lines of a file. It counts the line ends that are read through it.
type part struct {
	io.Reader
	lines   int
	matches []extract.Match
}

func (p *part) Read(data []byte) (int, error) {
	n, err := p.Reader.Read(data)
	p.lines += bytes.Count(data[:n], []byte("\n"))
	return n, err
}

func (p *part) search(ctx context.Context, e extract.Extractor, midFile bool) error {
	text, padding := io.Reader(p), 0
	if midFile {
		text, padding = AsPlainText(p), len(blankLines)
	}
	return e.Matches(ctx, text, extract.WithLines, func(m extract.Match) bool {
		m.Line = max(m.Line-padding, 0)
		p.matches = append(p.matches, m)
		return true
	})
}

// AsPlainText puts blank lines before text, which keep a line that looks like the start of some format from being taken for one.
func AsPlainText(text io.Reader) io.Reader {
	return io.MultiReader(strings.NewReader(blankLines), text)
}

var blankLines = strings.Repeat("\n", 4<<10) // as much as tells a format
