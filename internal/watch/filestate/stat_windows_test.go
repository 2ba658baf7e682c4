package filestate

import (
	"io/fs"
	"testing"

	"golang.org/x/sys/windows"
)

func TestFullDiskIsKnownByItsWindowsError(t *testing.T) {
	full := &fs.PathError{Op: "write", Path: "a.out", Err: windows.ERROR_DISK_FULL}
	if !IsDiskFull(full) || IsDiskFull(windows.ERROR_ACCESS_DENIED) {
		t.Error("the errors are not told apart")
	}
}
