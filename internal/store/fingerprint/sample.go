package fingerprint

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
)

// These are part of the format of a results folder.
const (
	hashSize  = 4
	maxSample = 24      // lines
	enough    = 8       // lines, after which a repeat gives way to a line that follows it
	lineStart = 1 << 10 // how much of a line is hashed
)

// A Sample holds the hashes of a few lines, spread over some content. Short content has all its lines in it.
type Sample string

// Lines returns how many lines are in the sample.
func (s Sample) Lines() int { return len(s) / hashSize }

// ShareIn returns the share of the sampled lines that r has too, from 0 to 1.
//
// Files of one kind share their boilerplate, such as stack frames or the keys of JSON. So a line that
// r repeats is no evidence, and unless nearly all the others are kept, those with a URL decide.
func (s Sample) ShareIn(r io.Reader) (float64, error) {
	times := map[uint32]int{}
	for rest := []byte(s); len(rest) >= hashSize; rest = rest[hashSize:] {
		times[binary.LittleEndian.Uint32(rest)] = 0
	}
	in := bufio.NewReaderSize(r, 64<<10)
	for err := error(nil); err != io.EOF; { //nolint:errorlint // readers return it bare
		var line []byte
		line, err = in.ReadSlice('\n')
		hash := hashLine(line)
		if n, sampled := times[hash]; sampled {
			times[hash] = n + 1
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = in.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
	}
	var all, telling, withURL tally
	for hash, n := range times {
		if all.add(n); n <= 1 {
			telling.add(n)
		}
		if n <= 1 && hash&hasURL != 0 {
			withURL.add(n)
		}
	}
	const nearlyAll, fewest = 0.8, 3
	switch {
	case withURL.lines >= fewest && telling.share() < nearlyAll:
		return withURL.share(), nil
	case telling.lines >= fewest:
		return telling.share(), nil
	}
	return all.share(), nil
}

type tally struct{ lines, kept int }

func (t *tally) add(times int)  { t.lines, t.kept = t.lines+1, t.kept+min(times, 1) }
func (t *tally) share() float64 { return float64(t.kept) / float64(max(t.lines, 1)) }

// hasURL is the bit of a line's hash that says it has a scheme, plain or escaped as in JSON.
const hasURL = 1

// hashLine leaves out indentation and the line end, which editors change. It is 0 for a blank line.
func hashLine(line []byte) uint32 {
	line = bytes.TrimSpace(line[:min(len(line), lineStart)])
	hash := crc32.ChecksumIEEE(line) &^ hasURL
	if bytes.Contains(line, []byte("://")) || bytes.Contains(line, []byte(`:\/\/`)) {
		hash |= hasURL
	}
	return hash
}

// A sampler picks the first line that starts after each of a series of offsets, and looks at no other.
type sampler struct {
	hashes  []byte
	seen    int64  // where the last part ended
	next    int64  // the next line to pick starts here or later
	skipped int    // how many lines were repeats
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
	const mostSkipped = 32
	if len(s.hashes) >= enough*hashSize && s.has(hash) {
		if s.skipped++; s.skipped%mostSkipped == 0 {
			s.next = nextPick(end)
		}
		return
	}
	if len(s.hashes) == maxSample*hashSize { // keep every other one
		for i := range maxSample / 2 {
			copy(s.hashes[i*hashSize:(i+1)*hashSize], s.hashes[(2*i+1)*hashSize:])
		}
		s.hashes = s.hashes[:len(s.hashes)/2]
	}
	if s.hashes = binary.LittleEndian.AppendUint32(s.hashes, hash); len(s.hashes) > hashSize { // so that a second line is never missed
		s.next = nextPick(start)
	}
}

// sample returns the lines picked so far. While they are few, a last one that has no end is among them.
func (s *sampler) sample() Sample {
	if hash := hashLine(s.picked); hash != 0 && len(s.hashes) < enough*hashSize {
		return Sample(binary.LittleEndian.AppendUint32(slices.Clip(s.hashes), hash))
	}
	return Sample(s.hashes)
}

func (s *sampler) has(hash uint32) bool {
	for known := range slices.Chunk(s.hashes, hashSize) {
		if binary.LittleEndian.Uint32(known) == hash {
			return true
		}
	}
	return false
}
