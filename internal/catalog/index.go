package catalog

import (
	"iter"
	"maps"
	"strings"

	"github.com/urltrack/urltrack/internal/filestate"
)

// An index finds records by slot, by identity and by content.
// A record with a former version is found by that one's identity and content too.
type index struct {
	foldCase   bool
	bySlot     map[string]*record
	byInode    multimap
	byAnchor   [2]multimap // plain and compressed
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

func (x *index) anchors(c compression) *multimap { return &x.byAnchor[min(c, 1)] }

func (x *index) put(r *record) {
	x.remove(r.slot)
	x.bySlot[x.key(r.slot)] = r
	x.eachKey(r, (*multimap).add)
	if r.extras().former != nil {
		x.withFormer[r] = struct{}{}
	}
}

func (x *index) remove(slot string) {
	if r := x.at(slot); r != nil {
		delete(x.bySlot, x.key(slot))
		delete(x.withFormer, r)
		x.eachKey(r, (*multimap).remove)
	}
}

func (x *index) eachKey(r *record, do func(*multimap, uint64, *record)) {
	for _, version := range []*record{r, r.extras().former} {
		if version != nil && version.identity != (filestate.Identity{}) {
			do(&x.byInode, identityKey(version.identity), r)
		}
		if version != nil && version.content.Length > 0 {
			do(x.anchors(version.compression), version.content.Anchor, r)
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

func (m *multimap) isEmpty() bool { return len(m.one)+len(m.more) == 0 }

// maxAlike bounds the records looked at for one key, so that a flood of identical
// files takes no more than linear time. Their names tell such files apart.
const maxAlike = 128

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
