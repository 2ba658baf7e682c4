package dirwatch

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// scan puts the files of folder, and with Recursive those below it, on the
// agenda. It calls enter before it lists a folder. Files that last changed
// before oldBefore are taken as dealt with.
func (w *watch) scan(ctx context.Context, folder string, enter func(folder string), oldBefore time.Time) {
	if folder != "." && w.Exclude(w.Dir, folder, true) {
		w.Logger.Debug("skipped an excluded folder", "name", folder)
		return
	}
	enter(folder)
	var subfolders []string
	began := time.Now()
	err := list(ctx, w.path(folder), func(d fs.DirEntry) {
		name := path.Join(folder, d.Name())
		switch {
		case d.IsDir() && !w.Recursive, w.Ignore(name):
		case d.IsDir():
			subfolders = append(subfolders, name)
		case !oldBefore.IsZero() && w.leaveIfOld(name, d, oldBefore):
		default:
			w.agenda.listed(name, d, began)
		}
	})
	if filestate.IsOutOfDescriptors(err) {
		w.fewFiles.Store(true)
	}
	if err != nil && !vanished(err) && ctx.Err() == nil {
		w.reportFolder(folder, err)
	}
	for _, name := range subfolders {
		w.scan(ctx, name, enter, oldBefore)
	}
}

// leaveIfOld takes a file as dealt with if it last changed before the given time.
func (w *watch) leaveIfOld(name string, d fs.DirEntry, before time.Time) bool {
	info, err := d.Info()
	if err != nil || !filestate.VersionOf(info).ChangedAt().Before(before) {
		return false
	}
	w.agenda.presume(name, filestate.VersionOf(info))
	return true
}

// list calls visit for each entry of dir, holding only a few at a time.
func list(ctx context.Context, dir string, visit func(fs.DirEntry)) error {
	// The trailing dot makes the open fail, rather than wait, if a pipe has taken the folder's place.
	f, err := os.Open(dir + string(os.PathSeparator) + ".")
	if err != nil {
		return err
	}
	defer f.Close()
	for ctx.Err() == nil {
		entries, err := f.ReadDir(1024)
		for _, d := range entries {
			visit(d)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// reportFolder reports a folder that cannot be listed, once rather than at every rescan.
func (w *watch) reportFolder(folder string, err error) {
	if !w.unlistable[folder] {
		w.unlistable[folder] = true
		w.report(folder, err, true)
	}
}
