package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/unpack"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A Counter is a way of counting hosts.
type Counter struct {
	Rules string // changes whenever the counts might
	Count func(context.Context, io.Reader) (map[string]int, error)
	// Partial is the error that comes with the counts of all that could be read.
	Partial error
}

// Count counts f, reading no more of it than it must, and saves the result, whole or partial.
func (c *Catalog) Count(ctx context.Context, f *dirwatch.File, counter Counter) (map[string]int, error) {
	f.Observe(c)
	rules := rulesOf(counter.Rules)
	if c.wantFirst(rules) {
		f.RedoAll()
	}
	last := c.lastOf(f)
	var a *arrival
	if c.isComplete(last) && last.rules == rules {
		if c.isCurrent(last, f) && last.name == f.Name && c.resultIntact(last) {
			if counts := c.savedCounts(last); counts != nil {
				return counts, nil
			}
		}
		a = c.goOnFrom(ctx, last, f, counter)
	}
	var cause error
	if a == nil {
		in := openInput(f, last)
		var counts map[string]int
		if counts, cause = counter.Count(ctx, in); cause != nil && !errors.Is(cause, counter.Partial) {
			return nil, cmp.Or(f.Verify(), cause)
		}
		a = in.arrival(ctx, counts)
	}
	if err := cmp.Or(f.Verify(), ctx.Err()); err != nil {
		return nil, err
	}
	a.rules = rules
	if err := c.save(f, a, cause, reprinterOf(ctx, f, a.compression)); err != nil {
		return nil, err
	}
	return a.counts, cause
}

// Save makes counts the result of f. If cause is set, they are of the part that could be read.
func (c *Catalog) Save(f *dirwatch.File, counts map[string]int, cause error) error {
	f.Observe(c)
	if f.Changed() {
		return dirwatch.ErrChanged
	}
	ctx := context.Background() // reading f fails once its own context ends
	a := openInput(f, c.lastOf(f)).arrival(ctx, counts)
	if f.Intact() != nil { // the counts may be good, but the content that they are of is gone
		a.print = fingerprint.New()
	}
	return c.save(f, a, cause, reprinterOf(ctx, f, a.compression))
}

// wantFirst takes the first rules that are used as those wanted, unless Want
// has named them. It reports whether that has outdated some results.
func (c *Catalog) wantFirst(rules rules) (outdated bool) {
	if !c.wanted.CompareAndSwap(0, uint32(rules)) {
		return false
	}
	c.view.RLock()
	defer c.view.RUnlock()
	for r := range c.records.all() {
		if !r.gone() && c.isComplete(r) && r.rules != rules {
			return true
		}
	}
	return false
}

// lastOf returns the record that is most likely of an earlier version of f, or nil.
func (c *Catalog) lastOf(f *dirwatch.File) *record {
	c.view.RLock()
	defer c.view.RUnlock()
	occupant := c.records.at(outdir.Slot(f.Name))
	if occupant != nil && occupant.identity == f.Identity {
		return occupant
	}
	for r := range c.records.withIdentity(f.Identity) {
		if r.identity == f.Identity {
			return r
		}
	}
	return occupant
}

// goOnFrom counts a large file from its last result, if it has only been
// renamed or added to. It returns nil if the file must be counted whole.
func (c *Catalog) goOnFrom(ctx context.Context, last *record, f *dirwatch.File, counter Counter) *arrival {
	version := filestate.VersionOf(f.Info)
	renamed := last.name != f.Name && last.flags&unchecked == 0 && version.SameButForChangeTime(last.version)
	appended := last.flags&plainText != 0 && f.Appended > 0 && f.Appended == last.content.Length
	if version.Size <= dirwatch.LargeFile || last.identity != f.Identity || !renamed && !appended {
		return nil
	}
	a := &arrival{print: fingerprint.Resume(last.content), counts: c.savedCounts(last)}
	a.compression, a.flags = last.compression, last.flags&plainText
	if a.counts == nil || appended && a.addTail(ctx, f, counter) != nil {
		return nil
	}
	return a
}

var errLongLine = errors.New("the last line is too long to count again")

// addTail counts what was appended to f. A last line that had no end is counted again, as it now reads.
func (a *arrival) addTail(ctx context.Context, f *dirwatch.File, counter Counter) error {
	content, floor := f.Unverified(), max(f.Appended-dirwatch.LargeFile/2, 0)
	start, err := dirwatch.LastLineEnd(content, floor, f.Appended)
	if err != nil || start == floor {
		return errors.Join(err, errLongLine)
	}
	add := func(text io.Reader, sign int) error {
		// The blank lines keep a line that looks like the start of some format from being taken for one.
		counts, err := counter.Count(ctx, io.MultiReader(strings.NewReader(blankLines), text))
		for host, n := range counts {
			a.counts[host] += sign * n
		}
		return err
	}
	lastLine := func() io.Reader { return io.NewSectionReader(content, start, f.Appended-start) }
	tail := io.TeeReader(io.NewSectionReader(content, f.Appended, content.Size()-f.Appended), a.print)
	if start < f.Appended {
		err = add(lastLine(), -1)
	}
	a.flags |= unchecked
	defer maps.DeleteFunc(a.counts, func(_ string, n int) bool { return n <= 0 })
	return errors.Join(err, add(io.MultiReader(lastLine(), tail), +1))
}

const headSize = 4 << 10 // which tells a file's format

var blankLines = strings.Repeat("\n", headSize)

// An input is a file that takes its own fingerprint as it is counted.
type input struct {
	*io.SectionReader
	file   *dirwatch.File
	format string
	last   int64 // the length of the version before

	mu     sync.Mutex
	print  *fingerprint.Print
	tapped bool // print has all of the decompressed content
}

func openInput(f *dirwatch.File, last *record) *input {
	in := &input{file: f}
	if last != nil {
		in.last = last.content.Length
	}
	head := make([]byte, min(headSize, f.Info.Size()))
	n, _ := f.Unverified().ReadAt(head, 0) // the count meets the same error
	in.format, in.print = unpack.Format(head[:n]), fingerprint.New(in.last)
	if in.SectionReader = f.Unverified(); compressionOf(in.format) == 0 {
		_, _ = in.print.Write(head[:n])
		in.SectionReader = io.NewSectionReader(printingReader{in, in.SectionReader}, 0, f.Info.Size())
	}
	if int64(n) == f.Info.Size() { // the head is all of it
		in.SectionReader = io.NewSectionReader(bytes.NewReader(head), 0, int64(n))
	}
	return in
}

// A printingReader adds to the fingerprint whatever is read at the point that it has reached.
type printingReader struct {
	in      *input
	content io.ReaderAt
}

func (r printingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.content.ReadAt(p, offset)
	r.in.mu.Lock()
	defer r.in.mu.Unlock()
	if done := r.in.print.Length - offset; done >= 0 && done < int64(n) {
		_, _ = r.in.print.Write(p[done:n])
	}
	return n, err
}

// Decompressed makes in an unpack.Tap, so that nothing is decompressed twice.
func (in *input) Decompressed(format string) io.WriteCloser {
	in.format, in.print = format, fingerprint.New(in.last)
	return tap{in}
}

type tap struct{ in *input }

func (t tap) Write(p []byte) (int, error) { return t.in.print.Write(p) }

func (t tap) Close() error {
	t.in.tapped = true
	return nil
}

// arrival finishes the fingerprint. It is empty if the content cannot be read to its end.
func (in *input) arrival(ctx context.Context, counts map[string]int) *arrival {
	a := &arrival{counts: counts, print: in.print}
	a.compression = compressionOf(in.format)
	a.flags.set(plainText, in.format == "")
	if a.compression != 0 && !in.tapped {
		a.print = fingerprint.New(in.last)
	}
	if !in.tapped && !reprinterOf(ctx, in.file, a.compression)(a.print) {
		a.print = fingerprint.New()
	}
	return a
}

func reprinterOf(ctx context.Context, f *dirwatch.File, compression compression) reprinter {
	return func(p *fingerprint.Print) bool {
		if compression == 0 {
			return p.Finish(f.Unverified(), f.Info.Size()) == nil
		}
		content, _ := unpack.Decompress(ctx, f.Unverified())
		defer content.Close()
		_, err := io.Copy(p, content)
		return err == nil
	}
}
