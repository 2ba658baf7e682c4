package catalog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/unpack"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

const headSize = 4 << 10 // which tells a file's format

var (
	compressions = []string{"gzip", "bzip2", "zstd", "xz", "lz4"}
	// documents are the formats in which a small edit can change every byte. So are zips with one of documentParts.
	documents     = []string{"PDF", "OLE", "RTF"}
	documentParts = []string{"[Content_Types].xml", "mimetype"}
)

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

func openInput(f *dirwatch.File, last *ledger.File) *input {
	in := &input{file: f, SectionReader: f.Unverified()}
	if last != nil {
		in.last = last.Content.Length
	}
	head := make([]byte, min(headSize, f.Info.Size()))
	n, _ := in.ReadAt(head, 0) // the count meets the same error
	in.format, in.print = unpack.Format(head[:n]), fingerprint.New(in.last)
	if !slices.Contains(compressions, in.format) && in.format != "zip" {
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
	a := &arrival{counts: counts, print: in.print, format: in.format}
	if counts == nil {
		a.counts = map[string]int{}
	}
	a.Set(ledger.PlainText, in.format == "")
	a.Set(ledger.Packed, slices.Contains(compressions, in.format))
	a.Set(ledger.Opaque, slices.Contains(documents, in.format))
	if in.format == "zip" {
		members, err := zipMembers(in.file)
		isDocument := slices.ContainsFunc(members, func(m *zip.File) bool { return slices.Contains(documentParts, m.Name) })
		a.Set(ledger.Opaque, isDocument || err != nil)
		a.Set(ledger.Packed, !isDocument && len(members) == 1)
		if in.tapped = in.tapped && a.Is(ledger.Packed); !in.tapped {
			a.print = fingerprint.New(in.last)
		}
	}
	if !in.tapped {
		if a.Is(ledger.Packed) {
			a.print = fingerprint.New(in.last)
		}
		if a.finishPrint(ctx, in.file, a.print) != nil {
			a.readable, a.print = a.print.Sum, fingerprint.New()
			return a
		}
	}
	a.readable = a.print.Sum
	return a
}

func zipMembers(f *dirwatch.File) ([]*zip.File, error) {
	archive, err := zip.NewReader(f.Unverified(), f.Info.Size())
	if archive == nil {
		return nil, err
	}
	return slices.DeleteFunc(archive.File, func(m *zip.File) bool { return m.FileInfo().IsDir() }), nil
}

var errNotOneMember = errors.New("the zip has no single member of a believable size")

// open returns the content of f, seen through its compression.
func (a *arrival) open(ctx context.Context, f *dirwatch.File) (io.ReadCloser, error) {
	switch {
	case !a.Is(ledger.Packed):
		return io.NopCloser(f.Unverified()), nil
	case a.format != "zip":
		content, _ := unpack.Decompress(ctx, f.Unverified())
		return content, nil
	}
	const leastLimit, mostGrowth = 1 << 30, 200 // as for counting it
	members, err := zipMembers(f)
	if len(members) != 1 || members[0].UncompressedSize64 > uint64(max(leastLimit, mostGrowth*f.Info.Size())) {
		return nil, errors.Join(err, errNotOneMember)
	}
	return members[0].Open()
}

// finishPrint writes to p the rest of the content of f.
func (a *arrival) finishPrint(ctx context.Context, f *dirwatch.File, p *fingerprint.Print) error {
	if !a.Is(ledger.Packed) {
		return p.Finish(f.Unverified(), f.Info.Size())
	}
	content, err := a.open(ctx, f)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(p, content)
	return err
}

// hasQuestions reports whether identify has asked something that takes another read of the content.
func (a *arrival) hasQuestions() bool { return len(a.questions) > 0 || a.print.Wanted() != nil }

// study reads f again to answer those questions. What cannot be read counts as no match.
func (a *arrival) study(ctx context.Context, f *dirwatch.File) {
	if again := a.print.Wanted(); again != nil && a.finishPrint(ctx, f, again) == nil && again.Sum == a.Content {
		a.print, a.questions = again, nil // with these answers, the lines may not matter
		return
	}
	if a.shares == nil {
		a.shares = map[fingerprint.Sample]float64{}
	}
	for _, sample := range a.questions {
		if _, answered := a.shares[sample]; answered {
			continue
		}
		a.shares[sample] = 0
		if content, err := a.open(ctx, f); err == nil {
			a.shares[sample], _ = sample.ShareIn(content)
			content.Close()
		}
	}
	a.questions = nil
}
