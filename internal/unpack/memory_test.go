package unpack

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// trickle gives a start at once, and then a byte each millisecond until its context ends.
func trickle(ctx context.Context, start string) io.Reader {
	return io.MultiReader(strings.NewReader(start), readerFunc(func(p []byte) (int, error) {
		time.Sleep(time.Millisecond)
		return copy(p, " "), ctx.Err()
	}))
}

func TestSlowCallersHoldUpNoOther(t *testing.T) {
	upload := zipMagic + strings.Repeat(" ", 25<<20) // more than the pool
	small := zipped("one", a) + strings.Repeat("\x00", 1<<20)
	for name, slow := range map[string]func(context.Context){
		"reader": func(ctx context.Context) { _ = walk(trickle(ctx, upload), discard) },
		"loop": func(ctx context.Context) {
			_ = walk(strings.NewReader(rarOf("m", strings.Repeat(" ", 1<<16))), func(r io.Reader) error {
				for ctx.Err() == nil {
					time.Sleep(time.Millisecond)
					_, _ = r.Read(make([]byte, 1))
				}
				return ctx.Err()
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var others sync.WaitGroup
				defer others.Wait()
				ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond) // on the test's own clock
				defer cancel()
				for range 4 {
					others.Go(func() { slow(ctx) })
				}
				synctest.Wait()
				_ = Walker{}.Walk(ctx, inReads(small), func(s *Stream) error { return discard(s) })
				if ctx.Err() != nil {
					t.Error("a small file waited for the slow ones")
				}
			})
		})
	}
}

func TestMaxMemory(t *testing.T) {
	const size = 4 << 20
	var entries []string
	for range 10_000 {
		entries = append(entries, "name", "")
	}
	for name, heavy := range map[string]string{
		"a buffered archive": zipped("m", "") + strings.Repeat(" ", size),
		"a zip's directory":  zipped(entries...),
		"a window of xz":     sample("notes.txt.xz"),
		"a window of zstd":   "\x28\xb5\x2f\xfd\x00\x68\x01\x00\x00",
		"a PDF's stream":     pdfOf("", streamOf("/Filter/FlateDecode", deflated(strings.Repeat("q Q ", size/4)))),
	} {
		var text strings.Builder
		read := func(maxMemory int64) error {
			return Walker{MaxMemory: maxMemory}.Walk(t.Context(), strings.NewReader(tarred("heavy", heavy, "light", b)),
				func(s *Stream) error {
					_, err := io.Copy(&text, s)
					return err
				})
		}
		problem, ok := errors.AsType[*Error](read(size / 2))
		if !ok || problem.Cause != PastLimit || !strings.Contains(problem.Error(), "2 MiB") || !strings.HasSuffix(text.String(), b) {
			t.Errorf("%s: error %v, and the next member gave %.40q", name, problem, &text)
		}
		if problem, ok := errors.AsType[*Error](read(10 * size)); ok && problem.Cause == PastLimit {
			t.Errorf("%s: %v", name, problem)
		}
	}
}
