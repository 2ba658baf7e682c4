package unpack

import (
	"bufio"
	"bytes"
	"io"
	"strings"
)

// A logRecord is one line of a container's log. Docker, containerd and CRI-O cut a program's
// long lines into several records, each with a time and the name of its stream.
type logRecord struct {
	before, text, after []byte
	stream              int  // 0 for standard output, 1 for standard error
	partial             bool // the text goes on in the stream's next record
}

const dockerStart, dockerStream = `{"log":"`, `","stream":"`

// parseLogRecord reads a line of either form:
//
//	2027-01-04T10:00:00.1Z stdout P text
//	{"log":"text","stream":"stdout","time":"2027-01-04T10:00:00.1Z"}
func parseLogRecord(line []byte) (r logRecord, ok bool) {
	const shortestTime = len("2027-01-04T10:00:00Z")
	var start, end int
	var stream []byte
	if bytes.HasPrefix(line, []byte(dockerStart)) {
		start, end = len(dockerStart), bytes.Index(line, []byte(dockerStream))
		if end < start {
			return r, false
		}
		stream, r.partial = line[end+len(dockerStream):], !endsInEscapedLineEnd(line[start:end])
	} else {
		space := bytes.IndexByte(line, ' ')
		start, end = space+len(" stdout P "), len(bytes.TrimRight(line, "\r\n"))
		if space < shortestTime || line[len("2027-01-04")] != 'T' || start > end || line[start-1] != ' ' {
			return r, false
		}
		stream, r.partial = line[space+1:], line[start-2] == 'P'
	}
	if bytes.HasPrefix(stream, []byte("stderr")) {
		r.stream = 1
	}
	r.before, r.text, r.after = line[:start], line[start:end], line[end:]
	return r, r.stream == 1 || bytes.HasPrefix(stream, []byte("stdout"))
}

func endsInEscapedLineEnd(json []byte) bool {
	text, ok := bytes.CutSuffix(json, []byte("n"))
	return ok && (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1
}

// isContainerLog looks only at what is buffered, so that it holds up no pipe.
func isContainerLog(r *bufio.Reader) bool {
	const shortest, starts = len("2027-01-04T10:00:00Z stdout P "), "{2\r\n\xef" // a record, a blank line or a byte-order mark
	head := peek(r, r.Buffered())
	if len(head) < shortest || strings.IndexByte(starts, head[0]) < 0 {
		return false
	}
	line, _, _ := bytes.Cut(bytes.TrimLeft(bytes.TrimPrefix(head, []byte(bom)), "\r\n"), []byte("\n"))
	_, ok := parseLogRecord(line)
	return ok
}

// maxCarried is the longest word that a containerLog holds back. Minified JSON can be one word.
const maxCarried = 1 << 20

// A containerLog is a container's log in which the last word of each partial record
// has moved to the start of the next. So no URL is cut, and the lines keep their numbers.
type containerLog struct {
	in      *bufio.Reader
	carried [2][]byte // for each stream
	ready   []byte    // to be read
	buffer  []byte    // under ready, if that is a line that was changed
	unsure  int       // how many of the bytes ahead must be taken a line at a time
	err     error
}

func newContainerLog(r io.Reader) *containerLog {
	const longestRecord = 128 << 10 // 16 KiB, all of it escaped
	return &containerLog{in: bufio.NewReaderSize(r, longestRecord)}
}

func (l *containerLog) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(l.ready) == 0 {
			if l.err != nil {
				return n, l.err
			}
			if n > 0 && bytes.IndexByte(peek(l.in, l.in.Buffered()), '\n') < 0 { // a pipe may have no more for now
				break
			}
			if !l.nextWholeRecords() {
				l.nextLine()
			}
		}
		copied := copy(p[n:], l.ready)
		n, l.ready = n+copied, l.ready[copied:]
	}
	return n, nil
}

// nextWholeRecords makes ready the buffered lines, if it is plain at a glance that none need be changed.
func (l *containerLog) nextWholeRecords() bool {
	if l.unsure > 0 || len(l.carried[0])+len(l.carried[1]) > 0 {
		return false
	}
	lines := peek(l.in, l.in.Buffered())
	if lines = lines[:bytes.LastIndexByte(lines, '\n')+1]; len(lines) == 0 || mayHavePartial(lines) {
		l.unsure = len(lines)
		return false
	}
	l.ready = lines
	_, _ = l.in.Discard(len(lines)) // buffered, so it cannot fail
	return true
}

// mayHavePartial searches many records at once, which is several times as fast as parsing each.
func mayHavePartial(lines []byte) bool {
	if bytes.HasPrefix(lines, []byte(dockerStart)) {
		whole := countAfter(lines, `\n`+dockerStream, func(before byte) bool { return before != '\\' })
		return whole < bytes.Count(lines, []byte("\n"))
	}
	return lines[0] != '2' || countAfter(lines, "P ", func(before byte) bool { return before == ' ' }) > 0
}

// countAfter counts the places where a word follows a byte that is accepted.
func countAfter(text []byte, word string, accept func(byte) bool) (n int) {
	for {
		i := bytes.IndexByte(text, word[0])
		if i < 0 {
			return n
		}
		if i > 0 && bytes.HasPrefix(text[i:], []byte(word)) && accept(text[i-1]) {
			n++
		}
		text = text[i+1:]
	}
}

func (l *containerLog) nextLine() {
	line, err := l.in.ReadSlice('\n')
	l.unsure -= len(line)
	if l.ready = line; err == bufio.ErrBufferFull { //nolint:errorlint // never wrapped
		return
	}
	if r, ok := parseLogRecord(bytes.TrimPrefix(line, []byte(bom))); ok && (r.partial || len(l.carried[r.stream]) > 0) {
		l.ready = l.rejoin(r)
	}
	if l.err = err; err == nil {
		return
	}
	for _, word := range l.carried {
		if len(word) > 0 { // its end never came, which the ellipsis tells the scanner
			l.ready = bytes.Join([][]byte{l.ready, []byte(" "), word, []byte("…")}, nil)
		}
	}
}

// rejoin returns a record with what was carried over to it, and without what it carries over itself.
func (l *containerLog) rejoin(r logRecord) []byte {
	text := append(l.carried[r.stream], r.text...)
	end := len(text)
	if r.partial {
		end = 0
		if space := bytes.LastIndexByte(r.text, ' '); space >= 0 {
			end = len(text) - len(r.text) + space + 1
		}
		if len(text)-end > maxCarried {
			end = max(bytes.LastIndexByte(text, '"')+1, len(text)-maxCarried/2)
		}
	}
	l.buffer = append(append(append(l.buffer[:0], r.before...), text[:end]...), r.after...)
	if end > 0 {
		text = append(text[:0], text[end:]...)
	}
	l.carried[r.stream] = text
	return l.buffer
}
