// Package limit bounds the time and memory that unpacking one file may take.
package limit

import (
	"errors"
	"fmt"
	"io"
)

// Err is the cause of every refusal for passing a stated limit.
var Err = errors.New("limit passed")

const (
	maxHeld    = 256 << 20 // bytes in memory at one time
	freeGrowth = 1 << 30   // bytes that any file may unpack to
	maxGrowth  = 200       // times its size that a file may unpack to beyond that
)

// ErrGrowth and ErrMemory are the two ways to overdraw a Budget.
var (
	ErrGrowth = fmt.Errorf("%w: the file unpacks to more than %d GiB and %d times its size", Err, freeGrowth>>30, maxGrowth)
	ErrMemory = fmt.Errorf("%w: reading it would hold more than %d MiB in memory", Err, maxHeld>>20)
)

// A Budget is shared by everything inside one file.
type Budget struct {
	// File tells the file's size. It is asked only once much has been unpacked.
	File interface{ Size() int64 }

	grown, held int64
}

// Grow charges n bytes of unpacking, or work that takes as long.
func (b *Budget) Grow(n int64) error {
	b.grown += n
	if b.grown > freeGrowth && b.grown/maxGrowth > b.File.Size() {
		return ErrGrowth
	}
	return nil
}

// Hold charges n bytes of memory, until they are released.
func (b *Budget) Hold(n int) error {
	if b.held += int64(n); b.held > maxHeld {
		return ErrMemory
	}
	return nil
}

// Release gives back n bytes.
func (b *Budget) Release(n int) { b.held -= int64(n) }

// Held is how much memory is charged now.
func (b *Budget) Held() int64 { return b.held }

// ReleaseTo gives back all that was charged since Held returned held.
func (b *Budget) ReleaseTo(held int64) { b.held = held }

// Pieces is a stream held in memory, without the copying that growing one slice takes.
type Pieces [][]byte

const pieceSize = 1 << 20

// ReadAll holds the rest of r.
func (b *Budget) ReadAll(r io.Reader) (Pieces, error) {
	var pieces Pieces
	for {
		piece, err := io.ReadAll(io.LimitReader(r, pieceSize))
		if err == nil {
			err = b.Hold(len(piece))
		}
		if err != nil {
			return nil, err
		}
		if pieces = append(pieces, piece); len(piece) < pieceSize {
			return pieces, nil
		}
	}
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
