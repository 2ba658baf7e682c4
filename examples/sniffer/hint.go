package main

import (
	"bytes"
	"context"
	"sync/atomic"
	"unicode/utf8"

	"github.com/urltrack/urltrack"
)

type handler = func(context.Context, *urltrack.File) error

// hintAtBare wraps handle so as to say, once, that a file is a proxy's or a resolver's log, whose hosts have no scheme.
func hintAtBare(handle handler, e urltrack.HostExtractor, warn func(string)) handler {
	const mostLooks = 200 // so that a burst is not slowed
	var looks atomic.Int32
	var told atomic.Bool
	return func(ctx context.Context, f *urltrack.File) error {
		err := handle(ctx, f)
		if err == nil && !told.Load() && f.Info.Size() > 100 && f.Appended() < sampleSize && looks.Load() < mostLooks {
			if looks.Add(1); hasBareHosts(f, e) && !told.Swap(true) {
				warn(f.Name + ": many of its lines name a host with no scheme; add -bare to count those")
			}
		}
		return err
	}
}

const sampleSize = 16 << 10

// hasBareHosts reports whether a third of the first lines of a text file, and at least three, would count only with Bare.
func hasBareHosts(f *urltrack.File, e urltrack.HostExtractor) bool {
	head := make([]byte, min(f.Info.Size(), sampleSize))
	n, _ := f.ReadAt(head, 0) // what cannot be read gives no hint
	head = head[:bytes.LastIndexByte(head[:n], '\n')+1]
	total := func(bare bool) (n int) {
		e.Bare = bare
		counts, _ := e.Count(bytes.NewReader(head))
		for _, count := range counts {
			n += count
		}
		return n
	}
	return utf8.Valid(head) && total(true)-total(false) >= max(bytes.Count(head, []byte("\n"))/3, 3)
}
