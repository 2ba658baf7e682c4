package outdir

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	canSyncFileSystem = true
	// noPolling means nothing to a regular file, but saves package os four system calls for each.
	noPolling = unix.O_NONBLOCK
)

func syncFileSystem(f *os.File) error { return unix.Syncfs(int(f.Fd())) }
