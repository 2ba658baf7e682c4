package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/dirwatch"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// carryOut changes the folder as the verdict says. c is locked.
func (c *Catalog) carryOut(a *arrival, v verdict, how edit, staged string) (*Saved, error) {
	now, ch := time.Now(), new(change)
	r := c.recordOf(a, v, how, now.UnixNano())
	old := v.self.record
	isNews := old == nil || old.name != r.name || old.version != r.version || old.resultCRC != r.resultCRC ||
		r.problem() != "" || old.flags&unchecked == 0

	var tidying change
	history, err := c.carryHistory(&tidying, r, a, v, how, now.UnixNano())
	if err == nil {
		c.placeResult(ch, r, v, staged)
		ch.puts, ch.moves = slices.Concat(tidying.puts, ch.puts), append(ch.moves, tidying.moves...)
		err = c.apply(ch)
	}
	if err != nil {
		c.discardStaged(&tidying)
		return nil, err
	}
	if r.flags&plainText != 0 && r.version.Size > dirwatch.LargeFile && (history != nil || r.flags&hasHistory == 0) {
		c.logs.put(cachedLog{r, a.lines, history})
	}
	if !isNews {
		return new(Saved), nil
	}
	return &Saved{Time: now, Name: a.name, Counts: a.counts, New: c.learnHosts(a.counts)}, nil
}

func (c *Catalog) discardStaged(ch *change) {
	for _, m := range ch.moves {
		if m.to != "" {
			_ = c.dir.Remove(m.from) // the next start removes it otherwise
		}
	}
}

// recordOf returns the record that a gets.
func (c *Catalog) recordOf(a *arrival, v verdict, how edit, now int64) *record {
	return a.with(func(r *record, x *rare) {
		r.counted, r.first, r.last = now, now, now
		old := v.self.record
		if old == nil || v.self.isFormer() {
			r.id = c.newID()
		} else {
			r.id = old.id
			r.flags |= old.flags & hasHistory
			x.former, x.replacedAt = old.extras().former, old.extras().replacedAt
		}
		if old != nil {
			r.first = old.first
			if old.flags&provisional == 0 && old.identity == a.identity {
				r.flags &^= provisional
			}
		}
		if how != rewritten {
			r.last, r.flags = old.last, r.flags|old.flags&derived
			x.origin, x.originContent = old.extras().origin, old.extras().originContent
		}
		if how == sameContent {
			r.counted = old.counted
		}
		if source := v.source; source.record != nil {
			r.flags |= derived
			x.origin, x.originContent = filestate.Identity{}, fingerprint.Sum{}
			if source.stays || !source.isFormer() && c.hasLeft(source.record) { // not a log that was truncated, and goes on
				x.origin, x.originContent = source.identity, source.content
			}
		}
		if former := v.formerVersion(a, how); former != nil {
			x.former, x.replacedAt = former.with(func(_ *record, x *rare) { *x = rare{} }), now
		}
	})
}

// formerVersion returns the version that a takes the place of, if that could still be found elsewhere.
func (v verdict) formerVersion(a *arrival, how edit) *record {
	old := v.replaced
	if edited := v.self.record; edited != nil && edited != v.source.record && !v.self.isFormer() && edited.slot == a.slot {
		if edited.identity != a.identity || how == rewritten {
			old = edited
		}
	}
	if old == nil || old.content.Length == 0 && (old.identity == a.identity || old.extras().former != nil) {
		return nil
	}
	return old
}

// absorbed returns the other records that the arrival makes an end of.
func (v verdict) absorbed() (records []*record) {
	if v.replaced != nil {
		records = append(records, v.replaced)
	}
	if s := v.source; s.record != nil && s.record != v.self.record && !s.stays && !s.isFormer() {
		records = append(records, s.record)
	}
	return records
}

// placeResult adds to ch what puts r and its result in place. The moves
// come in an order in which no file is ever counted twice.
func (c *Catalog) placeResult(ch *change, r *record, v verdict, staged string) {
	if v.evicted != nil {
		c.evict(ch, v.evicted)
	}
	leaving := v.absorbed()
	if v.self.record != nil && !v.self.isFormer() {
		leaving = append(leaving, v.self.record)
	}
	for _, old := range leaving {
		if ch.drops = append(ch.drops, old.slot); old.slot != r.slot && c.dir.Has(old.resultName()) {
			ch.moves = append(ch.moves, move{replace, old.resultName(), r.resultName()})
		}
	}
	if ch.puts = append(ch.puts, r); staged != "" {
		ch.moves = append(ch.moves, move{replace, staged, r.resultName()})
	} else {
		ch.moves = append(ch.moves, move{replace, r.resultName(), ""})
	}
}

// evict adds to ch the move of a result to NAME~ID.out, which frees its slot.
func (c *Catalog) evict(ch *change, old *record) {
	kept := old.with(func(r *record, _ *rare) {
		r.slot = outdir.Slot(fmt.Sprintf("%s~%d", r.name, r.id))
		for c.records.at(r.slot) != nil || c.dir.Has(r.resultName()) {
			r.slot = outdir.Slot(fmt.Sprintf("%s~%d", r.name, c.newID()))
		}
		if !r.gone() {
			r.goneAt = time.Now().UnixNano()
		}
	})
	ch.drops, ch.puts = append(ch.drops, old.slot), append(ch.puts, kept)
	if c.dir.Has(old.resultName()) {
		ch.moves = append(ch.moves, move{keep, old.resultName(), kept.resultName()})
	}
}

// carryHistory adds to ch what keeps the sightings of the records that r comes from.
// It returns the text of the history file, if it has made one.
func (c *Catalog) carryHistory(ch *change, r *record, a *arrival, v verdict, how edit, now int64) (text []byte, err error) {
	old, others := v.self.record, v.absorbed()
	sameHosts := old == nil || !v.self.isFormer() && how == sameContent && old.resultCRC == r.resultCRC
	if sameHosts && len(others) == 0 {
		return nil, nil
	}
	h := history{}
	if old != nil {
		if h, err = c.historyOf(v.self.holder); err != nil {
			return nil, err
		}
	}
	if v.self.isFormer() {
		rest := h
		h = rest.splitOff(old, a.counts, v.self.holder.replacedAt)
		holder := v.self.holder.with(func(_ *record, x *rare) { x.former, x.replacedAt = nil, 0 })
		if _, err := c.stageHistory(ch, holder, rest); err != nil {
			return nil, err
		}
		ch.puts = append(ch.puts, holder)
	}
	for _, other := range others {
		if err := c.mergeHistory(ch, h, other); err != nil {
			return nil, err
		}
	}
	if !h.advance(a.counts, how, now) {
		r.first, r.last = now, now
	}
	return c.stageHistory(ch, r, h)
}

// mergeHistory adds the sightings of other to h, and to ch the removal of its history file.
func (c *Catalog) mergeHistory(ch *change, h history, other *record) error {
	theirs, err := c.historyOf(other)
	if h.merge(theirs); other.flags&hasHistory != 0 {
		ch.moves = append(ch.moves, move{tidy, other.historyName(), ""})
	}
	return err
}
