package catalog

import (
	"cmp"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// An index finds the ledger's files by what an arrival may share with them.
type index struct {
	slotKey   func(string) string
	bySlot    map[string]*ledger.File
	byInode   multimap
	byContent multimap // by contentKey, of the whole and of the anchor; only the files that are there or Recent

	recent   map[int64]*ledger.File
	emptied  map[string]*ledger.File // the last Recent file that was emptied under each name
	copyOf   map[int64]*ledger.File  // by its Origin
	formerOf map[int64]*ledger.File  // by its Origin
	adopted  []*ledger.File          // the newest of those that were Adopted at the start, as any log that was still growing is
}

func newIndex(slotKey func(string) string, files map[int64]*ledger.File) index {
	x := index{
		slotKey: slotKey, bySlot: make(map[string]*ledger.File, len(files)),
		recent: map[int64]*ledger.File{}, emptied: map[string]*ledger.File{},
		copyOf: map[int64]*ledger.File{}, formerOf: map[int64]*ledger.File{},
	}
	for _, f := range files {
		x.setListed(f, true)
		if f.Is(ledger.Adopted) {
			x.adopted = append(x.adopted, f)
		}
	}
	slices.SortFunc(x.adopted, func(f, g *ledger.File) int { return cmp.Compare(g.Counted, f.Counted) })
	x.adopted = slices.Clone(x.adopted[:min(len(x.adopted), maxAlike)])
	return x
}

func (x *index) at(slot string) *ledger.File { return x.bySlot[x.slotKey(slot)] }

func identityKey(id filestate.Identity) uint64 { return id.Inode ^ uint64(id.Birth)<<20 }

// withIdentity yields the files that have id.
func (x *index) withIdentity(id filestate.Identity) iter.Seq[*ledger.File] {
	return func(yield func(*ledger.File) bool) {
		for f := range x.byInode.get(identityKey(id)) {
			if f.Identity == id && !yield(f) {
				return
			}
		}
	}
}

// contentKey keeps plain files apart from packed ones, and those that are
// there from those that have left, so that many of one kind cannot hide another.
func contentKey(sum uint64, packed, present bool) uint64 {
	sum <<= 2
	if packed {
		sum |= 1
	}
	if present {
		sum |= 2
	}
	return sum
}

// viewSum stands for some counts. An adopted file has that of its result as its Content.CRC.
func viewSum(view []byte) uint64 { return xxhash.Sum64(view) }

func adoptedKey(sum uint64) uint64 { return contentKey(sum, false, false) }

// alike returns files whose content a may equal, continue or be the start of. One can be among them twice.
func (x *index) alike(a *arrival, files map[int64]*ledger.File) (found []*ledger.File) {
	for _, sum := range append([]uint64{a.Content.CRC}, a.print.Anchors()...) {
		for kind := range 4 {
			for f := range x.byContent.get(contentKey(sum, kind&1 != 0, kind&2 != 0)) {
				if f.Content.Length != a.Content.Length || f.Content == a.Content {
					found = append(found, f)
				}
			}
		}
	}
	if len(x.adopted) > 0 && len(a.view) > 0 {
		a.viewSum = viewSum(a.view)
		found = slices.AppendSeq(found, x.byContent.get(adoptedKey(a.viewSum)))
		for _, f := range x.adopted {
			if f = files[f.ID]; f != nil && f.Is(ledger.Adopted) && f.HasSteps() {
				found = append(found, f)
			}
		}
	}
	return found
}

// setListed adds f under each of its keys, or removes it.
func (x *index) setListed(f *ledger.File, add bool) {
	if f.Is(ledger.Former) {
		set(x.formerOf, f.Origin, f, add)
	} else {
		set(x.bySlot, x.slotKey(f.Slot), f, add)
	}
	if f.Origin != 0 && !f.Is(ledger.Former) {
		set(x.copyOf, f.Origin, f, add)
	}
	if f.Is(ledger.Recent) {
		set(x.recent, f.ID, f, add)
	}
	if f.Is(ledger.Recent) && f.Is(ledger.Emptied) && !f.Is(ledger.Former|ledger.Opaque) {
		set(x.emptied, f.Name, f, add)
	}
	if f.Identity != (filestate.Identity{}) {
		x.byInode.set(identityKey(f.Identity), f, add)
	}
	if f.Is(ledger.Adopted) && f.HasSteps() && isHereOrRecent(f) {
		x.byContent.set(adoptedKey(f.Content.CRC), f, add)
	}
	if f.Content.Length > 0 && isHereOrRecent(f) {
		anchor := contentKey(f.Content.Anchor, f.Is(ledger.Packed), f.Present())
		x.byContent.set(anchor, f, add)
		if x.byContent.one[anchor] != f { // other files start alike, and may hide it
			x.byContent.set(contentKey(f.Content.CRC, f.Is(ledger.Packed), f.Present()), f, add)
		}
	}
}

func set[K comparable](m map[K]*ledger.File, key K, f *ledger.File, add bool) {
	if add {
		m[key] = f
	} else if m[key] == f {
		delete(m, key)
	}
}

// A multimap is a map to sets of files that is small where a key has only one.
type multimap struct {
	one  map[uint64]*ledger.File
	more map[uint64]map[*ledger.File]struct{}
}

func (m *multimap) set(key uint64, f *ledger.File, add bool) {
	if m.one == nil {
		m.one, m.more = map[uint64]*ledger.File{}, map[uint64]map[*ledger.File]struct{}{}
	}
	switch first := m.one[key]; {
	case first == f || first == nil && add:
		set(m.one, key, f, add)
	case !add:
		delete(m.more[key], f)
		if len(m.more[key]) == 0 {
			delete(m.more, key)
		}
	case m.more[key] == nil:
		m.more[key] = map[*ledger.File]struct{}{f: {}}
	default:
		m.more[key][f] = struct{}{}
	}
}

// maxAlike bounds the files looked at for one key, so that a flood of identical files takes no more than linear time.
const maxAlike = 32

func (m *multimap) get(key uint64) iter.Seq[*ledger.File] {
	return func(yield func(*ledger.File) bool) {
		if f := m.one[key]; f != nil && !yield(f) {
			return
		}
		n := 0
		for f := range m.more[key] {
			if n++; n > maxAlike || !yield(f) {
				return
			}
		}
	}
}
