//go:build !linux

package outdir

import (
	"errors"
	"os"
)

const (
	canSyncFileSystem = false
	noPolling         = 0
)

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }
