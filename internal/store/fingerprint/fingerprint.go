// Package fingerprint recognises content again, whole, as the start of longer content, or by some of its lines.
//
// It uses CRCs because a CRC can be taken up again from its value alone, so a
// log that grows is never read twice.
package fingerprint

import (
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sync"
)

// These are part of the format of a results folder. Each is a power of two.
const (
	headSize                = 1 << 20  // has a second CRC of its own
	wholeSize               = 16 << 20 // after which only samples are summed, so that a huge file costs next to nothing
	sampleEvery, sampleSize = 1 << 20, 4 << 10
)

// A Sum stands for some content. The zero value is that of no content.
type Sum struct {
	Length int64
	// CRC has the IEEE CRC of the head in its upper half, and the Castagnoli CRC of all that is summed in its lower.
	CRC uint64
	// Anchor stands for the longest start of the content whose length is a power of two.
	// Content that begins with this one passes through the same anchor, which makes it a key to look up.
	Anchor uint64
}

// HasHeadOf reports whether both contents are long, and start with the same mebibyte.
func (s Sum) HasHeadOf(other Sum) bool {
	return min(s.Length, other.Length) >= headSize && s.CRC>>32 == other.CRC>>32
}

// SharesHead reports whether r starts with the head of the content.
func (s Sum) SharesHead(r io.Reader) bool {
	head := crc32.NewIEEE()
	_, err := io.CopyN(head, r, min(s.Length, headSize))
	return err == nil && head.Sum32() == uint32(s.CRC>>32)
}

// A Print is the Sum of the content written to it, and what it saw of the shorter sums on the way.
type Print struct {
	Sum
	anchors []uint64
	stops   []int64 // ascending; the first len(marks) have been passed
	marks   []uint64
	wanted  []int64
	sampler sampler
}

// New returns an empty Print that will know whether the content starts with sums of these lengths.
func New(lengths ...int64) *Print {
	stops := slices.DeleteFunc(slices.Clone(lengths), func(n int64) bool { return n <= 0 })
	slices.Sort(stops)
	return &Print{stops: slices.Compact(stops), anchors: make([]uint64, 0, 16)}
}

// Resume returns a Print to which the content with this sum and sample has been written.
func Resume(s Sum, sample Sample) *Print {
	return &Print{
		Sum: s, anchors: []uint64{s.Anchor}, stops: []int64{s.Length}, marks: []uint64{s.CRC},
		sampler: sampler{hashes: []byte(sample), seen: s.Length, next: nextPick(s.Length)},
	}
}

// Sample returns a sample of the lines that have been written.
func (p *Print) Sample() Sample { return p.sampler.sample() }

// Write never fails.
func (p *Print) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n, covered := p.next(int64(len(rest)))
		if covered {
			p.sum(rest[:n])
		}
		p.advance(n)
		rest = rest[n:]
	}
	return len(data), nil
}

// Finish takes in the rest of the first size bytes of r, reading only those that the sum covers.
func (p *Print) Finish(r io.ReaderAt, size int64) error {
	block := blocks.Get().(*[64 << 10]byte)
	defer blocks.Put(block)
	for p.Length < size {
		n, covered := p.next(size - p.Length)
		if covered {
			n = min(n, int64(len(block)))
			if read, err := r.ReadAt(block[:n], p.Length); int64(read) < n {
				return err
			}
			p.sum(block[:n])
		}
		p.advance(n)
	}
	return nil
}

var blocks = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// next returns how many of the next limit bytes can be taken in at once, and whether the sum covers them.
func (p *Print) next(limit int64) (n int64, covered bool) {
	n = min(limit, 1<<bits.Len64(uint64(p.Length))-p.Length)
	if len(p.marks) < len(p.stops) {
		n = min(n, p.stops[len(p.marks)]-p.Length)
	}
	switch at := p.Length % sampleEvery; {
	case p.Length < wholeSize:
		return n, true
	case at < sampleSize:
		return min(n, sampleSize-at), true
	default:
		return min(n, sampleEvery-at), false
	}
}

func (p *Print) sum(part []byte) {
	p.sampler.write(part, p.Length)
	head := uint32(p.CRC >> 32)
	if p.Length < headSize {
		head = crc32.Update(head, crc32.IEEETable, part)
	}
	p.CRC = uint64(head)<<32 | uint64(crc32.Update(uint32(p.CRC), crc32.MakeTable(crc32.Castagnoli), part))
}

func (p *Print) advance(n int64) {
	p.Length += n
	if len(p.marks) < len(p.stops) && p.stops[len(p.marks)] == p.Length {
		p.marks = append(p.marks, p.CRC)
	}
	if bits.OnesCount64(uint64(p.Length)) == 1 {
		p.Anchor = p.CRC + uint64(p.Length)
		p.anchors = append(p.anchors, p.Anchor)
	}
}

// Anchors returns the anchor of everything that the content may start with, shortest first.
func (p *Print) Anchors() []uint64 { return p.anchors }

// StartsWith reports whether the content starts with that of s, or is the same.
// It is false for no content, and where it cannot tell without [Print.Again].
func (p *Print) StartsWith(s Sum) bool {
	if s.Length == 0 || s.Length >= p.Length || !slices.Contains(p.anchors, s.Anchor) {
		return s.Length > 0 && s == p.Sum
	}
	if i, found := slices.BinarySearch(p.stops, s.Length); found {
		return p.marks[i] == s.CRC
	}
	p.wanted = append(p.wanted, s.Length)
	return false
}

// NeedsReread reports whether StartsWith was asked something that it could not tell.
func (p *Print) NeedsReread() bool { return len(p.wanted) > 0 }

// Again returns an empty Print that, given the content again, can tell that too.
func (p *Print) Again() *Print { return New(slices.Concat(p.stops, p.wanted)...) }
