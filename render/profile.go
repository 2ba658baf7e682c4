package render

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

// A profile is a new folder for Chromium's files. It is locked while in use, so
// that a later run can tell and remove one that a killed program left.
type profile struct {
	dir  string
	lock *flock.Flock
}

const (
	profilePattern = "urltrack-chromium-*"
	lockName       = "urltrack.lock"
)

// newProfile makes a profile that a program can use when it runs as a user.
func newProfile(program string, as *user) (*profile, error) {
	parent := cmp.Or(snapDir(program), as.tempDir())
	locks, _ := filepath.Glob(filepath.Join(parent, profilePattern, lockName))
	for _, path := range locks {
		// A young one may be about to be locked.
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > startTimeout {
			old := profile{filepath.Dir(path), flock.New(path)}
			if abandoned, _ := old.lock.TryLock(); abandoned {
				_ = old.remove() // it may be another user's
			}
		}
	}
	dir, err := os.MkdirTemp(parent, profilePattern)
	if err != nil {
		return nil, err
	}
	p := &profile{dir, flock.New(filepath.Join(dir, lockName))}
	if err = p.lock.Lock(); err == nil {
		err = as.give(dir)
	}
	if err != nil {
		_ = p.remove() // the first error says more
		return nil, err
	}
	return p, nil
}

var snapCommand = regexp.MustCompile(`/snap/bin/([\w-]+)`)

// snapDir returns the folder that a snap shares with us, as its /tmp is its own.
// It returns "" unless program is a snap, or a script that starts one, as on Ubuntu.
func snapDir(program string) string {
	name := snapCommand.FindStringSubmatch(program)
	if file, err := os.Open(program); err == nil {
		defer file.Close()
		if start, _ := io.ReadAll(io.LimitReader(file, 8<<10)); name == nil {
			name = snapCommand.FindStringSubmatch(string(start))
		}
	}
	home, err := os.UserHomeDir()
	if name == nil || err != nil {
		return ""
	}
	dir := filepath.Join(home, "snap", name[1], "common")
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// tempDir returns the folder for Chromium's temporary files, which it leaves
// behind when it is killed. One is a socket, whose path must be short.
func (p *profile) tempDir() string {
	if len(p.dir) > 58 {
		return "/tmp"
	}
	return p.dir
}

func (p *profile) remove() (err error) {
	_ = p.lock.Close() // Windows removes no open file
	// Chromium's helpers outlive it for a moment, and may still be writing.
	for range 50 {
		if err = os.RemoveAll(p.dir); err == nil || os.IsPermission(err) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
