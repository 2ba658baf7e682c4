package unpack

import (
	"bufio"
	"bytes"
	"io"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

const (
	arMagic     = "!<arch>\n"
	oldDebMagic = "0.939000\n"
)

// deb reads the members of a Debian package, which is an ar archive.
func (w *walker) deb(in *input) error {
	const nameEnd, sizeStart, sizeEnd, headerSize = 16, 48, 58, 60
	_, _ = in.Discard(len(arMagic))
	for members := 0; ; members++ {
		var header [headerSize]byte
		if _, err := io.ReadFull(in, header[:]); ended(err) && members >= 3 { // its version, its control files and its data
			return nil
		} else if err != nil {
			return damaged("deb", unexpected(err))
		}
		size, err := strconv.ParseInt(string(bytes.TrimSpace(header[sizeStart:sizeEnd])), 10, 64)
		if err != nil || size < 0 || string(header[sizeEnd:]) != "`\n" {
			return fault.Damaged("deb: a member's header is broken")
		}
		name := string(bytes.TrimRight(header[:nameEnd], "/ "))
		if whole, err := w.readWhole(w.labelled("deb", exactly(in, size)), in.member(name), true); !whole {
			return err
		}
		_, _ = in.Discard(int(size % 2))
	}
}

// isOldDeb knows the format from before ar: its version, a length, and two tar.gz files.
func isOldDeb(r *bufio.Reader) bool {
	rest := bytes.TrimLeft(peek(r, 32)[len(oldDebMagic):], "0123456789")
	return bytes.HasPrefix(rest, []byte("\n\x1f\x8b"))
}

func (w *walker) oldDeb(in *input) error {
	_, _ = in.Discard(len(oldDebMagic))
	_, _ = in.ReadSlice('\n') // peeked, so it cannot fail
	return w.read(in, in.member(""))
}
