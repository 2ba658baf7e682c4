// Package unpack is the wing that finds the text and the links in a file. It sees
// through compression, archives, mail and documents, which it knows by their content.
//
// [Walker.Walk] looks up each stream in the table of formats in detect.go, and hands it
// to that format's reader. A container's reader walks its members in turn, and any other
// passes text to the caller as a [Stream]. So a new format is one row and one file here.
// A large reader has a package of its own:
//
//   - codec decompresses gzip, bzip2, zstd, xz and lz4.
//   - sevenz checks a 7z archive's directory before the library reads it.
//   - email splits mailboxes and multiparts, and decodes headers and bodies.
//   - mapi reads Outlook's .msg and winmail.dat.
//   - office reads the zip files of XML: Office Open XML, OpenDocument, EPUB and XPS.
//   - ole reads compound files: .doc, .xls, .ppt and their macros.
//   - rtf and pdf read those formats.
//
// The readers share these:
//
//   - linked collects a document's text and links, so that a link which spells its target counts once.
//   - limit bounds the time and memory of one file, and the memory of all.
//   - fault says why something cannot be read.
//   - codepage turns Microsoft's encodings into UTF-8.
//   - record reads the fields of binary records.
package unpack
