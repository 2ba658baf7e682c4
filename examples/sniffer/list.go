package main

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
)

// A listFile is a list of hosts that is read again when its file changes. It is safe for concurrent use.
type listFile struct {
	name string
	warn func(string)

	mu      sync.Mutex
	list    *urltrack.HostList
	info    fs.FileInfo // nil for what can be read only once, such as a pipe
	failing bool
}

// openList reads the list in a file, or in standard input for "-". For no name, the list is nil.
func openList(name string, warn func(string)) (*listFile, error) {
	l := &listFile{name: name, warn: warn}
	if name == "" {
		return l, nil
	}
	return l, l.read()
}

func (l *listFile) read() (err error) {
	in := os.Stdin
	if l.name != "-" {
		if in, err = os.Open(l.name); err != nil {
			return err
		}
		defer in.Close()
	}
	info, err := in.Stat()
	if err != nil {
		return err
	}
	list, err := urltrack.ReadHostList(in, func(line int, err error) { l.warn(fmt.Sprintf("%s:%d: %v", l.name, line, err)) })
	if err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	if l.list = list; l.name != "-" && info.Mode().IsRegular() {
		l.info = info
	}
	if list.Len() == 0 {
		l.warn(l.name + " lists no host")
	}
	return nil
}

// current returns the list as its file now has it, or as it last did if that cannot be read.
func (l *listFile) current() *urltrack.HostList {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.info == nil {
		return l.list
	}
	info, err := os.Stat(l.name)
	if err == nil && !isSameVersion(info, l.info) {
		l.awaitWriter(info)
		err = l.read()
	}
	if err != nil && !l.failing {
		l.warn(fmt.Sprintf("%v; the list stays as it was", err))
	}
	l.failing = err != nil
	return l.list
}

// awaitWriter gives a list that is being written in place, as by "curl -o", a while to be complete.
func (l *listFile) awaitWriter(last fs.FileInfo) {
	const quiet, patience = 200 * time.Millisecond, 10 * time.Second
	for start := time.Now(); time.Since(last.ModTime()).Abs() < quiet && time.Since(start) < patience; {
		time.Sleep(quiet / 4)
		if info, err := os.Stat(l.name); err == nil {
			last = info
		}
	}
}

func isSameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
