package catalog

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/scan/extract"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

// partSize is how much of a large plain file one core searches at a time.
const partSize = 16 << 20

// FirstAdded returns the first n URLs that the save added for each of the hosts. With an error, it returns those found so far.
func (s Saved) FirstAdded(ctx context.Context, e extract.Extractor, hosts []string, n int) (map[string][]extract.Match, error) {
	if s.Content == nil {
		return nil, fmt.Errorf("%s has left or changed since it was saved: %w", s.Name, fs.ErrNotExist)
	}
	found, wanted, old := map[string][]extract.Match{}, map[string]int{}, map[string]int{}
	for _, host := range hosts {
		if min(s.Added[host], n) > 0 {
			wanted[host] = min(s.Added[host], n)
		}
		if s.Tail == 0 && s.Counts[host] > s.Added[host] {
			old[host] = s.Counts[host] - s.Added[host]
		}
	}
	cores, size := runtime.GOMAXPROCS(0), int64(partSize)
	if !s.PlainText || len(old) > 0 {
		size = s.Content.Size()
	}
	before := &lineCounter{Reader: io.NewSectionReader(s.Content, 0, s.Tail)}
	_, err := io.Copy(io.Discard, before)
	for offset, lines := s.Tail, before.lines; err == nil && len(wanted) > 0 && offset < s.Content.Size(); {
		var (
			group errgroup.Group
			parts []*part
		)
		for ; len(parts) < cores && offset < s.Content.Size(); offset = parts[len(parts)-1].end {
			p := s.partAt(offset, size)
			parts = append(parts, p)
			group.Go(func() error { return p.search(ctx, e, wanted, old) })
		}
		err = group.Wait()
		for _, p := range parts {
			for _, m := range p.matches {
				if wanted[m.Host] == 0 {
					continue
				}
				if m.Line > 0 {
					m.Line += lines + p.lineShift
				}
				if found[m.Host], wanted[m.Host] = append(found[m.Host], m), wanted[m.Host]-1; wanted[m.Host] == 0 {
					delete(wanted, m.Host)
				}
			}
			lines += p.counter.lines
		}
	}
	return found, err
}

// A part is a run of whole lines of a file, or all of the file.
type part struct {
	content   io.Reader
	end       int64
	counter   lineCounter
	lineShift int
	matches   []extract.Match
}

func (s Saved) partAt(offset, size int64) *part {
	p := &part{end: s.Content.Size()}
	if offset+size < p.end {
		if end, err := dirwatch.LastLineEnd(s.Content, offset, offset+size); err == nil && end > offset {
			p.end = end
		}
	}
	p.content = io.NewSectionReader(s.Content, offset, p.end-offset)
	if s.PlainText {
		p.counter.Reader, p.content = p.content, &p.counter
	}
	if offset > 0 {
		p.content, p.lineShift = asPlainText(p.content), -len(blankLines)
	}
	return p
}

// search collects as many matches of each host as are wanted, after passing over the old ones.
func (p *part) search(ctx context.Context, e extract.Extractor, wanted, old map[string]int) error {
	var lengths [256]bool // which spare most lookups
	for host := range wanted {
		lengths[uint8(len(host))] = true
	}
	seen, done := map[string]int{}, 0
	e.Only = func(host []byte) bool {
		return lengths[uint8(len(host))] && wanted[string(host)] > 0 && seen[string(host)] < old[string(host)]+wanted[string(host)]
	}
	return e.Matches(ctx, p.content, extract.WithLines, func(m extract.Match) bool {
		if seen[m.Host]++; seen[m.Host] > old[m.Host] {
			p.matches = append(p.matches, m)
		}
		if seen[m.Host] == old[m.Host]+wanted[m.Host] {
			done++
		}
		return done < len(wanted)
	})
}

// A lineCounter counts the line ends that are read through it.
type lineCounter struct {
	io.Reader
	lines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.lines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}
