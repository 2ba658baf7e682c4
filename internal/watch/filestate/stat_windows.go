package filestate

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// Open opens a file for reading, and leaves others free to write, rename or delete it.
func Open(path string) (*os.File, error) { return open(path, windows.GENERIC_READ) }

// OpenFollowing is Open for a file that may be a link.
func OpenFollowing(path string) (*os.File, error) { return Open(path) }

func open(path string, access uint32) (*os.File, error) {
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	handle, err := windows.CreateFile(name, access, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// statOf makes do with what a listing gives, which has no file ID and no change time.
func statOf(info fs.FileInfo) stat {
	s, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return stat{}
	}
	return stat{changed: max(s.CreationTime.Nanoseconds(), s.LastWriteTime.Nanoseconds())}
}

// IdentityOf returns the identity of the open file f. The creation time is no
// part of it, since a file inherits that from the last one to have had its name.
func IdentityOf(f *os.File, _ fs.FileInfo) Identity {
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) != nil {
		return Identity{}
	}
	// In the top 16 bits of the file ID, NTFS counts the files that have had the rest.
	return Identity{uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), int64(info.FileIndexHigh >> 16)}
}

// Rename is os.Rename, but waits a moment for a reader or a virus scanner to close the file that it replaces.
func Rename(from, to string) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := os.Rename(from, to)
		if inUse := IsLocked(err) || errors.Is(err, windows.ERROR_ACCESS_DENIED); !inUse || wait > time.Second/4 {
			return err
		}
		time.Sleep(wait)
	}
}

// IdentityAt returns the identity of the file at path.
func IdentityAt(path string) (Identity, error) {
	f, err := open(path, windows.FILE_READ_ATTRIBUTES) // which no writer's sharing mode forbids
	if err != nil {
		return Identity{}, err
	}
	defer f.Close()
	return IdentityOf(f, nil), nil
}

// WritersOf cannot tell on this system.
func WritersOf(*os.File) Writers { return WritersUnknown }

// OwnedByUs is true, since each user has a temp folder of their own.
func OwnedByUs(fs.FileInfo) bool { return true }

// IsLocked reports whether err says that another process holds the file for now.
func IsLocked(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// IsDiskFull reports whether err says that the disk or the user's quota is full.
func IsDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED) || errors.Is(err, syscall.ENOSPC)
}

// IsOutOfDescriptors reports whether err says that too many files are open.
func IsOutOfDescriptors(err error) bool {
	return errors.Is(err, windows.ERROR_TOO_MANY_OPEN_FILES) || errors.Is(err, syscall.EMFILE)
}

// MaxOpen returns how many files this process may have open.
func MaxOpen() int { return math.MaxInt32 }
