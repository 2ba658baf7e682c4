package hostscan

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
)

// A table counts names. It holds no pointers for the garbage collector to
// follow, and a lookup touches two places in memory: a slot, and a record.
type table struct {
	slots  []uint64 // the top bits of a name's hash above its record; 0 if free
	chunks [][]byte // records, one after another
	names  int
}

// A record is the address of a name's count, which its length and its bytes follow. It is never 0.
type record uint64

const (
	chunkBits  = 20
	recordBits = 36 // room for MaxHosts of the longest names
	recordMask = 1<<recordBits - 1
	countSize  = 8
	firstSlots = 16
)

var hashSeed = maphash.MakeSeed() // random, so no input can be made to collide

func (t *table) bytesAt(r record) []byte { return t.chunks[r>>chunkBits-1][r&(1<<chunkBits-1):] }

func nameIn(record []byte) []byte { return record[countSize+1:][:record[countSize]] }

// find returns the record of a name of at most 255 bytes, which it adds if it is new.
func (t *table) find(name []byte) record {
	if t.isFull() {
		t.grow()
	}
	tag := tagOf(name)
	i, r := t.probe(name, tag)
	if r == 0 {
		r = t.store(name)
		t.slots[i] = tag | uint64(r)
	}
	return r
}

// tagOf returns the bits of a name's hash that its slot keeps.
func tagOf(name []byte) uint64 { return maphash.Bytes(hashSeed, name) &^ recordMask }

// probe returns the record of a name, or 0 with the slot that it would have.
func (t *table) probe(name []byte, tag uint64) (i int, r record) {
	for i = t.home(tag); t.slots[i] != 0; i = (i + 1) & (len(t.slots) - 1) {
		if r = record(t.slots[i] ^ tag); r <= recordMask && string(nameIn(t.bytesAt(r))) == string(name) {
			return i, r
		}
	}
	return i, 0
}

// isFull keeps a small table sparse, where each collision would cost a mispredicted branch, and a large one compact.
func (t *table) isFull() bool {
	const small = 1 << 15
	return t.names >= len(t.slots)/2 || t.names > firstSlots && len(t.slots) < small && t.names >= len(t.slots)/8
}

// home is where the search for a hash or a slot starts. It rises with the
// top bits, which a slot keeps, so growing is one pass in order with no hashing.
func (t *table) home(hash uint64) int {
	return int(hash >> recordBits * uint64(len(t.slots)) >> (64 - recordBits))
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]uint64, max(firstSlots, 2*len(old)))
	for _, slot := range old {
		if slot != 0 {
			i := t.home(slot)
			for t.slots[i] != 0 {
				i = (i + 1) & (len(t.slots) - 1)
			}
			t.slots[i] = slot
		}
	}
}

func (t *table) store(name []byte) record {
	if len(t.chunks) == 0 {
		t.chunks = append(t.chunks, nil) // the first grows as needed
	} else if len(t.chunks[len(t.chunks)-1])+countSize+1+len(name) > 1<<chunkBits {
		t.chunks = append(t.chunks, make([]byte, 0, 1<<chunkBits))
	}
	last := &t.chunks[len(t.chunks)-1]
	r := record(len(t.chunks)<<chunkBits | len(*last))
	*last = append(append(binary.LittleEndian.AppendUint64(*last, 0), byte(len(name))), name...)
	t.names++
	return r
}

func (t *table) get(r record) int    { return int(binary.LittleEndian.Uint64(t.bytesAt(r))) }
func (t *table) set(r record, n int) { binary.LittleEndian.PutUint64(t.bytesAt(r), uint64(n)) }

// add raises a count by n, and returns it.
func (t *table) add(r record, n int) int {
	count := t.bytesAt(r)
	n += int(binary.LittleEndian.Uint64(count))
	binary.LittleEndian.PutUint64(count, uint64(n))
	return n
}

// all yields each name with its count.
func (t *table) all() iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for _, chunk := range t.chunks {
			for len(chunk) > 0 {
				name := nameIn(chunk)
				if !yield(name, int(binary.LittleEndian.Uint64(chunk))) {
					return
				}
				chunk = chunk[countSize+1+len(name):]
			}
		}
	}
}

// reset empties the table. A small one keeps its memory.
func (t *table) reset() {
	if len(t.slots) != firstSlots {
		*t = table{}
		return
	}
	clear(t.slots)
	t.chunks[0], t.names = t.chunks[0][:0], 0
}
