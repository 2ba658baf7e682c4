// Package choose says which names in a watched directory to leave alone.
package choose

import (
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are a Watcher's fields of the same names. They are safe for concurrent use.
type Rules struct {
	Dir               string
	Recursive, Hidden bool
	Include, Exclude  []string
	Custom            func(name string) bool // if set, it stands in for the rules on dotfiles and unfinished files
	Logger            *slog.Logger

	toldOfHidden atomic.Bool
}

// Validate reports a glob that is malformed.
func Validate(globs []string) error {
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob, such as *.log", glob)
		}
	}
	return nil
}

// Ignore reports whether to leave alone the file or folder with this slash-separated name.
func (r *Rules) Ignore(name string) bool {
	switch {
	case matchesAny(r.Exclude, name):
		return true
	case r.Custom != nil && r.Custom(name), r.Custom == nil && (r.isUnfinished(name) || r.isHidden(name)):
		return true
	}
	return len(r.Include) > 0 && !matchesAny(r.Include, name) && !r.isFolder(name)
}

// matchesAny reports whether a glob matches name, or a folder that it is in.
func matchesAny(globs []string, name string) bool {
	for _, glob := range globs {
		glob = strings.TrimSuffix(glob, "/")
		anchored := strings.Contains(glob, "/")
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		for part := name; part != "."; part = path.Dir(part) {
			if anchored && doublestar.MatchUnvalidated(glob, part) || !anchored && doublestar.MatchUnvalidated(glob, path.Base(part)) {
				return true
			}
		}
	}
	return false
}

var unfinished = []string{".part", ".crdownload", ".tmp", "~"}

// isUnfinished knows downloads and backups by their endings, but for one that a glob asks for.
func (r *Rules) isUnfinished(name string) bool {
	return slices.ContainsFunc(unfinished, func(ending string) bool {
		endsSo := func(s string) bool { return strings.EqualFold(s[max(len(s)-len(ending), 0):], ending) }
		return endsSo(name) && !slices.ContainsFunc(r.Include, endsSo)
	})
}

func (r *Rules) isHidden(name string) bool {
	if r.Hidden || !strings.HasPrefix(path.Base(name), ".") {
		return false
	}
	if !r.isFolder(name) {
		return true
	}
	for _, folder := range []string{name, path.Dir(name)} { // a Maildir keeps Junk, Sent and the rest in dot folders
		if r.isFolder(folder+"/cur") || r.isFolder(folder+"/new") {
			return false
		}
	}
	if !r.toldOfHidden.Swap(true) {
		r.Logger.Info("skipped, as is every folder whose name starts with a dot; Watcher.Hidden takes them in", "name", name)
	}
	return true
}

// isFolder reports whether name is a folder that could be entered.
func (r *Rules) isFolder(name string) bool {
	if !r.Recursive {
		return false
	}
	info, err := os.Lstat(filepath.Join(r.Dir, filepath.FromSlash(name)))
	return err == nil && info.IsDir()
}
