//go:build darwin || freebsd || netbsd

package filestate

import "syscall"

func changeTime(s *syscall.Stat_t) int64 { return s.Ctimespec.Nano() }

func birthTime(s *syscall.Stat_t) int64 { return max(s.Birthtimespec.Nano(), 0) }
