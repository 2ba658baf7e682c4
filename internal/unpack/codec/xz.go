package codec

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

const xzMagic = "\xfd7zXZ\x00"

var xzCodec = Codec{Name: "xz", magic: xzMagic, starts: startsXZ, open: openXZ}

func startsXZ(r *bufio.Reader) bool { return startsWith(r, xzMagic) }

func openXZ(r *Reader) (io.Reader, error) {
	window := xzWindow(peek(r.in, 64))
	if err := cmp.Or(r.hold(uint64(window)), r.budget.Work(window/256)); err != nil {
		return nil, err
	}
	in := &xzSource{in: r.in, budget: r.budget}
	z, err := xz.ReaderConfig{DictCap: limit.MaxWindow, SingleStream: true}.NewReader(in)
	return readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		switch _, tooWide := errors.AsType[*lzma.ErrDictSize](err); {
		case err == nil:
		case ended(err) && !in.whole:
			err = io.ErrUnexpectedEOF // the decoder takes a file that is cut between two blocks for whole
		case tooWide:
			err = limit.ErrWindow
		case strings.Contains(err.Error(), "data after stream"): // it has no exported errors
			if err = r.in.UnreadByte(); err == nil {
				err = io.EOF
			}
		case strings.Contains(err.Error(), "unsupported filter") || strings.Contains(err.Error(), "invalid filter id"):
			err = fault.Compression("filtered xz")
		}
		return n, err
	}), err
}

// xzWindow returns the dictionary size that the first block of a stream asks for.
func xzWindow(head []byte) int64 {
	const lzma2Filter = "\x21\x01"
	_, properties, _ := strings.Cut(string(head[min(len(head), xz.HeaderLen+2):]), lzma2Filter)
	if properties == "" {
		return 0
	}
	size, _ := lzma.DecodeDictCap(properties[0]) // the decoder reports a wrong one
	return size
}

// xzSource notes whether the last thing read was a stream's footer.
type xzSource struct {
	in     *bufio.Reader
	budget *limit.Budget
	whole  bool
}

func (s *xzSource) Read(p []byte) (n int, err error) {
	const footerSize, footerMagic = 12, "YZ"
	if len(p) != footerSize {
		if n, err = s.in.Read(p); n > 0 {
			s.whole = false
		}
		if len(p) > 1 && err == nil {
			err = s.budget.Check() // each block, however small, takes time to start
		}
		return n, err
	}
	n, err = io.ReadFull(s.in, p)
	s.whole = n == footerSize && string(p[footerSize-len(footerMagic):]) == footerMagic
	return n, err
}
