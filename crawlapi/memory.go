package crawlapi

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const defaultMemoryLimit = 1200 << 20

// LimitMemory sets the Go runtime's memory limit to 1,200 MiB, unless GOMEMLIMIT
// has set it, and returns the share of it that suits [Handler.MaxHeap]. It acts
// on the whole process, so it is for a program that does little but crawl.
func LimitMemory() uint64 {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(defaultMemoryLimit)
	}
	return heapShare()
}

// heapShare returns how much crawls may hold. The rest is room for garbage and for answers.
func heapShare() uint64 { return uint64(debug.SetMemoryLimit(-1)) / 5 * 3 }

// watchMemory stops a crawl once the process holds too much, until ctx ends.
// Each crawl is bounded, but several of huge sites at once are too much.
func (h *Handler) watchMemory(ctx context.Context, stop context.CancelCauseFunc) {
	limit := cmp.Or(h.MaxHeap, heapShare())
	for ticks := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if holdsOver(limit) && !h.runs.forgetResults() {
				stop(errMemory)
			}
		}
	}
}

func holdsOver(limit uint64) bool {
	if liveHeap() > limit {
		runtime.GC() // the figure may date from crawls that have ended
	}
	return liveHeap() > limit
}

// liveHeap returns the bytes that the last garbage collection found in use.
func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
