package dirwatch

import (
	"sync"

	"github.com/urltrack/urltrack/internal/filestate"
)

// renames remembers the name under which each file was last handled. It goes
// by identity rather than by events, so it also sees renamed folders, and
// renames whose events were lost.
type renames struct {
	mu    sync.Mutex
	files map[filestate.Identity]lastName
}

// A Handling is one version of a file under one name.
type Handling struct {
	Name    string
	Version filestate.Version
}

type lastName struct {
	Handling
	claimed bool
	missing bool // at the last call of prune
}

// claim reserves a file for one worker, so that the work under its new name
// follows that under its old one. It returns the last handling, or now if there was none.
func (r *renames) claim(id filestate.Identity, now Handling) (last Handling, free bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known, found := r.files[id]
	if known.claimed {
		return Handling{}, false
	} else if !found {
		known.Handling = now
	}
	if r.files == nil {
		r.files = map[filestate.Identity]lastName{}
	}
	r.files[id] = lastName{Handling: known.Handling, claimed: true}
	return known.Handling, true
}

// release ends a claim, with what is now the file's last handling.
func (r *renames) release(id filestate.Identity, last Handling) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[id] = lastName{Handling: last}
}

// prune forgets the files that were not where we last saw them, two calls running.
func (r *renames) prune(isAt func(id filestate.Identity, name string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, last := range r.files {
		missing := !last.claimed && !isAt(id, last.Name)
		if missing && last.missing {
			delete(r.files, id)
		} else if missing != last.missing {
			last.missing = missing
			r.files[id] = last
		}
	}
}
