package unpack

import (
	"io"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A Stream is a stretch of text. No URL spans two. It is valid only while it is being visited.
type Stream struct {
	io.Reader

	// Member is the path inside containers, such as "message 3/logs.zip/app.log"
	// or "page 2". It is "" for the file itself.
	Member string
	Kind   Kind
	// Numbered says that the stream's lines are those of the file or member, from 1.
	Numbered bool
	// Alternatives lists the forms of a message that the stream lies in, outermost first.
	Alternatives []Alternative

	file   *source // if the stream is the caller's file as it is
	budget *limit.Budget
}

// Keep counts n bytes of the visitor's results towards the Walker's MaxMemory.
// Return its error from the visit: the walk then ends as past a limit.
func (s *Stream) Keep(n int) error { return s.budget.Keep(n) }

// Section gives random access to the whole stream, from any number of
// goroutines, if it is the caller's own file and that has it. Otherwise it
// returns nil. Who uses it need not read the stream to its end.
func (s *Stream) Section() *io.SectionReader {
	if s.file == nil || s.file.section() == nil {
		return nil
	}
	_, start, size := s.file.whole.Outer()
	return io.NewSectionReader(s.file.r.(io.ReaderAt), start, size)
}

// A Kind says what a Stream holds.
type Kind int

const (
	// Raw is a file or a part of a mail as it is: text, or binary data of no known format.
	Raw Kind = iota
	// Text is taken from a document or a mail's header. It is never binary.
	Text
	// HTML is the source of a mail's HTML, in UTF-8.
	HTML
	// Links has a link on each line, known to be a whole URL, though perhaps a relative one.
	Links
)

// An Alternative is one of several forms of the same content, such as a part of
// a multipart/alternative. The streams of a group are consecutive, and so are
// those of each part. The richest part comes first.
type Alternative struct {
	Group int // unique in a walk
	Part  int
}
