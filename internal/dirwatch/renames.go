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

type lastName struct {
	name    string
	claimed bool
	missing bool // at the last call of prune
}

// claim reserves a file for one worker, so that the work under its new name
// follows that under its old one. It returns the old name, if there is one.
func (r *renames) claim(id filestate.Identity, name string) (former string, free bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.files[id]
	if last.claimed {
		return "", false
	}
	if !known {
		last.name = name
	}
	if r.files == nil {
		r.files = map[filestate.Identity]lastName{}
	}
	r.files[id] = lastName{name: last.name, claimed: true}
	if last.name == name {
		return "", true
	}
	return last.name, true
}

// release ends a claim. The old name is forgotten only once the file was handled under the new.
func (r *renames) release(id filestate.Identity, name string, handled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !handled {
		name = r.files[id].name
	}
	r.files[id] = lastName{name: name}
}

// prune forgets the files that were not where we last saw them, two calls running.
func (r *renames) prune(isAt func(id filestate.Identity, name string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, last := range r.files {
		missing := !last.claimed && !isAt(id, last.name)
		if missing && last.missing {
			delete(r.files, id)
		} else if missing != last.missing {
			last.missing = missing
			r.files[id] = last
		}
	}
}
