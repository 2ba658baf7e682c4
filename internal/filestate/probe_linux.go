package filestate

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// IdentityOf returns the identity of the file at path, which info describes.
func IdentityOf(path string, info fs.FileInfo) Identity {
	s := statOf(info)
	id := Identity{s.device, s.inode, info.ModTime().UnixNano()}
	var x unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_INO, &x)
	if err == nil && x.Ino == s.inode && x.Mask&unix.STATX_BTIME != 0 {
		id.born = x.Btime.Sec*1e9 + int64(x.Btime.Nsec)
	}
	return id
}

// WritersOf takes a read lease on f and drops it at once: the kernel refuses
// one while a writer has the file open. It needs a local file that we own.
func WritersOf(f *os.File) Writers {
	fd := f.Fd()
	if !isLocal(int(fd)) {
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
