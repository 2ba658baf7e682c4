package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"github.com/urltrack/urltrack/internal/unpack/email"
	"github.com/urltrack/urltrack/internal/unpack/fault"
)

const warcMagic = "WARC/"

// isWARC looks for a version on a line of its own, and a field of the format's after it.
func isWARC(r *bufio.Reader) bool {
	version, rest, _ := bytes.Cut(peek(r, 8*headSize), []byte("\n"))
	return len(version) <= len("WARC/0.18\r") && bytes.Contains(bytes.ToLower(rest), []byte("warc-"))
}

// warc reads each record of a web archive: its header, and what was sent or received.
func (w *walker) warc(in *input) error {
	for n := 1; startsWith(in.Reader, warcMagic); n++ {
		at := in.member("record " + strconv.Itoa(n))
		_, _ = in.ReadSlice('\n')
		header := email.ReadHeader(in.Reader)
		if err := w.extracted(header.Text, at, Text); err != nil {
			return err
		}
		size, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
		if err != nil || size < 0 {
			w.note(at, fault.Damaged("WARC: the record has no length"))
			return w.rest(in)
		}
		block := &guard{w: w, r: w.labelled("WARC", exactly(in, size)), name: at.name}
		read := (*walker).unpack
		if header.Type == "application/http" {
			read = (*walker).httpMessage
		}
		_ = w.readAs(block, at, read)
		if whole, err := w.readWhole(block, at, false); !whole {
			return err
		}
		for startsWith(in.Reader, "\r") || startsWith(in.Reader, "\n") {
			_, _ = in.Discard(1)
		}
	}
	return w.rest(in)
}

// httpMessage reads a request or a response as it was sent.
func (w *walker) httpMessage(in *input) error {
	line, err := in.ReadSlice('\n')
	if err := w.extracted(line, in.place, Text); err != nil || len(line) == 0 {
		return err
	}
	header := &email.Header{}
	if err == nil {
		if header, err = w.header(in); err != nil {
			return err
		}
	}
	body := in.Reader
	// Some crawlers undo the encodings and keep the header that names them.
	if strings.Contains(strings.ToLower(header.Get("Transfer-Encoding")), "chunked") && startsChunk(body) {
		body = bufio.NewReaderSize(w.labelled("chunked body", httputil.NewChunkedReader(body)), inputSize)
	}
	if len(peek(body, 1)) == 0 {
		return nil
	}
	var content io.Reader = body
	switch encoding := strings.ToLower(header.Get("Content-Encoding")); encoding { // gzip and zstd are known by their content
	case "br", "deflate":
		if content, err = w.contentDecoder(encoding, body); err != nil {
			return err
		}
	}
	at := in.place
	at.decode = header.TextDecoder()
	return w.read(content, at)
}

func startsChunk(r *bufio.Reader) bool {
	line, _, found := bytes.Cut(peek(r, 64), []byte("\r\n"))
	size, _, _ := bytes.Cut(line, []byte(";"))
	_, err := strconv.ParseUint(string(bytes.TrimSpace(size)), 16, 63)
	return found && err == nil
}

// contentDecoder undoes an encoding that has no magic, unless the body is plain text already.
func (w *walker) contentDecoder(encoding string, body *bufio.Reader) (io.Reader, error) {
	const brotliWindow = 16 << 20
	head := peek(body, headSize)
	if isControl := func(c byte) bool { return c < '\t' || c > '\r' && c < ' ' }; !slices.ContainsFunc(head, isControl) && utf8Start(head) {
		return body, nil
	}
	var z io.Reader
	var err error
	if encoding == "br" {
		z, err = brotli.NewReader(body), w.budget.Hold(brotliWindow)
	} else if _, header := zlib.NewReader(bytes.NewReader(head)); errors.Is(header, zlib.ErrHeader) { // as some servers send it
		z = flate.NewReader(body)
	} else {
		z, err = zlib.NewReader(body)
	}
	return w.budget.Growing(w.labelled(encoding, z)), damaged(encoding, unexpected(err))
}

// utf8Start reports whether head is UTF-8, but for a character cut at its end.
func utf8Start(head []byte) bool {
	return utf8.Valid(bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError }))
}
