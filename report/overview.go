package report

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/dashboard"
)

// An Overview is the index.html of a directory that holds several Folders. It shows
// what is down or has changed in each. It is safe for concurrent use.
type Overview struct {
	dir  string
	lock *flock.Flock

	mu      sync.Mutex
	digests []dashboard.Digest
}

// OpenOverview opens dir, creating it if need be, for the folders in it that have
// these names. It fails if dir is open elsewhere. Call Close when done.
func OpenOverview(dir string, names ...string) (*Overview, error) {
	o := &Overview{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	for _, name := range names {
		o.digests = append(o.digests, dashboard.Digest{Name: name})
	}
	if err := claim(o.lock); err != nil {
		return nil, err
	}
	if _, err := readDashboard(dir); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// Update writes the page again, with one of its folders as that now is.
// Nothing else may use the folder meanwhile.
func (o *Overview) Update(folder *Folder) error {
	files, err := folder.batchFiles()
	if err != nil {
		return err
	}
	digest := folder.history.Digest(filepath.Base(folder.dir), files, folder.Period)
	o.mu.Lock()
	defer o.mu.Unlock()
	i := slices.IndexFunc(o.digests, func(d dashboard.Digest) bool { return d.Name == digest.Name })
	if i < 0 {
		return fmt.Errorf("the overview of %s has no folder %s", o.dir, digest.Name)
	}
	o.digests[i] = digest
	if err := claim(o.lock); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(o.dir, dashboardFile), func(w io.Writer) error { return dashboard.WriteOverview(w, o.digests) })
}

// Close lets others open the directory.
func (o *Overview) Close() error { return o.lock.Unlock() }
