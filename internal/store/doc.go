// Package store is the wing that keeps the counts of watched files.
//
//   - ledger is the truth: which file added which counts, and when.
//   - catalog writes it, by the three rules of identity, and keeps the .out files in step.
//   - query reads it, and the .out files of other programs.
//   - outdir is the folder of .out files.
//   - quote finds the URLs that a save added.
//   - fingerprint knows content again.
//   - domains matches hosts against many domains at once.
//   - atomicfile replaces a file whole.
package store
