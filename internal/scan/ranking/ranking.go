// Package ranking puts counted names in order: highest count first, then by name.
package ranking

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

type row struct {
	name  string
	count int
}

// An entry stands for a row while it is sorted by eight bytes of its count or name.
// Comparing these touches no other memory, and moving them needs no care for pointers.
type entry struct {
	key uint64
	row int
}

const keySize = 8

// Sorted yields the names and their counts, highest first, then by name.
func Sorted(counts map[string]int) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		s := sorter{rows: make([]row, 0, len(counts))}
		entries := make([]entry, 0, len(counts))
		for name, count := range counts {
			const descending = 1<<63 - 1 // flips all but the sign
			entries = append(entries, entry{uint64(count) ^ descending, len(s.rows)})
			s.rows = append(s.rows, row{name, count})
		}
		s.sort(entries, 0)
		// Fetching a batch of rows in one tight loop lets their cache misses overlap.
		batch := make([]row, min(len(entries)+1, 64))
		for some := range slices.Chunk(entries, len(batch)) {
			for i, e := range some {
				batch[i] = s.rows[e.row]
			}
			for _, r := range batch[:len(some)] {
				if !yield(r.name, r.count) {
					return
				}
			}
		}
	}
}

type sorter struct {
	rows  []row
	spare []entry
}

// sort orders entries by their keys, and those with equal keys by their names, which agree before offset.
func (s *sorter) sort(entries []entry, offset int) {
	s.sortByKey(entries)
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].key == entries[0].key {
			n++
		}
		if n > 1 {
			s.sortByName(entries[:n], offset)
		}
		entries = entries[n:]
	}
}

func (s *sorter) sortByName(entries []entry, offset int) {
	const few, longestPrefix = 8, 256
	if len(entries) <= few || offset > longestPrefix {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(s.rows[a.row].name, s.rows[b.row].name) })
		return
	}
	for i, e := range entries {
		var key [keySize]byte
		name := s.rows[e.row].name
		copy(key[:], name[min(offset, len(name)):])
		entries[i].key = binary.BigEndian.Uint64(key[:])
	}
	s.sort(entries, offset+keySize)
}

// sortByKey is a radix sort that skips the bytes in which all keys agree.
func (s *sorter) sortByKey(entries []entry) {
	const worthRadix = 256
	if len(entries) < worthRadix {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.key ^ entries[0].key
	}
	if differing != 0 && len(s.spare) < len(entries) {
		s.spare = make([]entry, len(entries))
	}
	from, to := entries, s.spare[:min(len(entries), len(s.spare))]
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, e := range from {
			next[byte(e.key>>shift)]++
		}
		total := 0
		for digit, n := range next {
			next[digit], total = total, total+n
		}
		for _, e := range from {
			digit := byte(e.key >> shift)
			to[next[digit]] = e
			next[digit]++
		}
		from, to = to, from
	}
	copy(entries, from)
}
