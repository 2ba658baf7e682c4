package fingerprint

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
)

// These are part of the format of a results folder.
const (
	hashSize  = 4
	maxSample = 24      // lines
	lineStart = 1 << 10 // how much of a line is hashed
)

// A Sample holds the hashes of a few lines, spread over some content. Short content has all its lines in it.
type Sample string

// Lines returns how many lines are in the sample.
func (s Sample) Lines() int { return len(s) / hashSize }

// ShareIn returns the share of the sample's distinct lines that r has too, from 0 to 1.
func (s Sample) ShareIn(r io.Reader) (float64, error) {
	missing := map[uint32]bool{}
	for rest := []byte(s); len(rest) >= hashSize; rest = rest[hashSize:] {
		missing[binary.LittleEndian.Uint32(rest)] = true
	}
	all, in := len(missing), bufio.NewReaderSize(r, 64<<10)
	for len(missing) > 0 {
		line, err := in.ReadSlice('\n')
		delete(missing, hashLine(line))
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = in.ReadSlice('\n')
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return float64(all-len(missing)) / float64(max(all, 1)), nil
}

// hashLine leaves out indentation and the line end, which editors change. It is 0 for a blank line.
func hashLine(line []byte) uint32 {
	return crc32.ChecksumIEEE(bytes.TrimSpace(line[:min(len(line), lineStart)]))
}

// A sampler picks the first line that starts after each of a series of offsets, and looks at no other.
type sampler struct {
	hashes  []byte
	seen    int64  // where the last part ended
	next    int64  // the next line to pick starts here or later
	midLine bool   // seen is not the start of a line
	picked  []byte // the start of the picked line, if its end is still to come
}

// nextPick spaces the picks so that there are eight each time the length doubles.
func nextPick(offset int64) int64 {
	stride := max(int64(1)<<bits.Len64(uint64(offset))/16, 1)
	return (offset + stride - 1) / stride * stride
}

// write takes in a part of the content that starts at offset.
func (s *sampler) write(part []byte, offset int64) {
	if offset != s.seen {
		s.midLine, s.picked = true, s.picked[:0]
	}
	s.seen = offset + int64(len(part))
	for len(part) > 0 {
		if skip := s.next - (s.seen - int64(len(part))); skip > 0 {
			skip = min(skip, int64(len(part)))
			s.midLine, part = part[skip-1] != '\n', part[skip:]
			continue
		}
		line, rest, ended := bytes.Cut(part, []byte("\n"))
		if !s.midLine || len(s.picked) > 0 {
			s.picked = append(s.picked, line[:min(len(line), lineStart-len(s.picked))]...)
		}
		s.midLine, part = !ended, rest
		if ended {
			s.endLine(s.seen - int64(len(part)))
		}
	}
}

func (s *sampler) endLine(end int64) {
	hash, start := hashLine(s.picked), end-int64(len(s.picked))
	if s.picked = s.picked[:0]; hash == 0 {
		return
	}
	if len(s.hashes) == maxSample*hashSize { // keep every other one
		for i := range maxSample / 2 {
			copy(s.hashes[i*hashSize:(i+1)*hashSize], s.hashes[(2*i+1)*hashSize:])
		}
		s.hashes = s.hashes[:len(s.hashes)/2]
	}
	s.hashes, s.next = binary.LittleEndian.AppendUint32(s.hashes, hash), nextPick(start)
}
