package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/email"
)

// maxLead is how much text may come before a mail or a PDF.
const maxLead = 1 << 10

// A liveText is the start of a pipe that gives a few lines at a time, as from tail -f.
// It passes them on before the format is known, as text that leads a file counts in any case.
// Until then it consumes nothing, and it ends if a format follows.
type liveText struct {
	w       *walker
	in      *input
	decided bool
	format  *format
}

// isLive reports whether in is a pipe whose first read gave only a few lines of text.
func (w *walker) isLive(in *input) bool {
	_, inMemory := w.source.r.(interface{ Len() int })
	if inMemory || in.guard.r != io.Reader(&w.source) || len(peek(in.Reader, 1)) == 0 {
		return false
	}
	head := peek(in.Reader, in.Buffered())
	for len(bytes.TrimSpace(head)) == 0 && len(head) < headSize && len(peek(in.Reader, len(head)+1)) > len(head) {
		head = peek(in.Reader, in.Buffered()) // blank lines tell nothing, and nobody waits for them
	}
	isScript := bytes.HasPrefix(head, []byte("#!")) // which may launch a zip file
	return len(head) < 8*headSize && head[len(head)-1] == '\n' && !isScript && w.leadLength(head, 0) > 0 && w.source.section() == nil
}

// leadLength returns the length of the whole lines in head[from:] that are plain text, whatever follows.
func (w *walker) leadLength(head []byte, from int) (n int) {
	if bytes.IndexByte(head, 0) >= 0 || detect(w.formats, bufio.NewReaderSize(bytes.NewReader(head), min(len(head)+1, 4096))) != nil {
		return 0
	}
	for line := range bytes.Lines(head[from:]) {
		if line[len(line)-1] != '\n' || from+n <= maxLead && (email.MayBeHeader(line) || bytes.Contains(line, []byte("%PDF-"))) {
			break
		}
		n += len(line)
	}
	return n
}

func (l *liveText) Read(p []byte) (int, error) {
	in := l.in
	for !l.decided {
		head := peek(in.Reader, in.Buffered())
		if n := copy(p, head[in.visited:][:l.w.leadLength(head, in.visited)]); n > 0 {
			in.visited += n
			return n, nil
		}
		awaitsLine := len(head) <= maxLead && bytes.IndexByte(head[in.visited:], '\n') < 0
		if awaitsLine && len(peek(in.Reader, len(head)+1)) > len(head) {
			continue
		}
		if l.decided = true; in.visited <= maxLead || detect(l.w.formats, bufio.NewReader(bytes.NewReader(head))) != nil {
			l.format = detect(l.w.formats, in.Reader)
		}
		if l.format == nil {
			_, _ = in.Discard(in.visited) // buffered, so it cannot fail
		}
	}
	if l.format != nil {
		return 0, io.EOF
	}
	return in.Read(p)
}
