package crawlapi

import (
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/urltrack/urltrack"
)

const defaultMemoryLimit = 1200 << 20

var errMemory = errors.New("the server is short of memory; try again shortly")

// LimitMemory sets the Go runtime's memory limit, unless GOMEMLIMIT has, and
// returns how much crawls may hold. The rest is room for garbage and for results.
func LimitMemory() uint64 {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(defaultMemoryLimit)
	}
	return heapShare()
}

func heapShare() uint64 { return uint64(debug.SetMemoryLimit(-1)) / 5 * 3 }

// runWithin is run, cut short once the process holds more than maxHeap bytes.
// Each crawl is bounded, but several of huge sites at once are too much.
func (j job) runWithin(ctx context.Context, maxHeap uint64, start string) (*urltrack.PageNode, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for ticks := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if holdsOver(maxHeap) {
					stop(errMemory)
				}
			}
		}
	}()
	root, err := j.run(ctx, start)
	if !errors.Is(context.Cause(ctx), errMemory) {
		return root, err
	}
	if root == nil {
		return nil, errMemory
	}
	renameLimit(root, "stopped", "memory")
	return root, nil
}

func holdsOver(maxHeap uint64) bool {
	if liveHeap() > maxHeap {
		runtime.GC() // the figure may date from crawls that have ended
	}
	return liveHeap() > maxHeap
}

// liveHeap returns the bytes that the last garbage collection found in use.
func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
