// Package atomicfile replaces a file whole or not at all, on every system.
package atomicfile

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
)

// Write replaces the file at path with what content writes, synced to disk. It
// works in a temporary file beside it, which a kill may leave behind.
func Write(path string, content func(io.Writer) error) error {
	err := replace(path, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, 64<<10)
		if err := content(w); err != nil {
			return err
		}
		return w.Flush()
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

var tempName = regexp.MustCompile(`^\.(.+?\.[a-z]+)\d+$`)

// Target returns the name that a temporary file of Write's was to be given, or ""
// if name is no such file. It knows only targets that have an extension.
func Target(name string) string {
	if m := tempName.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}
