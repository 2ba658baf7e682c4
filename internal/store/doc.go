// Package store is the wing that keeps the counts of watched files.
//
//   - catalog remembers which file each result is of.
//   - outdir is the folder of .out files.
//   - fingerprint knows content again.
//   - domains matches hosts against many domains at once.
//   - atomicfile replaces a file whole.
package store
