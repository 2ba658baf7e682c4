package limit

import (
	"slices"
	"sync"
	"time"
)

const (
	unshared = 256 << 10 // bytes that a file may hold without asking the pool
	poolSize = 24 << 20

	// Waiters poll, as a channel cannot be shared between a caller's testing/synctest bubbles.
	pollEvery  = 4 * time.Millisecond
	stallAfter = time.Second
)

// A pool is the memory that all files share. When it is used up, a few files
// may overdraw it, and the others wait for those to finish.
type pool struct {
	mu          sync.Mutex
	used        int64 // by the files that are not overdrawing
	overdrawing [2]*Budget
	stalled     []*Budget // overdrawing, but waiting for their callers, so that nobody waits for them
}

var shared pool

// reservation is what a file that holds this much needs from the pool.
func reservation(held int64) int64 { return max(0, held-1) / unshared * unshared }

// reserve waits until b may have what it holds.
func (p *pool) reserve(b *Budget) error {
	var watched [len(p.overdrawing)]watch
	for !p.tryReserve(b, &watched) {
		if err := b.Check(); err != nil {
			return err
		}
		time.Sleep(pollEvery)
	}
	return nil
}

// A watch is what a waiter last saw of a file that is overdrawing.
type watch struct {
	file     *Budget
	progress int64
	since    time.Time
}

func (p *pool) tryReserve(b *Budget, watched *[2]watch) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := reservation(b.held)
	switch {
	case slices.Contains(p.overdrawing[:], b) || slices.Contains(p.stalled, b):
	case p.used+want-b.reserved <= poolSize:
		p.used += want - b.reserved
	default:
		i := p.freeSlot(watched)
		if i < 0 {
			return false
		}
		p.overdrawing[i] = b
		p.used -= b.reserved
	}
	b.reserved = want
	return true
}

// freeSlot returns a place among those that overdraw, or -1. It takes one from
// a file that has stalled, whose caller may be the very one that is waiting.
func (p *pool) freeSlot(watched *[2]watch) int {
	for i, file := range p.overdrawing {
		if file == nil {
			return i
		}
		if w, progress := &watched[i], file.progress.Load(); w.file != file || w.progress != progress {
			*w = watch{file, progress, time.Now()}
		} else if time.Since(w.since) > stallAfter {
			p.stalled = append(p.stalled, file)
			return i
		}
	}
	return -1
}

// release lowers b's reservation to what it holds.
func (p *pool) release(b *Budget) {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := reservation(b.held)
	slot, stalled := slices.Index(p.overdrawing[:], b), slices.Index(p.stalled, b)
	switch {
	case slot < 0 && stalled < 0:
		p.used -= b.reserved - want
	case want > 0:
	case slot >= 0:
		p.overdrawing[slot] = nil
	default:
		p.stalled = slices.Delete(p.stalled, stalled, stalled+1)
	}
	b.reserved = want
}
