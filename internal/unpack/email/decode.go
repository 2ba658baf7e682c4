package email

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Content returns the body in r without its transfer encoding. Base64 ends
// at the first line that is something else, which is left in r.
func (h *Header) Content(r *bufio.Reader) io.Reader {
	switch h.encoding {
	case "base64":
		return &lineDecoder{r: r, decode: new(base64Lines).decode}
	case "quoted-printable":
		return &lineDecoder{r: r, decode: func(dst, line []byte) ([]byte, bool) { return DecodeQuoted(dst, line), true }}
	}
	return r
}

// MayHoldUUEncoded reports whether the content is plain text, in which a file may be uuencoded, or says that it is such a file.
func (h *Header) MayHoldUUEncoded() bool {
	return h.Type == "" || h.Type == "text/plain" || strings.Contains(h.encoding, "uue")
}

// TextDecoder returns what turns the content, if it is text, into UTF-8 with
// no line broken inside a word. It is nil if there is nothing to do.
func (h *Header) TextDecoder() func(io.Reader) io.Reader {
	label := strings.ToLower(h.params["charset"])
	enc, isUTF16 := lookupCharset(label), strings.HasPrefix(label, "utf-16")
	flowed := strings.EqualFold(h.params["format"], "flowed") && strings.EqualFold(h.params["delsp"], "yes")
	if enc == nil && !isUTF16 && !flowed {
		return nil
	}
	return func(r io.Reader) io.Reader {
		if isUTF16 {
			r = decodeUTF16(r)
		} else if enc != nil {
			r = enc.NewDecoder().Reader(r)
		}
		if flowed {
			r = &lineDecoder{r: bufio.NewReader(r), decode: new(flowedLines).decode}
		}
		return r
	}
}

// decodeUTF16 goes by where the zero bytes are, as a wrong label would lose every URL.
func decodeUTF16(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(buffered.Size())
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	if zeros == [2]int{} {
		return buffered
	}
	order := unicode.LittleEndian
	if zeros[0] > zeros[1] {
		order = unicode.BigEndian
	}
	return unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(buffered)
}

// lookupCharset returns nil for text that is best scanned as it is. That
// includes "us-ascii", which is UTF-8 when it is not true.
func lookupCharset(label string) encoding.Encoding {
	switch strings.ToLower(label) {
	case "", "utf-8", "utf8", "us-ascii", "ascii":
		return nil
	}
	if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
		return enc
	}
	return nil
}

// A lineDecoder decodes a stream line by line.
type lineDecoder struct {
	r *bufio.Reader

	// decode appends what line stands for.
	// It returns false if the encoded text ended before line.
	decode func(dst, line []byte) ([]byte, bool)

	spill []byte // decoded, but too long for the last Read
	err   error
}

func (d *lineDecoder) Read(p []byte) (int, error) {
	n := copy(p, d.spill)
	d.spill = d.spill[n:]
	for n < len(p) && d.err == nil {
		line := d.nextLine()
		if len(line) == 0 {
			_, d.err = d.r.Peek(1)
			break
		}
		out, ok := d.decode(p[n:n:len(p)], line) // in place, if it fits
		if !ok {
			d.err = io.EOF
			break
		}
		skip(d.r, len(line))
		copied := copy(p[n:], out)
		n, d.spill = n+copied, out[copied:]
	}
	if n > 0 {
		return n, nil
	}
	return 0, d.err
}

// nextLine cuts a line that is longer than the buffer outside any escape.
func (d *lineDecoder) nextLine() []byte {
	line := peekLine(d.r, 0)
	if len(line) == d.r.Size() && !isWhole(line) {
		if i := bytes.IndexAny(line[len(line)-3:], "= \r"); i >= 0 {
			return line[:len(line)-3+i]
		}
	}
	return line
}

// DecodeQuoted appends a line of quoted-printable. A stray "=" stands for itself.
// mime/quotedprintable gives up at a line over 4 KiB, or a control byte as in ISO-2022-JP.
func DecodeQuoted(dst, line []byte) []byte {
	for {
		text, rest, found := bytes.Cut(line, []byte("="))
		dst = append(dst, text...)
		if !found || len(bytes.TrimLeft(rest, " \t\r\n")) == 0 {
			return dst
		}
		var octet [1]byte
		if n, _ := hex.Decode(octet[:], rest[:min(2, len(rest))]); n == 1 {
			dst, line = append(dst, octet[0]), rest[2:]
		} else {
			dst, line = append(dst, '='), rest
		}
	}
}

// base64Lines decodes base64 of any line length, padded never, once or on every line.
// base64.NewDecoder gives up at a trailing space, inner padding or a list's footer.
type base64Lines struct {
	bits            uint32
	count           int  // of bits not yet written
	started, paused bool // there have been digits, and then padding or a blank line
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

func (b *base64Lines) decode(dst, line []byte) ([]byte, bool) {
	line = bytes.TrimSpace(line)
	mayBeFooter := b.paused
	b.paused = b.started && len(line) == 0 || bytes.HasSuffix(line, []byte("="))
	b.started = b.started || len(line) > 0
	if b.count == 0 {
		if out, err := base64.StdEncoding.AppendDecode(dst, line); err == nil {
			return out, true
		}
	}
	if bytes.ContainsAny(line, ":.") || mayBeFooter && bytes.Contains(line, []byte(" ")) ||
		len(line) > 0 && !bytes.ContainsAny(line, base64Digits+"=") {
		return dst, false
	}
	for _, c := range line {
		if digit := strings.IndexByte(base64Digits, c); digit >= 0 {
			b.bits, b.count = b.bits<<6|uint32(digit), b.count+6
		} else if c == '=' {
			b.count = 0
		}
		if b.count >= 8 {
			b.count -= 8
			dst = append(dst, byte(b.bits>>b.count))
		}
	}
	return dst, true
}

// flowedLines joins the lines of format=flowed text with delsp=yes (RFC 3676),
// where a space before a line end says that neither belongs to the text.
type flowedLines struct {
	joining bool
	quotes  int // the depth of the line being joined to
	midLine bool
}

func (f *flowedLines) decode(dst, line []byte) ([]byte, bool) {
	if !f.midLine {
		text := bytes.TrimLeft(line, ">")
		quotes := len(line) - len(text)
		if f.joining && quotes == f.quotes {
			line = bytes.TrimPrefix(text, []byte(" "))
		} else if f.joining {
			dst = append(dst, '\n')
		}
		f.quotes = quotes
	}
	text, soft := bytes.CutSuffix(bytes.TrimRight(line, "\r\n"), []byte(" "))
	f.midLine = !isWhole(line)
	if f.joining = soft && !f.midLine && string(text) != "--"; f.joining {
		line = text
	}
	return append(dst, line...), true
}
