package outdir

import (
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// backlog is how many saves must be under way before they share a sync. A sync
// of the whole file system waits for other programs' writes too, so a lone
// save is better off with its own.
const backlog = 8

// gatherTime is how long a shared sync waits for more saves. It costs much the same for few as for many.
const gatherTime = 3 * time.Millisecond

// A syncer gets files onto the disk.
type syncer struct {
	saving  atomic.Int32
	turn    sync.Mutex // held during a shared sync
	mu      sync.Mutex
	waiting *sharedSync // the one that has not started yet
}

type sharedSync struct {
	saves   int32
	worthIt chan struct{} // receives when most saves under way wait for it
	done    chan struct{}
	err     error
}

// join counts a save as under way until leave is called.
func (s *syncer) join() (leave func()) {
	s.saving.Add(1)
	return func() { s.saving.Add(-1) }
}

// sync returns once what was written to f is on the disk.
func (s *syncer) sync(f *os.File) error {
	if canSyncFileSystem && s.saving.Load() >= backlog && s.share(f) == nil {
		return nil
	}
	return f.Sync() // also finds out whether a shared failure was this file's
}

// share waits for a sync of the file system that starts after the call. The first to wait runs it.
func (s *syncer) share(f *os.File) error {
	s.mu.Lock()
	first := s.waiting == nil
	if first {
		s.waiting = &sharedSync{worthIt: make(chan struct{}, 1), done: make(chan struct{})}
	}
	shared := s.waiting
	if shared.saves++; shared.saves >= s.saving.Load()*3/4 {
		select {
		case shared.worthIt <- struct{}{}:
		default:
		}
	}
	s.mu.Unlock()

	if first {
		select {
		case <-shared.worthIt:
		case <-time.After(gatherTime):
		}
		s.turn.Lock()
		s.mu.Lock()
		s.waiting = nil
		s.mu.Unlock()
		shared.err = syncFileSystem(f)
		s.turn.Unlock()
		close(shared.done)
	}
	<-shared.done
	return shared.err
}
