package catalog

import (
	"cmp"

	"github.com/urltrack/urltrack/internal/store/ledger"
)

// Twins are two hard links, or a file and its first copy. Both count while both are there.

// survivor returns the twin in which f, which has left, lives on, or nil. Twins were one file, and not two
// equal ones, if one was linked or packed from the other, or if f was copied and then overwritten.
func (c *Catalog) survivor(f *ledger.File) *ledger.File {
	if f.Is(ledger.Former) {
		return nil
	}
	for link := range c.index.withIdentity(f.Identity) {
		sure := f.Identity.Birth != 0 || f.Is(ledger.Linked) || link.Is(ledger.Linked) // or else the inode may have been used again
		if sure && link != f && isHereOrRecent(link) && !link.Is(ledger.Former) {
			return link
		}
	}
	wasOverwritten := f.Is(ledger.Emptied | ledger.Replaced)
	if copied := c.index.copyOf[f.ID]; isHereOrRecent(copied) && (!sameForm(f, copied) || wasOverwritten) {
		return copied
	}
	original := c.ledger.Files[f.Origin]
	if isHereOrRecent(original) && !sameForm(f, original) && !wasOverwritten && f.Content.Length <= original.Content.Length {
		return original
	}
	return nil
}

// sameForm reports whether both files are packed, or neither is.
func sameForm(f, g *ledger.File) bool { return f.Is(ledger.Packed) == g.Is(ledger.Packed) }

// join adds to ch what makes one file of f and the twin in which it lives on. That has the twin's name and the history of f.
func (c *Catalog) join(ch *change, f, twin *ledger.File) error {
	ch.drop(f)
	if twin.ID == f.Origin { // the original stays as it is
		return nil
	}
	isLink, newest := twin.Identity == f.Identity, twin
	if isLink && twin.Version.Changed < f.Version.Changed { // only the name that was written through makes an event
		newest = f
	}
	next := newest.Copy()
	next.ID, next.Name, next.Slot, next.Flags, next.Gone, next.Origin = twin.ID, twin.Name, twin.Slot, twin.Flags, twin.Gone, 0
	if isLink { // the other name takes over as the original, or the copy, of a third file
		next.Origin = cmp.Or(twin.Origin, f.Origin)
		c.moveCopy(ch, f, twin.ID)
	}
	oldest := f
	if isLink && twin.ID < f.ID {
		oldest = twin
	}
	history, err := c.ledger.Steps(oldest)
	steps, newestErr := c.ledger.Steps(newest)
	delta := ledger.Delta(history, ledger.Sum(steps))
	ch.restate(next, append(history, ledger.StepsOf(delta, newest.Counted)...))
	if _, removed := ledger.Split(delta); !isLink && twin.Content.Length < f.Content.Length {
		c.keepRemainder(ch, f, removed)
	}
	return cmp.Or(err, newestErr)
}

// moveCopy adds to ch that the copy of f, if it has one, is from now on that of the file with the ID origin, or for 0 of none.
func (c *Catalog) moveCopy(ch *change, f *ledger.File, origin int64) {
	if copied := c.index.copyOf[f.ID]; copied != nil && copied.ID != origin {
		copied = copied.Copy()
		copied.Origin = origin
		ch.put(copied)
	}
}
