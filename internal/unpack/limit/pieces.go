package limit

import (
	"bytes"
	"cmp"
	"io"
	"slices"
)

// Pieces is a stream held in memory, without the copying that growing one slice takes.
type Pieces [][]byte

const pieceSize = 256 << 10

// ReadAll holds the rest of r. With an error, it returns what came before it.
func (b *Budget) ReadAll(r io.Reader) (Pieces, error) {
	piece, err := io.ReadAll(io.LimitReader(r, pieceSize))
	pieces := Pieces{piece}
	if err == nil {
		err = b.Hold(len(piece))
	}
	for err == nil && len(piece) == pieceSize {
		if err = cmp.Or(b.Check(), b.Hold(pieceSize)); err != nil {
			break
		}
		for piece = make([]byte, 0, pieceSize); err == nil && len(piece) < pieceSize; {
			var n int
			n, err = r.Read(piece[len(piece):pieceSize])
			piece = piece[:len(piece)+n]
		}
		pieces = append(pieces, piece)
	}
	if err == io.EOF { //nolint:errorlint // a failure may wrap it
		err = nil
	}
	return pieces, err
}

// Size is the stream's length.
func (ps Pieces) Size() int64 {
	return int64(len(ps)-1)*pieceSize + int64(len(ps[len(ps)-1]))
}

// ReadAt implements io.ReaderAt.
func (ps Pieces) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= ps.Size() {
			return n, io.EOF
		}
		n += copy(p[n:], ps[at/pieceSize][at%pieceSize:])
	}
	return n, nil
}

// ReadBytes is ReadAll for a reader that needs the stream in one piece.
func (b *Budget) ReadBytes(r io.Reader) ([]byte, error) {
	pieces, err := b.ReadAll(r)
	switch {
	case Passed(err):
		return nil, err
	case len(pieces) == 1:
		return pieces[0], err
	}
	return bytes.Join(pieces, nil), err
}

// ReadExactly holds the next size bytes of r.
func (b *Budget) ReadExactly(r io.Reader, size int) ([]byte, error) {
	if err := b.Hold(size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	for piece := range slices.Chunk(data, pieceSize) {
		if _, err := io.ReadFull(r, piece); cmp.Or(err, b.Check()) != nil {
			return nil, cmp.Or(err, error(ErrCanceled))
		}
	}
	return data, nil
}

// Growing is r with what it yields charged as unpacked.
func (b *Budget) Growing(r io.Reader) io.Reader { return growing{b, r} }

type growing struct {
	budget *Budget
	r      io.Reader
}

func (g growing) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	return n, cmp.Or(g.budget.Grow(int64(n)), err)
}
