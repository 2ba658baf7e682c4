package unpack

import (
	"bufio"
	"bytes"
	"io"
)

// A logRecord is one line of a container's log. Docker, containerd and CRI-O cut a program's
// long lines into several records, each with a time and the name of its stream.
type logRecord struct {
	before, text, after []byte
	stream              int  // 0 for standard output, 1 for standard error
	partial             bool // the text goes on in the stream's next record
}

// parseLogRecord reads a line of either form:
//
//	2027-01-04T10:00:00.1Z stdout P text
//	{"log":"text","stream":"stdout","time":"2027-01-04T10:00:00.1Z"}
func parseLogRecord(line []byte) (r logRecord, ok bool) {
	const dockerStart, dockerStream, shortestTime = `{"log":"`, `","stream":"`, len("2027-01-04T10:00:00Z")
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
	head := bytes.TrimLeft(peek(r, r.Buffered()), bom+"\r\n")
	line, _, _ := bytes.Cut(head, []byte("\n"))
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
			l.nextLine()
		}
		copied := copy(p[n:], l.ready)
		n, l.ready = n+copied, l.ready[copied:]
	}
	return n, nil
}

func (l *containerLog) nextLine() {
	line, err := l.in.ReadSlice('\n')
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
