package unpack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode/utf32"
)

const bom = "\ufeff"

func (w *walker) utf32(in *input) error {
	return w.decoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(in), in.place)
}

// utf16 reads text that starts with a byte-order mark, or with an ASCII character.
func (w *walker) utf16(in *input) error {
	bigEndian := startsWith(in.Reader, "\xfe\xff") || startsWith(in.Reader, "\x00")
	if startsWith(in.Reader, "\xfe\xff") || startsWith(in.Reader, "\xff\xfe") {
		_, _ = in.Discard(2)
	}
	return w.decoded(&utf16Reader{in: in.Reader, bigEndian: bigEndian}, in.place)
}

func (w *walker) decoded(r io.Reader, at place) error {
	at.decode = nil // the content overrules a declared charset
	return w.read(r, at)
}

// isUTF16 knows text with no byte-order mark, if it starts with ASCII and is mostly that.
func isUTF16(r *bufio.Reader) bool {
	const shortest, sample = 16, 2 << 10
	head := peek(r, sample)
	if len(head) < shortest || (head[0] == 0) == (head[1] == 0) {
		return false
	}
	low, ascii := 0, 0
	if head[0] == 0 {
		low = 1
	}
	for i := 0; i+1 < len(head); i += 2 {
		switch c := head[i+low]; {
		case head[i+1-low] != 0:
		case c < '\t' || '\r' < c && c < ' ' && c != '\x1b':
			return false
		case c < utf8.RuneSelf:
			ascii++
		}
	}
	return 4*ascii >= 3*(len(head)/2)
}

// A utf16Reader turns UTF-16 into UTF-8, and runs of ASCII eight characters at a time.
type utf16Reader struct {
	in        *bufio.Reader
	bigEndian bool
	checked   int  // bytes ahead that are known to be UTF-16
	narrow    bool // what comes next is not, but was appended by a program that writes UTF-8
	spill     []byte
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	const room, lookAhead = 64, 4 << 10
	if len(r.spill) == 0 && len(p) < room {
		buf := make([]byte, room)
		n, err := r.Read(buf)
		if n == 0 {
			return 0, err
		}
		r.spill = buf[:n]
	}
	if len(r.spill) > 0 {
		n := copy(p, r.spill)
		r.spill = r.spill[n:]
		return n, nil
	}
	src, err := r.in.Peek(max(r.in.Buffered(), 2*lookAhead))
	if len(src) == 0 || len(src) == 1 && !r.narrow {
		return 0, err
	}
	end := len(src)
	if err == nil {
		end -= lookAhead
	}
	n, taken := r.decode(p, src, end)
	r.checked = max(0, r.checked-taken)
	_, _ = r.in.Discard(taken)
	return n, nil
}

// decode takes characters that start before end, while dst has room.
func (r *utf16Reader) decode(dst, src []byte, end int) (n, taken int) {
	for taken < end && n+8 <= len(dst) {
		if r.narrow {
			run := r.narrowRun(src[taken:])
			copied := copy(dst[n:], run[:min(len(run), end-taken)])
			r.narrow = copied < len(run) || taken+copied == len(src)
			n, taken = n+copied, taken+copied
			continue
		}
		ascii := narrowASCII(dst[n:], src[taken:end], r.bigEndian)
		if n, taken = n+ascii, taken+2*ascii; taken+1 >= len(src) || taken >= end || n+8 > len(dst) {
			break
		}
		c := r.unit(src[taken:])
		if c > 0xff && taken >= r.checked {
			run := r.narrowRun(src[taken:min(len(src), taken+4<<10)])
			if r.narrow, r.checked = bytes.Contains(run, []byte("://")) && utf8Start(run), taken+len(run)/2; r.narrow {
				continue
			}
		}
		if taken += 2; utf16.IsSurrogate(c) && taken+1 < len(src) {
			if pair := utf16.DecodeRune(c, r.unit(src[taken:])); pair != utf8.RuneError {
				c, taken = pair, taken+2
			}
		}
		n += utf8.EncodeRune(dst[n:], c)
	}
	return n, taken
}

func (r *utf16Reader) unit(src []byte) rune {
	if r.bigEndian {
		return rune(src[0])<<8 | rune(src[1])
	}
	return rune(binary.LittleEndian.Uint16(src))
}

// narrowRun returns the bytes before the next ASCII character in UTF-16.
func (r *utf16Reader) narrowRun(src []byte) []byte {
	switch zero := bytes.IndexByte(src, 0); {
	case zero < 0:
		return src
	case r.bigEndian:
		return src[:zero]
	default:
		return src[:max(0, zero-1)]
	}
}

// narrowASCII copies the ASCII that src starts with, in groups of eight, and returns how many characters that was.
func narrowASCII(dst, src []byte, bigEndian bool) (n int) {
	notASCII, shift := uint64(0xff80ff80ff80ff80), 0
	if bigEndian {
		notASCII, shift = 0x80ff80ff80ff80ff, 8
	}
	for ; len(src) >= 16 && len(dst) >= 8; src, dst, n = src[16:], dst[8:], n+8 {
		a, b := binary.LittleEndian.Uint64(src), binary.LittleEndian.Uint64(src[8:])
		if (a|b)&notASCII != 0 {
			break
		}
		a, b = a>>(shift&8), b>>(shift&8)
		a, b = (a|a>>8)&0x0000ffff0000ffff, (b|b>>8)&0x0000ffff0000ffff
		binary.LittleEndian.PutUint64(dst, uint64(uint32(a|a>>16))|(b|b>>16)<<32)
	}
	return n
}
