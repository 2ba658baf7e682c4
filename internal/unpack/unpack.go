package unpack

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

const (
	maxDepth    = 5  // containers inside one another
	maxProblems = 20 // Errors returned one by one; the rest are counted
)

const errTooDeep = limit.Error("containers are nested more than 5 deep")

// A Walker visits the text in files. The zero value is ready to use.
type Walker struct {
	// MaxBytes is what one file may unpack to. The default is 1 GiB, or 200
	// times the file's size if that is more. A plain file unpacks to nothing.
	MaxBytes int64
	// MaxMemory is what one file may hold at a time, with what [Stream.Keep] is told of.
	// The default is 256 MiB, without that.
	MaxMemory int64
	// VisibleText leaves out what a reader does not see: the targets of a
	// document's links, its scripts, and all but the richest form of a message.
	VisibleText bool
}

// Walk calls visit with each stream of text in r, in order, on the calling
// goroutine. A stream that breaks off ends with an error. visit reads the
// stream to its end and returns its read error.
//
// Any other error from visit, any error from r, and the context's error end
// the walk and are returned as they are. What cannot be read is skipped, and
// returned at the end as one or more joined *Error values.
//
// If r is an io.ReaderAt and an io.Seeker, formats that need random access are
// read in place and not held in memory.
func (o Walker) Walk(ctx context.Context, r io.Reader, visit func(*Stream) error) error {
	w, ok := walkers.Get().(*walker)
	if !ok {
		w = new(walker)
	}
	w.init(ctx, r, o)
	w.formats, w.visit = formats, visit
	_ = w.read(&w.source, place{}) // it returns w.stop
	err := w.result()
	*w = walker{}
	walkers.Put(w)
	return err
}

// A walker is the state of one Walk.
type walker struct {
	Walker
	formats []format // handed in, as the table refers to the walker's methods
	source  source
	budget  limit.Budget
	stop    error // why the walk must end

	visit    func(*Stream) error
	visiting bool // a panic now is the caller's own
	stream   Stream
	guard    guard        // of the stream
	bytes    bytes.Reader // of a stream that is in memory

	alternatives []Alternative
	groups       int

	problems      []error
	unlisted      int // problems past maxProblems
	unlistedCause Cause
}

var walkers sync.Pool

func (w *walker) init(ctx context.Context, r io.Reader, o Walker) {
	w.Walker, w.source.r, w.source.budget = o, r, &w.budget
	w.budget.Context, w.budget.File = ctx, &w.source
	w.budget.MaxBytes, w.budget.MaxMemory = o.MaxBytes, o.MaxMemory
}

// A place is where in the file a stream lies, and what is known of it from there.
type place struct {
	name       string
	depth      int  // containers around it
	compressed bool // directly inside compression, so that a tar.gz is one container
	inDocument bool // embedded in one, where XML namespaces are no links
	partial    bool // only a part of what name names, so its lines have no numbers

	// These hold should the stream prove to be of no format.
	kind         Kind
	decode       func(io.Reader) io.Reader // if set, turns it into UTF-8
	mayHoldFiles bool                      // uuencoded ones, as a mail's plain text may
}

// member is the place of the named member of the container at p, or with no name, of a part of p.
func (p place) member(name string) place {
	if name == "" {
		return place{name: p.name, depth: p.depth, inDocument: p.inDocument, partial: true}
	}
	if p.name != "" {
		name = p.name + "/" + name
	}
	return place{name: name, depth: p.depth, inDocument: p.inDocument}
}

// as is p for a stream of this kind.
func (p place) as(kind Kind) place {
	p.kind = kind
	return p
}

// read visits the text in r, whatever its format, and notes what cannot be
// read. It returns an error only if the walk must end.
func (w *walker) read(r io.Reader, at place) error { return w.readAs(r, at, (*walker).unpack) }

// readAs is read with the reader given.
func (w *walker) readAs(r io.Reader, at place, read func(*walker, *input) error) error {
	if w.stop != nil {
		return w.stop
	}
	in := w.open(r, at)
	defer in.close()
	defer w.budget.ReleaseTo(w.budget.Held())
	w.note(at, w.recovering(read, in))
	if !ended(in.guard.err) {
		w.note(at, in.guard.err) // even if the format's reader made nothing of it
	}
	return w.stop
}

// readWhole reads a member of an archive if it is wanted, moves to its end
// whatever its reader left, and reports whether it got there.
func (w *walker) readWhole(r io.Reader, at place, wanted bool) (whole bool, err error) {
	content := &guard{w: w, r: r, name: at.name}
	if wanted {
		_ = w.read(content, at)
	}
	if content.err == nil && w.stop == nil {
		_, err = io.Copy(io.Discard, content)
		w.note(at, err)
	}
	return ended(content.err) && w.stop == nil, w.stop
}

// recovering makes an error of a panic in read, unless it is the caller's own.
func (w *walker) recovering(read func(*walker, *input) error, in *input) (err error) {
	defer func() {
		if !w.visiting && !w.source.reading {
			err = panicked(recover(), err)
		}
	}()
	return read(w, in)
}

// unpack hands in to the reader of its format.
func (w *walker) unpack(in *input) error {
	var f *format
	if w.isLive(in) {
		live := &liveText{w: w, in: in}
		var text io.Reader = live
		if isContainerLog(in.Reader) {
			text = newContainerLog(live, in.Reader)
		}
		if err := w.text(text, in.place); err != nil || live.format == nil {
			return err
		}
		f = live.format
	} else {
		f = detect(w.formats, in.Reader)
	}
	switch {
	case f == nil:
		return w.raw(in)
	case f.export != "":
		return fault.Unsupported(f.name + " is not supported: export it as text, as with " + f.export)
	case f.read == nil:
		return fault.Compression(f.name)
	case f.role == compression || f.role == container && !in.compressed:
		if in.depth++; in.depth > maxDepth {
			return errTooDeep
		}
	}
	return f.read(w, in)
}

// raw visits a stream of no format.
func (w *walker) raw(in *input) error {
	switch {
	case in.mayHoldFiles:
		return w.uuencoded(in)
	case isContainerLog(in.Reader):
		return w.text(in.asText(newContainerLog(in, in.Reader)), in.place)
	case in.inDocument:
		return w.text(in.asText(in.Reader), in.place) // whose buffer the filter can share
	}
	return w.text(in.asText(in), in.place)
}

// asText returns the text in r, which lies at p: in UTF-8, and without a document's namespaces.
func (p *place) asText(r io.Reader) io.Reader {
	if p.decode != nil {
		r = p.decode(r)
	}
	if p.inDocument {
		r = newWithoutNamespaces(r)
	}
	return r
}
