package outdir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// CheckCounts refuses counts that could not be read back from a result.
func CheckCounts(counts map[string]int) error {
	for host, count := range counts {
		if count < 0 || !plausibleHost([]byte(host)) {
			return fmt.Errorf("cannot save %q %d as a host and its count", host, count)
		}
	}
	return nil
}

// plausibleHost reports whether host can stand in a result. It is lenient,
// because other programs' results hold odd hosts.
func plausibleHost(host []byte) bool {
	return len(host) > 0 && (plainLength(host) == len(host) ||
		utf8.Valid(host) && !bytes.ContainsFunc(host, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }))
}

var isPlain = func() (is [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789-_." {
		is[c] = true
	}
	return is
}()

// plainLength returns how many bytes at the start of text are those of an ordinary host in normal form.
func plainLength(text []byte) int {
	for i, c := range text {
		if !isPlain[c] {
			return i
		}
	}
	return len(text)
}

// A ResultReader reads results, which may be of another program's making, in
// constant memory. The zero value is ready to use, for one result after another.
type ResultReader struct {
	buffer *bufio.Reader
	line   int
}

// A LineError is a fault on one line of a result.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("%d: %v", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// Read calls visit with each host in r, in normal form and valid during the call.
func (rr *ResultReader) Read(r io.Reader, visit func(host []byte, count int) error) error {
	const bufferSize = 64 << 10
	if rr.buffer == nil {
		rr.buffer = bufio.NewReaderSize(nil, bufferSize)
	}
	in := rr.buffer
	in.Reset(r)
	if first, err := in.Peek(1); err != nil && err != io.EOF {
		return err
	} else if len(first) > 0 && first[0] >= utf8.RuneSelf {
		in = bufio.NewReaderSize(transform.NewReader(in, textunicode.BOMOverride(transform.Nop)), bufferSize)
	}
	for rr.line = 0; ; {
		text, err := in.Peek(bufferSize)
		if err != nil && err != io.EOF {
			return err
		}
		if err == nil { // leave the last line, and a CR whose LF may follow
			if end := bytes.LastIndexAny(text[:len(text)-1], "\r\n"); end >= 0 {
				text = text[:len(text)-len(afterLineEnd(text[end:]))]
			} else {
				return rr.badLine(rr.line+1, text)
			}
		}
		if err := rr.readLines(text, visit); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		}
		_, _ = in.Discard(len(text)) // they are in the buffer
	}
}

func afterLineEnd(text []byte) []byte {
	if bytes.HasPrefix(text, []byte("\r\n")) {
		return text[2:]
	}
	return text[min(1, len(text)):]
}

func (rr *ResultReader) readLines(text []byte, visit func(host []byte, count int) error) error {
	for len(text) > 0 {
		rr.line++
		host, count, rest := cutPlainLine(text)
		if host == nil {
			end := bytes.IndexAny(text, "\r\n")
			if end < 0 {
				end = len(text)
			}
			line := bytes.TrimSpace(text[:end])
			if rest = afterLineEnd(text[end:]); len(line) == 0 {
				text = rest
				continue
			}
			var ok bool
			if host, count, ok = parseLine(line); !ok {
				return rr.badLine(rr.line, line)
			}
		}
		if err := visit(host, count); err != nil {
			return err
		}
		text = rest
	}
	return nil
}

// cutPlainLine reads a line such as the Store writes. For any other, host is nil.
func cutPlainLine(text []byte) (host []byte, count int, rest []byte) {
	const maxDigits = 9 // which fit any int
	gap := plainLength(text)
	if gap == 0 || gap == len(text) || text[gap] != ' ' || text[0] == '.' || text[gap-1] == '.' {
		return nil, 0, nil
	}
	end := gap + 1
	for ; end < len(text) && end <= gap+maxDigits && text[end]-'0' <= 9; end++ {
		count = 10*count + int(text[end]-'0')
	}
	if end == gap+1 || end == len(text) || text[end] != '\n' {
		return nil, 0, nil
	}
	return text[:gap], count, text[end+1:]
}

func parseLine(line []byte) (host []byte, count int, ok bool) {
	gap := bytes.LastIndexAny(line, " \t")
	host = bytes.TrimSpace(line[:max(gap, 0)])
	count, err := strconv.Atoi(string(line[gap+1:]))
	if err != nil || count < 0 || !plausibleHost(host) {
		return nil, 0, false
	}
	return []byte(hostscan.Normalize(string(host))), count, true
}

func (*ResultReader) badLine(number int, line []byte) error {
	return &LineError{number, fmt.Errorf("want a host and a count, such as \"example.com 3\", but found %.80q", line)}
}

// ReadResult returns the counts in the result at path, up to a bad line if it has one, and describes the file.
func ReadResult(path string) (map[string]int, fs.FileInfo, error) {
	f, err := filestate.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	reader := readers.Get().(*ResultReader)
	defer readers.Put(reader)
	counts := map[string]int{}
	err = reader.Read(f, func(host []byte, count int) error {
		counts[string(host)] += count
		return nil
	})
	if _, badLine := errors.AsType[*LineError](err); err != nil && !badLine {
		return nil, nil, err
	}
	info, err := f.Stat()
	return counts, info, err
}

var readers = sync.Pool{New: func() any { return new(ResultReader) }}
