// Package email takes mail apart as it streams by. Unlike net/mail and
// mime/multipart it rejects nothing and drops nothing: what is malformed is
// passed on as it is. A read error is left for the caller's next read to meet.
package email

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"sync"
)

// peekLine returns the line that starts offset bytes ahead, with its line end.
// The line is cut short where r ends or its buffer does.
func peekLine(r *bufio.Reader, offset int) []byte {
	searched := offset
	for {
		ahead, err := r.Peek(max(r.Buffered(), searched+1))
		if len(ahead) < searched {
			return nil
		}
		if i := bytes.IndexByte(ahead[searched:], '\n'); i >= 0 {
			return ahead[offset : searched+i+1]
		}
		if err != nil {
			return ahead[offset:]
		}
		searched = len(ahead)
	}
}

// skip drops n bytes that have been peeked at.
func skip(r *bufio.Reader, n int) { _, _ = r.Discard(n) }

// Detect reports whether r starts with a message or a mailbox.
func Detect(r *bufio.Reader) bool {
	start := lead(r)
	return startsMessage(r, start) || evidence(r, start) >= convincing || Preamble(r) > 0
}

// Preamble returns the length of the few lines that a program has put before a
// message, or 0. Only a message that is encoded is known after such lines, and
// only by several of its fields: text that quotes a header is to stay text.
func Preamble(r *bufio.Reader) int {
	const maxLines, maxSize = 8, 1 << 10
	start := lead(r)
	for lines, offset := 0, start; lines <= maxLines && offset < maxSize; lines++ {
		line := peekLine(r, offset)
		size, isField := len(line), fieldName(line) != nil
		if !isWhole(line) || lines == 0 && startsMessage(r, offset) {
			break
		}
		if isField && offset == start && evidence(r, offset) >= convincing {
			break
		}
		if isField && isEncodedMessage(r, offset) {
			return offset
		}
		offset += size
	}
	return 0
}

// SkipToHeader reports whether a message's header comes next, and if so moves to it.
func SkipToHeader(r *bufio.Reader) bool {
	start := lead(r)
	if evidence(r, start) < convincing {
		return false
	}
	skip(r, start)
	return true
}

// lead is the length of what may come before the first header: a byte-order
// mark, blank lines, the size that Apple Mail writes there, and MMDF's separator.
func lead(r *bufio.Reader) int {
	const bom = "\ufeff"
	head, _ := r.Peek(64)
	rest := bytes.TrimLeft(bytes.TrimPrefix(head, []byte(bom)), "0123456789 \t\r\n\x01")
	n := len(head) - len(rest)
	if lineStart := bytes.LastIndexByte(head[:n], '\n') + 1; lineStart > 0 || !bytes.HasPrefix(head, []byte(bom)) {
		return lineStart
	}
	return len(bom)
}

const envelope = "From "

// envelopeDate is compiled by no initialiser, so that a program that reads no mail does not link it.
var envelopeDate struct {
	once sync.Once
	*regexp.Regexp
}

func hasEnvelopeDate(line []byte) bool {
	envelopeDate.once.Do(func() {
		envelopeDate.Regexp = regexp.MustCompile(`^From .*\b[A-Z][a-z]{2} +[A-Z][a-z]{2} +\d+ +\d+:\d\d`)
	})
	return envelopeDate.Match(line)
}

// startsMessage reports whether the line at offset is a mailbox's "From "
// line, and not a sentence that nobody escaped.
func startsMessage(r *bufio.Reader, offset int) bool {
	line := peekLine(r, offset)
	return bytes.HasPrefix(line, []byte(envelope)) && isWhole(line) &&
		(evidence(r, offset+len(line)) >= convincing || hasEnvelopeDate(peekLine(r, offset)))
}

// A Splitter reads one message of a mailbox, or one part of a multipart, at a time.
type Splitter struct {
	r        *bufio.Reader
	mark     []byte // a line end, and how a delimiter starts
	mailbox  bool
	lineDone bool // the next byte starts a line that may be a delimiter
}

// Mailbox skips to the first header in r. It returns a Splitter that is at
// the first message, or nil if r holds one message and no mailbox.
func Mailbox(r *bufio.Reader) *Splitter {
	skip(r, lead(r))
	if !startsMessage(r, 0) {
		return nil
	}
	return &Splitter{r: r, mark: []byte("\n" + envelope), mailbox: true}
}

// Parts returns a Splitter that is at the text before the first part.
func Parts(r *bufio.Reader, boundary string) *Splitter {
	return &Splitter{r: r, mark: []byte("\n--" + boundary), lineDone: true}
}

// Read reads from the current message or part.
func (s *Splitter) Read(p []byte) (int, error) {
	ahead, err := s.ahead(len(p))
	skip(s.r, copy(p, ahead))
	return len(ahead), err
}

// ahead returns up to n bytes that the caller will consume, stopping before
// any line that may be a delimiter.
func (s *Splitter) ahead(n int) ([]byte, error) {
	if s.lineDone && s.atDelimiter() {
		return nil, io.EOF
	}
	if _, err := s.r.Peek(1); err != nil || n == 0 {
		return nil, err
	}
	ahead, _ := s.r.Peek(min(n, s.r.Buffered()))
	tail := max(0, len(ahead)-len(s.mark))
	if i := bytes.Index(ahead, s.mark); i >= 0 {
		ahead = ahead[:i+1]
	} else if i := bytes.LastIndexByte(ahead[tail:], '\n'); i >= 0 {
		ahead = ahead[:tail+i+1]
	}
	s.lineDone = ahead[len(ahead)-1] == '\n'
	return ahead, nil
}

func (s *Splitter) atDelimiter() bool {
	if s.mailbox {
		return startsMessage(s.r, 0)
	}
	rest, ok := s.afterBoundary()
	return ok && (len(rest) == 0 || string(rest) == "--")
}

func (s *Splitter) afterBoundary() ([]byte, bool) {
	rest, ok := bytes.CutPrefix(peekLine(s.r, 0), s.mark[1:])
	return bytes.TrimSpace(rest), ok
}

// Next moves on to the next message or part, and reports whether there is one.
// After the last part, what follows it is left in the underlying reader.
func (s *Splitter) Next() bool {
	for {
		ahead, err := s.ahead(s.r.Size())
		if skip(s.r, len(ahead)); err != nil {
			break
		}
	}
	if !s.lineDone || !s.atDelimiter() {
		return false
	}
	if s.mailbox {
		s.lineDone = false // the "From " line belongs to the message
		return true
	}
	rest, _ := s.afterBoundary()
	more := len(rest) == 0
	skip(s.r, len(peekLine(s.r, 0)))
	return more
}
