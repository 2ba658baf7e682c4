//go:build unix && !(linux || darwin || freebsd || netbsd)

package filestate

import "syscall"

func changeTime(s *syscall.Stat_t) int64 { return s.Ctim.Nano() }

func birthTime(*syscall.Stat_t) int64 { return 0 }
