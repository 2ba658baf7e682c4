package unpack

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// heavyFiles are small files of each kind that unpack to size bytes or more.
func heavyFiles(size int) map[string]string {
	fill := func(s string) string { return strings.Repeat(s, size/len(s)+1) }
	return map[string]string{
		"gzip": gzipped(fill(" ")),
		"zstd": zstdOf(fill(" ")),
		"zip":  zipped("m", fill(" ")),
		"docx": docx(fill("<w:r/>")),
		"EPUB": epubOf(fill("<i></i>")),
		"PDF":  pdfOf("", streamOf("/Filter/FlateDecode", deflated(fill("q Q ")))),
		"RTF":  gzipped(`{\rtf1` + fill(`{\b}`) + "}"),
		"WARC": warcOf(response("Content-Encoding: deflate", deflated(fill(" ")))),
	}
}

func TestMaxBytes(t *testing.T) {
	const size = 1 << 20
	for name, file := range heavyFiles(size) {
		read := func(maxBytes int64) error {
			return Walker{MaxBytes: maxBytes}.Walk(context.Background(), strings.NewReader(file),
				func(s *Stream) error { return discard(s) })
		}
		if problem, ok := errors.AsType[*Error](read(size / 2)); !ok || problem.Cause != PastLimit ||
			!strings.Contains(problem.Error(), "524288 bytes") {
			t.Errorf("%s: error %v", name, problem)
		}
		if err := read(2 * size); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := (Walker{MaxBytes: 1}).Walk(context.Background(), strings.NewReader(a),
		func(s *Stream) error { return discard(s) }); err != nil {
		t.Errorf("plain text: %v", err)
	}
}

// A countdown is a context that is cancelled once it has been asked so often.
type countdown struct {
	context.Context
	asked, limit int
}

func (c *countdown) Err() error {
	if c.asked++; c.asked > c.limit {
		return context.Canceled
	}
	return nil
}

// A walk stops soon if it asks its context often, and does little more once that is cancelled.
func TestCancelling(t *testing.T) {
	const size, stretch = 2 << 20, 256 << 10
	for name, file := range heavyFiles(size) {
		read := func(limit int) (int, error) {
			ctx := &countdown{Context: context.Background(), limit: limit}
			err := Walker{}.Walk(ctx, strings.NewReader(file), func(s *Stream) error { return discard(s) })
			return ctx.asked, err
		}
		all := must(read(size))
		if all < size/stretch {
			t.Errorf("%s: asked only %d times", name, all)
		}
		for _, limit := range []int{0, all / 2} {
			if asked, err := read(limit); err != context.Canceled || asked > limit+30 { //nolint:errorlint // it must not be wrapped
				t.Errorf("%s: asked %d times more, and returned %v", name, asked-limit, err)
			}
		}
	}
}

func TestCauses(t *testing.T) {
	for file, want := range map[string]string{
		sample("password.pdf"): "encrypted", sample("password.docx"): "encrypted", sample("password.7z"): "encrypted",
		gzipped(a)[:12]: "damaged", lzip: "unsupported", nested(6, gzipped, a): "past a limit",
		pdfOf("", streamOf("/Filter/JBIG2Decode", "x")): "unsupported",
	} {
		if problem, ok := errors.AsType[*Error](walk(strings.NewReader(zipped("m", file)), discard)); !ok ||
			problem.Cause.String() != want || !strings.HasPrefix(problem.Member, "m") {
			t.Errorf("%.10q: error %v, want the cause %s", file, problem, want)
		}
	}
}

// work is what reading a file is charged. It grows as the time taken does.
func work(t *testing.T, file string) (asked, urls int) {
	t.Helper()
	ctx := &countdown{Context: context.Background(), limit: 1 << 30}
	err := Walker{}.Walk(ctx, strings.NewReader(file), func(s *Stream) error {
		text, err := io.ReadAll(s)
		urls += strings.Count(string(text), "http://")
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return ctx.asked, urls
}

// manyLinks has pages of n links, each with some text.
func manyLinks(n int) map[string]string {
	page := func(rect func(i int) string, move string) string {
		var links, text strings.Builder
		for i := range n {
			fmt.Fprintf(&links, "<</Subtype/Link/Rect[%s]/A<</URI(http://h%d)>>>>", rect(i), i)
			text.WriteString("(here)Tj " + move + " ")
		}
		return pdfOf("/Annots["+links.String()+"]", shown(text.String()))
	}
	return map[string]string{
		"in a column":   page(func(i int) string { return fmt.Sprint(0, -12*i, 30, 10-12*i) }, "T*"),
		"in a row":      page(func(i int) string { return fmt.Sprint(40*i, 0, 40*i+30, 10) }, "40 0 Td"),
		"on each other": page(func(int) string { return "0 -9999999 30 10" }, "T*"),
	}
}

func TestManyLinksOnAPageAreLinearWork(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: too slow for -short")
	}
	const n = 2000
	larger := manyLinks(4 * n)
	for name, file := range manyLinks(n) {
		less, _ := work(t, file)
		if more, urls := work(t, larger[name]); urls != 4*n || more > 5*less {
			t.Errorf("%s: %d URLs, and %d checks for %d", name, urls, more, less)
		}
	}
}

func TestWalksShareMemory(t *testing.T) {
	const walks, size = 12, 24 << 20
	var holding, most atomic.Int32
	var wg sync.WaitGroup
	for range walks {
		wg.Go(func() {
			budget := &limit.Budget{Context: context.Background()}
			defer budget.ReleaseTo(0)
			must(0, budget.Hold(size))
			most.Store(max(most.Load(), holding.Add(1)))
			for range 1 << 20 {
				must(0, budget.Check())
			}
			holding.Add(-1)
		})
	}
	if wg.Wait(); most.Load() > walks/2 {
		t.Errorf("%d files held %d MiB each at once", most.Load(), size>>20)
	}
}

// A caller may start a walk from inside another, which then cannot finish first.
func TestWalksInsideWalksDoNotDeadlock(t *testing.T) {
	file, depth := rarOf("m", a), 0 // which is charged the whole pool
	var visit func(io.Reader) error
	visit = func(io.Reader) error {
		if depth++; depth == 4 {
			return nil
		}
		return walk(strings.NewReader(file), visit)
	}
	if err := walk(strings.NewReader(file), visit); err != nil || depth != 4 {
		t.Errorf("got %d deep, with error %v", depth, err)
	}
}

func TestWindowOf7z(t *testing.T) {
	const ppmd = "\x03\x04\x01\x05" // the method, and the length of its order and memory size
	file := sample("ppmd.7z")
	at := strings.Index(file, ppmd) + len(ppmd) + 1
	file = withHeaderSums(patched(file, at, u32(1<<30)))
	check(t, map[string]walkCase{"1 GiB": {file, notes(), `member "note.txt": limit passed: it was compressed with a window`}})
}

// withHeaderSums mends the checksums of a 7z file's header.
func withHeaderSums(file string) string {
	if len(file) < 32 || le.Uint64([]byte(file[12:])) > uint64(len(file)-32) {
		return file
	}
	file = patched(file, 28, u32(int(crc32.ChecksumIEEE([]byte(file[32+le.Uint64([]byte(file[12:])):])))))
	return patched(file, 8, u32(int(crc32.ChecksumIEEE([]byte(file[12:32])))))
}

func Fuzz7z(f *testing.F) {
	f.Add(sample("ppmd.7z"))
	f.Add(sample("notes.7z"))
	f.Fuzz(func(t *testing.T, file string) { fuzzOnce(t, withHeaderSums(file)) })
}
