package unpack

import (
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const gzipMagic = "\x1f\x8b\x08"

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// gzip reads the members that follow one another as one file, and whatever
// trails them, such as padding or a line appended to a rotated log, as it is.
func (w *walker) gzip(in *input) error {
	z := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(z)
	between := true
	members := readerFunc(func(p []byte) (n int, err error) {
		for n == 0 && err == nil {
			if between {
				if !startsWith(in.Reader, gzipMagic) {
					return 0, cutMagic(in)
				}
				if err := z.Reset(in.Reader); err != nil {
					return 0, unexpected(err)
				}
				z.Multistream(false)
			}
			n, err = z.Read(p)
			if between = ended(err); between {
				err = nil
			}
		}
		return n, err
	})
	if err := w.decompressed("gzip", members, in); err != nil || !between {
		return err
	}
	return w.rest(in)
}

// cutMagic says how a run of gzip members ends: with io.EOF, unless the file
// fails or breaks off within the first bytes of another.
func cutMagic(in *input) error {
	head, err := in.Peek(len(gzipMagic))
	if err == nil || ended(err) && (len(head) == 0 || head[0] != gzipMagic[0]) {
		return io.EOF
	}
	return unexpected(err)
}

func unexpected(err error) error {
	if ended(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// errAfterBzip2 is what the decoder makes of anything but another stream after the first.
const errAfterBzip2 = bzip2.StructuralError("bad magic value in continuation file")

// bzip2 allows zeros at the end, which bsdtar adds when it writes to a pipe.
func (w *walker) bzip2(in *input) error {
	z := bzip2.NewReader(in.Reader)
	return w.decompressed("bzip2", readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		if errors.Is(err, errAfterBzip2) {
			if skipZeros(in.Reader); len(peek(in.Reader, 1)) == 0 {
				err = io.EOF
			}
		}
		return n, err
	}), in)
}

// decompressed reads r, the content of the compressed file in, like any file.
func (w *walker) decompressed(format string, r io.Reader, in *input) error {
	return w.read(w.growing(labelled(format, r)), place{name: in.name, depth: in.depth, compressed: true})
}

// rest reads what follows the end of a format like any file.
func (w *walker) rest(in *input) error {
	if _, err := in.Peek(1); ended(err) {
		return nil
	}
	return w.read(in, in.member(""))
}
