package catalog

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// An index finds records by slot, by identity and by content.
// A record with a former version is found by that one's identity and content too.
type index struct {
	foldCase   bool
	bySlot     map[string]*record
	byInode    multimap
	byContent  multimap // by contentKey, of the whole and of the anchor
	compressed int      // how many versions are of compressed files
	withFormer map[*record]struct{}
}

func newIndex(foldCase bool) index {
	return index{foldCase: foldCase, bySlot: map[string]*record{}, withFormer: map[*record]struct{}{}}
}

func (x *index) key(slot string) string {
	if x.foldCase {
		return strings.ToLower(slot)
	}
	return slot
}

func (x *index) len() int { return len(x.bySlot) }

func (x *index) all() iter.Seq[*record] { return maps.Values(x.bySlot) }

func (x *index) at(slot string) *record { return x.bySlot[x.key(slot)] }

func identityKey(id filestate.Identity) uint64 { return id.Inode ^ uint64(id.Birth)<<20 }

// withIdentity yields the records that have id, or whose former version does, and perhaps a few others.
func (x *index) withIdentity(id filestate.Identity) iter.Seq[*record] {
	return x.byInode.get(identityKey(id))
}

// contentKey keeps plain files apart from compressed ones, and those that are
// there from those that have left, so that many of one kind cannot hide another.
func contentKey(sum uint64, compressed, left bool) uint64 {
	if sum <<= 2; compressed {
		sum |= 1
	}
	if left {
		sum |= 2
	}
	return sum
}

// appendWithSum appends the records that have the CRC or the anchor, and that
// could be the same file as one in the given compression.
func (x *index) appendWithSum(found []*record, sum uint64, c compression) []*record {
	for _, left := range []bool{true, false} {
		if x.compressed > 0 {
			found = slices.AppendSeq(found, x.byContent.get(contentKey(sum, true, left)))
		}
		if c != 0 {
			found = slices.AppendSeq(found, x.byContent.get(contentKey(sum, false, left)))
		}
	}
	return found
}

// appendPlain appends the records of plain files that have the CRC.
func (x *index) appendPlain(found []*record, crc uint64) []*record {
	found = slices.AppendSeq(found, x.byContent.get(contentKey(crc, false, true)))
	return slices.AppendSeq(found, x.byContent.get(contentKey(crc, false, false)))
}

func (x *index) put(r *record) {
	x.remove(r.slot)
	x.bySlot[x.key(r.slot)] = r
	x.eachKey(r, +1, (*multimap).add)
	if r.extras().former != nil {
		x.withFormer[r] = struct{}{}
	}
}

func (x *index) remove(slot string) {
	if r := x.at(slot); r != nil {
		delete(x.bySlot, x.key(slot))
		delete(x.withFormer, r)
		x.eachKey(r, -1, (*multimap).remove)
	}
}

func (x *index) eachKey(r *record, sign int, do func(*multimap, uint64, *record)) {
	for _, version := range []*record{r, r.extras().former} {
		if version != nil && version.identity != (filestate.Identity{}) {
			do(&x.byInode, identityKey(version.identity), r)
		}
		if version == nil || version.content.Length == 0 {
			continue
		}
		compressed, left := version.compression != 0, version != r || r.gone()
		do(&x.byContent, contentKey(version.content.CRC, compressed, left), r)
		do(&x.byContent, contentKey(version.content.Anchor, compressed, left), r)
		if compressed {
			x.compressed += sign
		}
	}
}

// forgetFormers drops the versions that were replaced before a time.
func (x *index) forgetFormers(before int64) {
	for r := range x.withFormer {
		if r.replacedAt < before {
			x.put(r.with(func(_ *record, x *rare) { x.former, x.replacedAt = nil, 0 }))
		}
	}
}

// A multimap is a map to sets of records that is small where a key has only one.
type multimap struct {
	one  map[uint64]*record
	more map[uint64]map[*record]struct{}
}

func (m *multimap) add(key uint64, r *record) {
	if m.one == nil {
		m.one, m.more = map[uint64]*record{}, map[uint64]map[*record]struct{}{}
	}
	switch first := m.one[key]; {
	case first == nil || first == r:
		m.one[key] = r
	case m.more[key] == nil:
		m.more[key] = map[*record]struct{}{r: {}}
	default:
		m.more[key][r] = struct{}{}
	}
}

func (m *multimap) remove(key uint64, r *record) {
	if m.one[key] == r {
		delete(m.one, key)
	}
	if delete(m.more[key], r); len(m.more[key]) == 0 {
		delete(m.more, key)
	}
}

// maxAlike bounds the records looked at for one key, so that a flood of identical
// files takes no more than linear time. Their names tell such files apart.
const maxAlike = 32

func (m *multimap) get(key uint64) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		if r := m.one[key]; r != nil && !yield(r) {
			return
		}
		n := 0
		for r := range m.more[key] {
			if n++; n > maxAlike || !yield(r) {
				return
			}
		}
	}
}
