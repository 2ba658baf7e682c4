// Package watch is the wing that finds the files of a directory that are complete.
//
//   - dirwatch turns events and scans into one handler call for each complete version of a file.
//   - choose says which names to leave alone.
//   - filestate asks the system which file this is, whether it changed, and whether it is being
//     written.
package watch
