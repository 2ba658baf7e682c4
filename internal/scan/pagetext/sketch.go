package pagetext

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

// A Sketch stands for a text in little room, to tell later which of its blocks are
// left. For each of the first blocks it has two bytes of a hash and one of the length.
type Sketch []byte

const (
	sketchEntry = 3
	maxSketched = 10_000 // blocks
)

func blockHash(block []byte) uint16 { return uint16(xxhash.Sum64(block)) }

// blocks yields the blocks of the text without its title. Text that has none is cut into lines.
func (r *reading) blocks() iter.Seq[[]byte] {
	separator := byte(htmlscan.Break)
	if !r.isHTML && bytes.IndexByte(r.text, separator) < 0 {
		separator = '\n'
	}
	return func(yield func([]byte) bool) {
		for rest, isTitle := r.text, r.isHTML && r.hasTitle; ; isTitle = false {
			for len(rest) > 0 && rest[0] <= ' ' { // which passes the many blocks that are only indentation
				rest = rest[1:]
			}
			end := bytes.IndexByte(rest, separator)
			if end < 0 {
				end = len(rest)
			}
			if end == 0 {
				return
			}
			if block := bytes.TrimSpace(rest[:end]); len(block) > 0 && !isTitle && !yield(block) {
				return
			}
			rest = rest[end:]
		}
	}
}

func (r *reading) appearance() Appearance {
	end := len(r.text) // the sketch grows behind the text, whose buffer is reused
	for block := range r.blocks() {
		hash := blockHash(block)
		if r.text = append(r.text, byte(hash>>8), byte(hash), byte(min(len(block), 255))); len(r.text)-end == maxSketched*sketchEntry {
			break
		}
	}
	sketch := append(Sketch(nil), r.text[end:]...)
	r.text = r.text[:end]
	return Appearance{sketch, r.showsPassword}
}

// blocksNotIn returns the text of the blocks that an earlier text lacked, with an ellipsis for each gap.
func (r *reading) blocksNotIn(earlier Sketch) (text []byte) {
	known, isGap := earlier.hashes(), false
	for block := range r.blocks() {
		if known.has(blockHash(block)) {
			isGap = len(text) > 0
			continue
		}
		if isGap {
			text = append(append(text, "…"...), htmlscan.Break)
		}
		text, isGap = append(append(text, block...), htmlscan.Break), false
	}
	return text
}

// Blocks returns how many blocks the text has.
func (s Sketch) Blocks() int { return len(s) / sketchEntry }

// Size returns the bytes of the text, with at most 255 for one block.
func (s Sketch) Size() int { return s.SizeWithout(nil) }

// SizeWithout returns the Size of the blocks that other lacks.
func (s Sketch) SizeWithout(other Sketch) (size int) {
	known := other.hashes()
	for ; len(s) >= sketchEntry; s = s[sketchEntry:] {
		if !known.has(binary.BigEndian.Uint16(s)) {
			size += int(s[2])
		}
	}
	return size
}

// A hashSet has a bit for each hash.
type hashSet [1 << 16 / 8]byte

func (set *hashSet) has(hash uint16) bool { return set[hash/8]&(1<<(hash%8)) != 0 }

func (s Sketch) hashes() *hashSet {
	set := new(hashSet)
	for ; len(s) >= sketchEntry; s = s[sketchEntry:] {
		hash := binary.BigEndian.Uint16(s)
		set[hash/8] |= 1 << (hash % 8)
	}
	return set
}

// An Appearance is what a reader sees of a page at a glance.
type Appearance struct {
	Text     Sketch
	Password bool // it shows a field for one
}

// Glance returns the appearance of a page. One that cannot be read has no text.
func Glance(p Page) Appearance {
	r, _ := read(p, false)
	defer r.release()
	return r.appearance()
}
