//go:build !linux

package outdir

const noPolling = 0
