package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// replace stands in for renameio, which does not support Windows.
func replace(path string, content func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	if err = errors.Join(content(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}
