package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

const (
	uuBegin   = "begin "
	uuPreview = 512 // enough for the line that begins a file, and its first line of data
)

// parseUUBegin returns the name of the uuencoded file that text starts with, and the length of the line that says so.
func parseUUBegin(text []byte) (name string, length int) {
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	mode, file, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(uuBegin)), []byte(" "))
	if !bytes.HasPrefix(line, []byte(uuBegin)) || len(mode) < 3 || len(bytes.Trim(mode, "01234567")) > 0 {
		return "", 0
	}
	first, _, _ := bytes.Cut(rest, []byte("\n"))
	if data, ok := appendUULine(nil, first); !ok || len(data) == 0 || len(first) <= len(data) {
		return "", 0
	}
	return string(bytes.TrimSpace(file)), len(line) + 1
}

func isUUEncoded(r *bufio.Reader) bool {
	_, length := parseUUBegin(peek(r, uuPreview))
	return length > 0
}

// appendUULine decodes a line of data, which may have lost its trailing spaces.
func appendUULine(dst, line []byte) (_ []byte, ok bool) {
	line = bytes.TrimRight(line, "\r\n")
	if bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '`' }) {
		return dst, false
	}
	digit := func(i int) byte {
		if i >= len(line) {
			return 0
		}
		return (line[i] - ' ') & 63
	}
	size, start := int(digit(0)), len(dst)
	for i := 1; len(dst)-start < size; i += 4 {
		dst = append(dst, digit(i)<<2|digit(i+1)>>4, digit(i+1)<<4|digit(i+2)>>2, digit(i+2)<<6|digit(i+3))
	}
	const countAndChecksum = 2
	return dst[:start+size], len(line) <= (size+2)/3*4+countAndChecksum
}

// uuencoded reads text, and each file that is uuencoded in it.
func (w *walker) uuencoded(in *input) error {
	for at := in.place; ; at.partial = true {
		if err := w.text(in.asText(&untilUUBegin{in: in.Reader, atLineStart: true}), at); err != nil {
			return err
		}
		name, length := parseUUBegin(peek(in.Reader, uuPreview))
		if length == 0 {
			return nil
		}
		_, _ = in.Discard(length) // buffered, so it cannot fail
		if _, err := w.readWhole(&uuFile{in: in.Reader}, in.member(name), true); err != nil {
			return err
		}
	}
}

// untilUUBegin reads up to the next uuencoded file.
type untilUUBegin struct {
	in          *bufio.Reader
	atLineStart bool
}

func (u *untilUUBegin) Read(p []byte) (int, error) {
	if u.atLineStart && startsWith(u.in, uuBegin) && isUUEncoded(u.in) {
		return 0, io.EOF
	}
	ahead, err := u.in.Peek(max(u.in.Buffered(), 1))
	if i := bytes.Index(ahead, []byte("\n"+uuBegin)); i >= 0 {
		ahead = ahead[:i+1]
	} else if i := bytes.LastIndexByte(ahead, '\n'); i >= 0 { // the last line may turn out to be one
		ahead = ahead[:i+1]
	}
	n, _ := u.in.Discard(copy(p, ahead))
	u.atLineStart = n > 0 && p[n-1] == '\n'
	return n, err
}

// A uuFile is the content of a uuencoded file. It ends before the line "end".
type uuFile struct {
	in    *bufio.Reader
	ready []byte
	line  [66]byte
}

func (f *uuFile) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if len(f.ready) == 0 {
			err = f.nextLine()
		}
		copied := copy(p[n:], f.ready)
		n, f.ready = n+copied, f.ready[copied:]
	}
	return n, err
}

// nextLine leaves a line that is not data to be read as text.
func (f *uuFile) nextLine() error {
	const longest = 128
	line, _, whole := bytes.Cut(peek(f.in, longest), []byte("\n"))
	if string(bytes.TrimSpace(line)) == "end" {
		return io.EOF
	}
	data, ok := appendUULine(f.line[:0], line)
	if !ok || !whole {
		return fault.Damaged("uuencoding: its end is missing")
	}
	_, _ = f.in.Discard(len(line) + 1)
	f.ready = data
	return nil
}
