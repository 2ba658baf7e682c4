package outdir

import "syscall"

// noPolling means nothing to a regular file, but saves package os four system calls for each.
const noPolling = syscall.O_NONBLOCK
