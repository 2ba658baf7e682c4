package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/mikelolasagasti/xz"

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
	in := newXZSource(r)
	z, err := xz.NewReader(in, uint32(min(limit.MaxWindow, window+r.budget.Room()+1))) // a later block may ask for more
	z.Multistream(false)
	return readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		switch {
		case errors.Is(err, xz.ErrMemlimit):
			err = limit.ErrWindow
		case errors.Is(err, xz.ErrOptions), errors.Is(err, xz.ErrUnsupportedCheck):
			err = fault.Compression("this kind of xz")
		case errors.Is(err, xz.ErrData) && in.oddlyPadded():
			err = io.EOF
		case errors.Is(err, xz.ErrBuf):
			err = io.ErrUnexpectedEOF
		}
		return n, err
	}), err
}

// xzWindow returns the dictionary size that the first block of a stream asks for.
func xzWindow(head []byte) int64 {
	const filtersAt, lzma2Filter, largest = 14, "\x21\x01", 40
	_, properties, _ := bytes.Cut(head[min(len(head), filtersAt):], []byte(lzma2Filter))
	if len(properties) == 0 || properties[0] > largest { // the decoder reports a wrong one
		return 0
	}
	return int64(2|properties[0]&1) << (properties[0]/2 + 11)
}

// An xzSource keeps the decoder from taking what follows its stream. Each piece that it gives ends
// where the stream or its padding may end, and stays in the file until the decoder asks for the next.
// So the piece in which the decoder finds something else is still there.
type xzSource struct {
	in     *bufio.Reader
	budget *limit.Budget
	footer []byte // the last bytes of the stream, which repeat the flags of its header

	given      int // the length of the last piece
	padding    int // how many zeros have been given since such bytes, or -1 if anything else has
	lastPadded int // the same, before the last piece
}

func newXZSource(r *Reader) *xzSource {
	const flagsSize, footerMagic = 2, "YZ"
	flags := peek(r.in, len(xzMagic)+flagsSize)[len(xzMagic):]
	return &xzSource{in: r.in, budget: r.budget, footer: append(bytes.Clone(flags), footerMagic...), padding: -1}
}

func (s *xzSource) Read(p []byte) (int, error) {
	_, _ = s.in.Discard(s.given) // buffered, so it cannot fail
	s.given, s.lastPadded = 0, s.padding
	if err := s.budget.Check(); err != nil { // each block, however small, takes time to start
		return 0, err
	}
	ahead, err := s.in.Peek(max(s.in.Buffered(), len(s.footer)))
	if len(ahead) == 0 {
		return 0, err
	}
	ahead = ahead[:min(len(ahead), len(p))]
	if zeros := len(ahead) - len(bytes.TrimLeft(ahead, "\x00")); s.padding >= 0 && zeros > 0 {
		ahead, s.padding = ahead[:zeros], s.padding+zeros
	} else if i := bytes.Index(ahead, s.footer); i >= 0 {
		ahead, s.padding = ahead[:i+len(s.footer)], 0
	} else {
		ahead, s.padding = ahead[:max(1, len(ahead)-len(s.footer)+1)], -1 // the rest may start a footer
	}
	s.given = copy(p, ahead)
	return s.given, nil
}

// oddlyPadded reports whether the stream has ended with zeros that do not come in fours, as the decoder wants them.
func (s *xzSource) oddlyPadded() bool { return s.lastPadded > 0 && s.lastPadded%4 != 0 }
