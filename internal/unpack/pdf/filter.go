package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// lzw decodes LZWDecode. compress/lzw cannot, as most writers widen the codes one step early.
type lzw struct {
	packed     []byte
	early      int      // 1 if they do
	bits, have int      // read but not yet decoded
	table      [][]byte // the text of each code from firstCode on
	last, run  []byte
}

func newLZW(data []byte, earlyChange bool) io.Reader {
	if earlyChange {
		return &lzw{packed: data, early: 1}
	}
	return &lzw{packed: data}
}

func (z *lzw) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if len(z.run) == 0 {
			err = z.next()
		}
		copied := copy(p[n:], z.run)
		n, z.run = n+copied, z.run[copied:]
	}
	return n, err
}

func (z *lzw) next() error {
	const clearCode, endCode, firstCode, maxWidth = 256, 257, 258, 12
	next := firstCode + len(z.table)
	width := min(bits.Len(uint(next+z.early)), maxWidth)
	for ; z.have < width; z.have += 8 {
		if len(z.packed) == 0 {
			return io.EOF
		}
		z.bits, z.packed = z.bits<<8|int(z.packed[0]), z.packed[1:]
	}
	z.have -= width
	code := z.bits >> z.have
	z.bits &= 1<<z.have - 1
	switch {
	case code == endCode:
		return io.EOF
	case code == clearCode:
		z.table, z.last = z.table[:0], nil
		return nil
	case code < clearCode:
		z.run = []byte{byte(code)}
	case code < next:
		z.run = z.table[code-firstCode]
	case code == next && z.last != nil:
		z.run = append(slices.Clip(z.last), z.last[0])
	default:
		return errors.New("an LZW code is wrong")
	}
	if z.last != nil && next < 1<<maxWidth {
		z.table = append(z.table, append(slices.Clip(z.last), z.run[0]))
	}
	z.last = z.run
	return nil
}

// runLength decodes RunLengthDecode.
type runLength struct{ packed, run []byte }

func (r *runLength) Read(p []byte) (n int, err error) {
	const endMark = 128
	for n < len(p) {
		if len(r.run) == 0 {
			if len(r.packed) < 2 || r.packed[0] == endMark {
				return n, io.EOF
			}
			if count := int(r.packed[0]); count > endMark {
				r.run, r.packed = bytes.Repeat(r.packed[1:2], 257-count), r.packed[2:]
			} else {
				end := min(count+2, len(r.packed))
				r.run, r.packed = r.packed[1:end], r.packed[end:]
			}
		}
		copied := copy(p[n:], r.run)
		n, r.run = n+copied, r.run[copied:]
	}
	return n, nil
}

// unpredict undoes, in place, the predictor of TIFF or PNG that params name.
func (f *file) unpredict(data []byte, params value) ([]byte, error) {
	const tiff, maxNumber = 2, 1 << 14
	number := func(key string, usual int) int {
		return cmp.Or(int(max(0, min(f.get(params, key).num, maxNumber*maxNumber))), usual)
	}
	predictor := number("Predictor", 1)
	if predictor == 1 {
		return data, nil
	}
	sampleBits := min(number("BitsPerComponent", 8), 16)
	pixelBits := sampleBits * min(number("Colors", 1), 32)
	pixel, width := (pixelBits+7)/8, int(min((int64(pixelBits)*int64(number("Columns", 1))+7)/8, int64(len(data))))
	if predictor == tiff && sampleBits != 8 {
		return nil, fault.Unsupported("the PDF's TIFF predictor is not supported for this size of sample")
	}
	out, above := data[:0], make([]byte, width)
	for len(data) > 0 {
		kind := byte(pngLeft)
		if predictor != tiff {
			kind, data = data[0], data[1:]
		}
		size := min(width, len(data))
		out, data = append(out, data[:size]...), data[size:]
		row := out[len(out)-size:]
		if err := cmp.Or(unfilterRow(kind, row, above, pixel), f.budget.Work(int64(size+1))); err != nil {
			return nil, err
		}
		above = row
	}
	return out, nil
}

// What PNG predicts a byte from.
const (
	pngNone = iota
	pngLeft
	pngAbove
	pngAverage
	pngPaeth
)

func unfilterRow(kind byte, row, above []byte, pixel int) error {
	for i := range row {
		var left, corner int
		if i >= pixel {
			left, corner = int(row[i-pixel]), int(above[i-pixel])
		}
		switch up := int(above[i]); kind {
		case pngNone:
			return nil
		case pngLeft:
			row[i] += byte(left)
		case pngAbove:
			row[i] += byte(up)
		case pngAverage:
			row[i] += byte((left + up) / 2)
		case pngPaeth:
			row[i] += byte(nearest(left+up-corner, left, up, corner))
		default:
			return errors.New("a stream's predictor is wrong")
		}
	}
	return nil
}

// nearest returns the first of the candidates that lies nearest to want.
func nearest(want, best int, others ...int) int {
	distance := func(n int) int { return max(n-want, want-n) }
	for _, n := range others {
		if distance(n) < distance(best) {
			best = n
		}
	}
	return best
}
