package hostscan

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	segmentSize = 8 << 20
	maxWorkers  = 8 // more would wait for memory
	// maxHelperHosts is when a helper leaves the rest to the others, as merging
	// many hosts takes more time and memory than it saves.
	maxHelperHosts = 1 << 15
	// overlap is enough text on either side of a segment for every rule to see what it would in one pass.
	overlap = lookahead + lookbehind
)

// CanSplit reports whether a file of some size is worth counting with CountSplit. With bare
// names it cannot be: whether one lies inside a URL may depend on text any distance before it.
func (s *Scanner) CanSplit(size int64) bool { return size >= 4*segmentSize && !s.options.Bare }

// CountSplit is like Count for a Raw input, which it shares among the processor's cores.
func (s *Scanner) CountSplit(ctx context.Context, file *io.SectionReader) error {
	return s.countSplit(ctx, file, segmentSize, min(runtime.GOMAXPROCS(0), maxWorkers))
}

func (s *Scanner) countSplit(ctx context.Context, file *io.SectionReader, segment int64, workers int) error {
	var head stream
	n, err := file.ReadAt(s.buffer[:headSize], 0)
	if err != nil && err != io.EOF {
		return err
	}
	head.sniff(s.buffer[:n], 0)

	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	scanners := []*Scanner{s}
	for range workers - 1 {
		helper := newScanner(s.options)
		defer helper.Release()
		scanners = append(scanners, helper)
	}
	for _, worker := range scanners {
		group.Go(func() error {
			for worker == s || worker.tally.names < maxHelperHosts {
				from := taken.Add(segment) - segment
				if from >= file.Size() {
					break
				}
				if err := worker.countSegment(ctx, file, from, from+segment, head); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, helper := range scanners[1:] {
		for host, n := range helper.tally.all() {
			s.tally.add(s.tally.find(host), n)
		}
	}
	return s.tally.checkLimit()
}

// countSegment counts the URLs that one pass would meet from one offset up to another.
// It starts from head, which knows whether the file is binary.
func (s *Scanner) countSegment(ctx context.Context, file *io.SectionReader, from, to int64, head stream) error {
	s.stream = head
	s.stream.from, s.stream.to = from, to
	s.stream.base = max(from-overlap, 0)
	s.stream.Reader = cancellable{ctx, io.NewSectionReader(file, s.stream.base, to+overlap-s.stream.base)}
	s.stream.found = func(c *candidate) error {
		if !s.stream.owns(c.at) {
			return nil
		}
		return s.tally.count(c)
	}
	return s.scan()
}

// cancellable is a reader that fails once its context is done.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
