package filestate

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// IdentityOf returns the identity of the open file f, which info describes.
func IdentityOf(f *os.File, info fs.FileInfo) Identity {
	id, err := statx(int(f.Fd()), "", unix.AT_EMPTY_PATH)
	if err != nil {
		return Identity{Inode: statOf(info).inode}
	}
	return id
}

// IdentityAt returns the identity of the file at path.
func IdentityAt(path string) (Identity, error) {
	if id, err := statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW); err == nil {
		return id, nil
	}
	info, err := os.Lstat(path) // old kernels and some sandboxes have no statx
	if err != nil {
		return Identity{}, err
	}
	return Identity{Inode: statOf(info).inode}, nil
}

func statx(fd int, path string, flags int) (Identity, error) {
	var x unix.Statx_t
	err := unix.Statx(fd, path, flags, unix.STATX_BTIME|unix.STATX_INO, &x)
	if x.Mask&unix.STATX_BTIME == 0 {
		return Identity{Inode: x.Ino}, err
	}
	return Identity{x.Ino, x.Btime.Sec*1e9 + int64(x.Btime.Nsec)}, err
}

// WritersOf takes a read lease on f and drops it at once: the kernel refuses
// one while a writer has the file open. It needs a local file that we own.
func WritersOf(f *os.File) Writers {
	fd := f.Fd()
	if !isLocal(int(fd)) {
		return WritersUnknown
	}
	// A writer that opens the file meanwhile raises a signal. The default, SIGIO,
	// would kill a C program that has this library loaded; SIGURG is ignored.
	if _, err := unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGURG)); err != nil {
		return WritersUnknown
	}
	switch _, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK); err {
	case nil:
		_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK) // closing f would drop it too
		return NoWriters
	case unix.EAGAIN:
		return SomeWriters
	}
	return WritersUnknown
}

// isLocal is false where a lease says nothing of writers on other machines.
func isLocal(fd int) bool {
	var s unix.Statfs_t
	if unix.Fstatfs(fd, &s) != nil {
		return false
	}
	const lustre, gpfs, gfs2, virtualBox = 0x0bd00bd0, 0x47504653, 0x01161970, 0x786f4256
	switch uint32(s.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC,
		unix.AFS_FS_MAGIC, unix.OCFS2_SUPER_MAGIC, lustre, gpfs, gfs2, virtualBox:
		return false
	}
	return true
}
