package unpack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/urltrack/urltrack/internal/unpack/codec"
	"github.com/urltrack/urltrack/internal/unpack/email"
	"github.com/urltrack/urltrack/internal/unpack/mapi"
	"github.com/urltrack/urltrack/internal/unpack/ole"
	"github.com/urltrack/urltrack/internal/unpack/rtf"
	"github.com/urltrack/urltrack/internal/unpack/sevenz"
)

// A format is a kind of file that is not scanned as it is.
type format struct {
	name    string
	magic   string                   // what the file starts with
	confirm func(*bufio.Reader) bool // a closer look, where ordinary text could start so
	role    role
	read    func(*walker, *input) error // nil: refused by name
	export  string                      // for a format that is refused as its bytes mislead, a command that prints it as text
}

// A role says how a format counts towards the limit on nesting.
type role int

const (
	leaf role = iota
	container
	compression
)

// formats is tried in order. Its rows are constants, so that a program that never walks a file links no reader.
//
// gabriel-vasile/mimetype cannot stand in: it takes text that starts with "BZh"
// or mentions "%PDF-" for those formats, and misses mailboxes, lzma and .Z.
var formats = []format{
	{name: "tar", confirm: isTar, role: container, read: (*walker).tar}, // first: it starts with a member's name
	{confirm: isCompressed, role: compression, read: (*walker).compressed},
	{name: "zip", magic: zipMagic, role: container, read: (*walker).zip},
	{name: "split zip", magic: zipTrailerMagic + zipMagic, role: container, read: (*walker).zip},
	{name: "zip", magic: "#!", confirm: hasLauncher, role: container, read: (*walker).launchedZip},
	{magic: "MZ", confirm: isProgram, read: (*walker).program}, // nameless, as most hold no archive
	{magic: elfMagic, confirm: isProgram, read: (*walker).program},
	{name: "7z", magic: sevenz.Magic, role: container, read: (*walker).sevenZip},
	{name: "rar", magic: rarMagic, role: container, read: (*walker).rar},
	{name: "deb", magic: arMagic + "debian-binary", role: container, read: (*walker).deb},
	{name: "deb", magic: oldDebMagic, confirm: isOldDeb, role: container, read: (*walker).oldDeb},
	{name: "WARC", magic: warcMagic, confirm: isWARC, role: container, read: (*walker).warc},
	{name: "HAR", confirm: isHAR, role: container, read: (*walker).har},

	{name: "OLE", magic: ole.Magic, confirm: isOLE, role: container, read: (*walker).ole},
	{name: "RTF", magic: rtf.Magic, role: container, read: (*walker).rtf},
	{name: "RTF", magic: bom + rtf.Magic, role: container, read: (*walker).rtf},
	{name: "winmail.dat", magic: mapi.TNEFMagic, role: container, read: (*walker).tnef},
	{name: "S/MIME", magic: "\x30", confirm: isSigned, role: container, read: (*walker).signed},
	{name: "S/MIME", magic: "\x30", confirm: isSealed, read: (*walker).sealed},
	{name: "protected message", magic: "\x76\xe8\x04\x60\xc4\x11\xe3\x86", read: (*walker).sealed},
	{name: "uuencoding", magic: uuBegin, confirm: isUUEncoded, role: container, read: (*walker).uuencoded},
	{name: "calendar", confirm: isCalendar, role: container, read: (*walker).calendar},
	{name: "mail", confirm: email.Detect, role: container, read: (*walker).mail},
	{name: "mail with CR line ends", confirm: isMailWithCR, read: (*walker).mailWithCR},
	{name: "PDF", confirm: isPDF, read: (*walker).pdf}, // after mail, which may have one near its start

	{name: "UTF-32LE", magic: "\xff\xfe\x00\x00", read: (*walker).utf32},
	{name: "UTF-32BE", magic: "\x00\x00\xfe\xff", read: (*walker).utf32},
	{name: "UTF-16LE", magic: "\xff\xfe", read: (*walker).utf16},
	{name: "UTF-16BE", magic: "\xfe\xff", read: (*walker).utf16},
	{name: "UTF-16", confirm: isUTF16, read: (*walker).utf16},

	{name: "Mozilla's lz4", magic: "mozLz40\x00"},
	{name: "lzip", magic: "LZIP\x01"},
	{name: "lzma", magic: "\x5d\x00\x00", confirm: isLZMA},
	{name: "lzop", magic: "\x89LZO\x00"},
	{name: "Unix .Z", magic: "\x1f\x9d"},
	{name: "snappy", magic: "\xff\x06\x00\x00sNaPpY"},
	{name: "zlib", magic: "\x78", confirm: isZlib},
	{name: "cab", magic: "MSCF\x00\x00\x00\x00"},
	{name: "CHM", magic: "ITSF\x03\x00\x00\x00"},
	{name: "WIM", magic: "MSWIM\x00\x00\x00"},
	{name: "SZDD", magic: "SZDD\x88\xf0\x27\x33"},
	{name: "xar", magic: "xar!\x00"},
	{name: "rpm", magic: "\xed\xab\xee\xdb"},

	// These compress, share, split or run together their strings, so a scan would give a plausible wrong count.
	{name: "SQLite", magic: "SQLite format 3\x00", export: "sqlite3 FILE .dump"},
	{name: "SQLite's write-ahead log", magic: "\x37\x7f\x06\x82", export: "sqlite3 DATABASE .dump"},
	{name: "SQLite's write-ahead log", magic: "\x37\x7f\x06\x83", export: "sqlite3 DATABASE .dump"},
	{name: "DuckDB", confirm: isDuckDB, export: `duckdb FILE -c "EXPORT DATABASE 'FOLDER'"`},
	{name: "PostgreSQL's dump format", magic: "PGDMP\x01", export: "pg_restore -f - FILE"},
	{name: "Parquet", magic: "PAR1", confirm: startsBinary, export: `duckdb -csv -c "FROM read_parquet('FILE')"`},
	{name: "ORC", magic: "ORC", confirm: startsBinary, export: "orc-contents FILE"},
	{name: "Avro", magic: "Obj\x01", export: "fastavro FILE"},
	{name: "Arrow", magic: "ARROW1\x00\x00", export: `python -c "import pandas; print(pandas.read_feather('FILE').to_csv())"`},
	{name: "a systemd journal", magic: "LPKSHHRH", confirm: startsBinary, export: "journalctl --all --file FILE"},
	{name: "a packet capture", confirm: isCapture, export: "tshark -r FILE -T fields -e http.request.full_uri"},
}

// headSize is how much of a file tells most formats apart: one tar block.
const headSize = 512

// detect returns the format of what r holds, or nil to scan it as it is.
// It consumes nothing, and leaves a read error for the next read to meet.
func detect(formats []format, r *bufio.Reader) *format {
	head := peek(r, headSize)
	if len(head) < headSize && isOneLine(head) {
		return nil
	}
	var start [32]byte // longer than any magic
	head = start[:copy(start[:], head)]
	for i := range formats {
		f := &formats[i]
		hasMagic := f.magic == "" || f.magic[0] == head[0] && string(head[:min(len(head), len(f.magic))]) == f.magic
		if hasMagic && (f.confirm == nil || f.confirm(r)) {
			return f
		}
	}
	return nil
}

// isOneLine reports whether a whole file is a line of ASCII, which no format is but RTF and JSON.
func isOneLine(file []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	if len(file) > 0 && file[0] == '{' {
		return false
	}
	for ; len(file) >= 8; file = file[8:] { // eight bytes at a time, while none is under a space or over a tilde
		if word := binary.LittleEndian.Uint64(file); ((word-' '*ones)|(word+ones)|word)&tops != 0 {
			break
		}
	}
	for i, c := range file {
		if c < ' ' || c > '~' {
			return string(file[i:]) == "\n" || string(file[i:]) == "\r\n"
		}
	}
	return true
}

// peek returns the next n bytes of r, or as many as there are.
func peek(r *bufio.Reader, n int) []byte {
	head, _ := r.Peek(n)
	return head
}

func startsWith(r *bufio.Reader, magic string) bool {
	return string(peek(r, len(magic))) == magic
}

// startsBinary tells a file from text that starts with the same letters.
func startsBinary(r *bufio.Reader) bool {
	const sample = 32
	return bytes.ContainsFunc(peek(r, sample), func(c rune) bool { return c < '\t' || '\r' < c && c < '\x1b' })
}

func isDuckDB(r *bufio.Reader) bool {
	const checksum, magic = 8, "DUCK"
	head := peek(r, checksum+len(magic))
	return len(head) > checksum && string(head[checksum:]) == magic && startsBinary(r)
}

// isCapture knows pcap, with times in micro- or nanoseconds, and pcapng, each in both byte orders, and Linux's modified pcap.
func isCapture(r *bufio.Reader) bool {
	switch string(peek(r, 4)) {
	case "\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x34\xcd\xb2\xa1", "\n\r\r\n":
		return startsBinary(r)
	}
	return false
}

// isLZMA looks for a size that is unknown or believable, and the zero that starts the data.
func isLZMA(r *bufio.Reader) bool {
	head := peek(r, 14)
	return len(head) == 14 && head[3]|head[4] != 0 && (string(head[11:]) == "\xff\xff\x00" || string(head[11:]) == "\x00\x00\x00")
}

// isZlib tries to inflate the start, as the header is only two bytes long.
func isZlib(r *bufio.Reader) bool {
	head := peek(r, headSize)
	z, err := zlib.NewReader(bytes.NewReader(head))
	if err != nil {
		return false
	}
	_, err = io.Copy(io.Discard, z)
	return err == nil || len(head) == headSize && errors.Is(err, io.ErrUnexpectedEOF)
}

// Format names the format of a file that starts with head, which is its first
// 4 KiB or more. It returns "" for plain text and for binary data of no known format.
func Format(head []byte) string {
	r := bufio.NewReaderSize(bytes.NewReader(head), min(len(head)+1, inputSize))
	switch f := detect(formats, r); {
	case f == nil:
		return ""
	case f.role == compression:
		return codec.Detect(r).Name
	default:
		return f.name
	}
}
