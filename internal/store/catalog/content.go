package catalog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/unpack"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
)

var (
	compressions = []string{"gzip", "bzip2", "zstd", "xz", "lz4"}
	// documents are the formats in which a small edit can change every byte. So are zips with one of documentParts.
	documents     = []string{"PDF", "OLE", "RTF"}
	documentParts = []string{"[Content_Types].xml", "mimetype"}
)

// An arrival is a version of a file that is being counted and saved.
type arrival struct {
	ledger.File // as far as the file itself tells
	file        *dirwatch.File
	content     *io.SectionReader
	member      *zip.File // if it is a zip of one
	print       *fingerprint.Print
	printed     bool            // print has all of the content
	readable    fingerprint.Sum // of as much of the content as could be read

	counts  map[string]int
	view    []byte
	viewSum uint64 // of view, if there are adopted files to compare it with
	cause   error  // why the counts are partial
	// A large file that was only renamed or added to has these in place of counts.
	base      *ledger.File
	tail      map[string]int
	tailStart int64

	equals     int                            // how many known files have this very content
	shares     map[fingerprint.Sample]float64 // of the lines of each sample, how many it has
	unmeasured []fingerprint.Sample           // whose shares are wanted
}

// newArrival finds out what kind of file f is. The known file last, which may be nil, is likely an earlier version of it.
func newArrival(f *dirwatch.File, last *ledger.File) *arrival {
	a := &arrival{file: f, content: f.Unverified(), print: fingerprint.New()}
	if last != nil {
		a.print = fingerprint.New(last.Content.Length)
	}
	head := make([]byte, min(4<<10, f.Info.Size()))
	n, _ := a.content.ReadAt(head, 0) // the count meets the same error
	if int64(n) == f.Info.Size() {
		a.content = io.NewSectionReader(bytes.NewReader(head), 0, int64(n))
	}
	format := unpack.Format(head[:n])
	a.Set(ledger.PlainText, format == "")
	a.Set(ledger.Packed, slices.Contains(compressions, format))
	a.Set(ledger.Opaque, slices.Contains(documents, format))
	if format != "zip" {
		return a
	}
	archive, _ := zip.NewReader(a.content, a.content.Size()) // the count meets the same error
	if archive == nil || slices.ContainsFunc(archive.File, func(m *zip.File) bool { return slices.Contains(documentParts, m.Name) }) {
		a.Set(ledger.Opaque, true)
	} else if members := slices.DeleteFunc(archive.File, func(m *zip.File) bool { return m.FileInfo().IsDir() }); len(members) == 1 {
		a.member = members[0]
		a.Set(ledger.Packed, true)
	}
	return a
}

// An input is an arrival's content for counting. It is an unpack.Tap, so that nothing is decompressed twice.
type input struct {
	*io.SectionReader
	a *arrival
}

func (in input) Decompressed(string) io.WriteCloser { return in }

func (in input) Write(p []byte) (int, error) {
	if !in.a.Is(ledger.Packed) {
		return len(p), nil
	}
	return in.a.print.Write(p)
}

func (in input) Close() error {
	in.a.printed = in.a.Is(ledger.Packed)
	return nil
}

// setCounts takes in the counts, and finishes the fingerprint. That is empty if the content cannot be read to its end.
func (a *arrival) setCounts(ctx context.Context, counts map[string]int, cause error) {
	a.counts, a.cause = counts, cause
	if counts == nil {
		a.counts = map[string]int{}
	}
	var err error
	if !a.printed {
		a.print = a.print.Again()
		err = a.takePrint(ctx, a.print)
	}
	a.readable = a.print.Sum
	if err != nil {
		a.print = fingerprint.New()
	}
}

// open returns the content, seen through its compression.
func (a *arrival) open(ctx context.Context) (io.ReadCloser, error) {
	const leastLimit, mostGrowth = 1 << 30, 200 // as for counting it
	switch {
	case !a.Is(ledger.Packed):
		return io.NopCloser(a.file.Unverified()), nil
	case a.member == nil:
		content, _ := unpack.Decompress(ctx, a.file.Unverified())
		return content, nil
	case a.member.UncompressedSize64 > uint64(max(leastLimit, mostGrowth*a.file.Info.Size())):
		return nil, errors.New("the zip's member is too large to be believed")
	}
	return a.member.Open()
}

// takePrint writes the content to p.
func (a *arrival) takePrint(ctx context.Context, p *fingerprint.Print) error {
	if !a.Is(ledger.Packed) {
		return p.Finish(a.content, a.content.Size())
	}
	content, err := a.open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(p, content)
	return err
}

// shareOf returns the share of the sampled lines that a has. It is 0 until reread has measured it.
func (a *arrival) shareOf(sample fingerprint.Sample) float64 {
	share, found := a.shares[sample]
	if !found && sample != "" && !slices.Contains(a.unmeasured, sample) {
		a.unmeasured = append(a.unmeasured, sample)
	}
	return share
}

// needsReread reports whether identify has asked something that takes another read of the content.
func (a *arrival) needsReread() bool { return len(a.unmeasured) > 0 || a.print.NeedsReread() }

// reread reads the content again, so that identify gets its answers next time. What cannot be read counts as no match.
func (a *arrival) reread(ctx context.Context) {
	defer func() { a.unmeasured = nil }()
	if again := a.print.Again(); a.print.NeedsReread() && a.takePrint(ctx, again) == nil && again.Sum == a.Content {
		a.print = again // with these answers, the lines may not matter
		return
	}
	if a.shares == nil {
		a.shares = map[fingerprint.Sample]float64{}
	}
	for _, sample := range a.unmeasured {
		a.shares[sample] = 0
		if content, err := a.open(ctx); err == nil {
			a.shares[sample], _ = sample.ShareIn(content)
			content.Close()
		}
	}
}
