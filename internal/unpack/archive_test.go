package unpack

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// notes is what is found in the samples named notes.txt.*.
func notes() string {
	var urls []string
	for i := range 100 {
		urls = append(urls, fmt.Sprint("plain.example.com/", i+1))
	}
	return strings.Join(urls, " ")
}

func zstdOf(s string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte(s), nil))
}

// patched is s with other bytes at an offset.
func patched(s string, offset int, with string) string {
	return s[:offset] + with + s[offset+len(with):]
}

var le = binary.LittleEndian

func u16(n int) string { return string(le.AppendUint16(nil, uint16(n))) }
func u32(n int) string { return string(le.AppendUint32(nil, uint32(n))) }

func counted(s string) string { return u32(len(s)) + s }

var compressedSamples = map[string]string{"bzip2": "notes.txt.bz2", "zstd": "notes.txt.zst", "xz": "notes.txt.xz", "lz4": "notes.txt.lz4"}

func TestCompression(t *testing.T) {
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00.."
	cases := map[string]walkCase{
		"legacy lz4":      {sample("legacy.lz4"), notes(), ""},
		"filtered xz":     {sample("filtered.xz"), notes(), ""},
		"as pzstd writes": {skippable + zstdOf("htt") + skippable + zstdOf("p://a"), "a", ""},
		"xz inside xz":    {sample("twice.xz") + a, notes() + " a", ""},
		"a wide window":   {"\x28\xb5\x2f\xfd\x00\x98\x01\x00\x00", "", "limit passed: it was compressed with a window"},
		"a tar.zst":       {zstdOf(tarred("one", a, "two", b)), "a b", ""},
		"zstd in a zip": {written(func(w io.Writer) io.Closer {
			z := zip.NewWriter(w)
			z.RegisterCompressor(zipZstd, zstd.ZipCompressor())
			must(io.WriteString(must(z.CreateHeader(&zip.FileHeader{Name: "m", Method: zipZstd})), a))
			return z
		}), "a", ""},
	}
	for format, name := range compressedSamples {
		file := sample(name)
		cases[format] = walkCase{file, notes(), ""}
		cases[format+" twice"] = walkCase{file + file, notes() + " " + notes(), ""}
		cases[format+" padded"] = walkCase{file + strings.Repeat("\x00", 999), notes(), ""}
		cases[format+" and a line end"] = walkCase{file + "\n", notes(), ""}
		cases[format+" and text"] = walkCase{file + a, notes() + " a", ""}
	}
	check(t, cases)
}

// A change to a byte of an xz file, but for its magic, is found or makes no difference.
func TestEveryFlipInXZ(t *testing.T) {
	file := sample("notes.txt.xz")
	for at := len("\xfd7zXZ\x00"); at < len(file); at += 3 {
		for _, bit := range []byte{0x01, 0x80} {
			got, err := found(strings.NewReader(patched(file, at, string([]byte{file[at] ^ bit}))))
			if err == nil && got != notes() || err != nil && strings.Contains(err.Error(), "panicked") {
				t.Errorf("byte %d gave the error %v", at, err)
			}
		}
	}
}

func FuzzXZ(f *testing.F) {
	f.Add(sample("filtered.xz"))
	f.Add(sample("twice.xz"))
	f.Fuzz(fuzzOnce)
}

func TestLaterVolumeOfAnOldRAR(t *testing.T) {
	block := func(fields string) string { return u32(int(crc32.ChecksumIEEE([]byte(fields))))[:2] + fields }
	const isVolume, continuesAnother = 0x0001, 0x8001
	member := block("\x74" + u16(continuesAnother) + u16(33) + u32(len(a)) + u32(99) +
		"\x03" + u32(0) + u32(0) + "\x14\x30" + u16(1) + u32(0o100644) + "m")
	file := rarMagic + "\x00" + block("\x73"+u16(isVolume)+u16(13)+u16(0)+u32(0)) + member + a
	check(t, map[string]walkCase{"the second": {file, "", "a rar archive in several volumes"}})
}

func TestEveryCutIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: too slow for -short")
	}
	const longestMagic = 24
	files := map[string]string{
		"rar": rarOf("one", a), "WARC": strings.TrimSpace(warcOf(response("Server: x", a))),
		"HAR":         `{"log":{"entries":[{"x":"\\\"}}}\\"}],"more":` + harOf(a+" and more", b) + "}}",
		"winmail.dat": tnefOf(attribute(attBody, strings.Repeat(a+" ", 9))),
	}
	for _, name := range []string{"notes.txt.bz2", "notes.txt.zst", "notes.txt.xz", "notes.txt.lz4", "notes.7z", "notes.deb", "letter.rtf",
		"letter.doc", "sheet.xls"} {
		files[name] = sample(name)
	}
	for name, file := range files {
		whole := must(found(strings.NewReader(file)))
		for n := longestMagic + len(file)/400; n < len(file); n += 1 + len(file)/200 {
			if got, err := found(strings.NewReader(file[:n])); err == nil && got != whole {
				t.Errorf("%s cut at %d of %d: no error, and found %.40q", name, n, len(file), got)
			}
		}
	}
}

func TestDecompress(t *testing.T) {
	read := func(file string) (string, string, error) {
		content, format := Decompress(context.Background(), strings.NewReader(file))
		defer content.Close()
		data, err := io.ReadAll(content)
		return string(data), format, err
	}
	for want, name := range compressedSamples {
		file := sample(name)
		if text, format, err := read(file); format != want || strings.Count(text, "\n") != 100 || err != nil ||
			Format([]byte(file)) != want {
			t.Errorf("%s: %d bytes of %q, with error %v", name, len(text), format, err)
		}
		_, _, err := read(file[:len(file)/2])
		if problem, ok := errors.AsType[*Error](err); !ok || problem.Cause != Damaged {
			t.Errorf("half of %s: error %v", name, err)
		}
	}
	for file, want := range map[string]string{a: a, gzipped(gzipped(a)): gzipped(a)} {
		if text, _, err := read(file); text != want || err != nil {
			t.Errorf("got %q with error %v, want %q", text, err, want)
		}
	}
}

type tapped struct {
	io.Reader
	content bytes.Buffer
	format  string
	closed  bool
}

func (t *tapped) Decompressed(format string) io.WriteCloser { t.format = format; return t }
func (t *tapped) Write(p []byte) (int, error)               { return t.content.Write(p) }
func (t *tapped) Close() error                              { t.closed = true; return nil }

func TestTapGetsTheOutermostLayer(t *testing.T) {
	content := tarred("one", zstdOf(a), "two", lzip)
	file := gzipped(content)
	whole, cut := &tapped{Reader: strings.NewReader(file)}, &tapped{Reader: strings.NewReader(file[:len(file)-1])}
	_, _ = walk(whole, discard), walk(cut, discard)
	if whole.format != "gzip" || whole.content.String() != content || !whole.closed || cut.closed {
		t.Errorf("%d bytes of %q; closed: %t when whole, %t when cut", whole.content.Len(), whole.format, whole.closed, cut.closed)
	}
}

// rarOf stores names and contents, given in turn, in the format of RAR 5. A name that starts with "locked" has a password,
// and one that starts with "link" is a hard link.
func rarOf(members ...string) string {
	block := func(fields string) string {
		fields = string(binary.AppendUvarint(nil, uint64(len(fields)))) + fields
		return u32(int(crc32.ChecksumIEEE([]byte(fields)))) + fields
	}
	number := func(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }
	file := rarMagic + "\x01\x00" + block("\x01\x00\x00")
	for i := 0; i < len(members); i += 2 {
		name, content := members[i], members[i+1]
		head, extra := "\x02\x02", ""
		if strings.HasPrefix(name, "locked") {
			extra = "\x24\x01\x00\x00\x0f" + strings.Repeat("s", 32)
		}
		size := len(content)
		if strings.HasPrefix(name, "link") {
			extra, content = "\x07\x05\x04\x00\x03one", ""
		}
		if extra != "" {
			head = "\x02\x03" + number(len(extra))
		}
		file += block(head+number(len(content))+"\x04"+number(size)+"\x20"+u32(int(crc32.ChecksumIEEE([]byte(content))))+
			"\x00\x00"+number(len(name))+name+extra) + content
	}
	return file + block("\x05\x00\x00")
}

// windowsProgram has one section, which ends where the program does.
func windowsProgram(code string) string {
	const headers = 0x40 + 24 + 40
	return patched(strings.Repeat("\x00", 0x40), 0, "MZ")[:0x3c] + u32(0x40) + "PE\x00\x00" +
		patched(strings.Repeat("\x00", 20), 2, u16(1)) +
		patched(strings.Repeat("\x00", 40), 16, u32(len(code))+u32(headers)) + code
}

// withChecksum mends the checksum of a tar file's header.
func withChecksum(file string, at int, signed bool) string {
	file, sum := patched(file, at+tarSum, "        "), 0
	for _, c := range []byte(file[at : at+tarBlock]) {
		if sum += int(c); signed && c > 127 {
			sum -= 256
		}
	}
	return patched(file, at+tarSum, fmt.Sprintf("%06o\x00", sum))
}

func TestArchives(t *testing.T) {
	two := tarred("one", a, "two", b) // a link, then a header and a block of data for each, then the end mark
	const dataEnd = 5 * tarBlock
	stub := windowsProgram(b + "\x00")
	check(t, map[string]walkCase{
		"7z":                 {sample("notes.7z"), "plain.example.com " + notes(), ""},
		"7z with PPMd":       {sample("ppmd.7z"), "plain.example.com " + notes(), ""},
		"7z with a password": {sample("password.7z"), "", `member "note.txt": encrypted`},
		"7z, names and all":  {sample("password-names.7z"), "", "encrypted"},
		"deb":                {sample("notes.deb"), "plain.example.com", ""},
		"rar":                {rarOf("one", a, "dir/two", gzipped(b)), "a b", ""},
		"rar, a link":        {rarOf("one", a, "link", a, "two", b), "a b", ""},
		"rar, a password":    {rarOf("locked", strings.Repeat("x", 16), "two", b), "b", `member "locked": encrypted`},
		"rar, a bad member":  {strings.Replace(rarOf("one", "text", "two", b), "text", "next", 1), "b", `member "one": damaged rar`},

		"self-extracting zip":  {stub + zipped("one", gzipped(a)), "b a", ""},
		"self-extracting 7z":   {stub + ";!@Install@!UTF-8!\n;!@InstallEnd@!\n" + sample("ppmd.7z"), "b plain.example.com " + notes(), ""},
		"self-extracting rar":  {stub + "\x00\x00" + rarOf("one", gzipped(a)) + "a signature", "b a", ""},
		"data after a program": {stub + "\x01\x00\x02" + zipMagic + " " + a, "b a", ""},

		"tar with no end mark":   {two[:dataEnd], "a b", ""},
		"tar with half of one":   {two[:dataEnd+tarBlock], "a b", ""},
		"tar cut in its padding": {two[:dataEnd+700], "a b", ""},
		"tar with no padding":    {two[:dataEnd-tarBlock+len(b)], "a b", ""},
		"text after half a mark": {two[:dataEnd+tarBlock] + strings.Repeat(" ", 600) + a, "a b a", ""},
		"a line after a tar":     {two[:dataEnd] + a, "a b a", ""},
		"a signed checksum":      {withChecksum(patched(tarred("one", gzipped(a)), 0, "\xe9"), 0, true), "a", ""},
		"an odd field":           {withChecksum(patched(two, tarBlock+108, "nobody"), tarBlock, false), "a b", ""},
		"an odd extended header": {strings.Replace(tarred("café", gzipped(a), "two", b), " path=", " path ", 1), "a b", ""},
		"an odd extended field":  {strings.Replace(tarred("café", gzipped(a), "two", b), " path=caf", " mtime=ca", 1), "a b", ""},
		"a broken header":        {patched(two, 3*tarBlock, "?"), "a b", "damaged tar: a member's header is broken"},
		"tar cut in a header":    {two[:3*tarBlock+200], "a", "damaged tar: it breaks off"},
	})
}

// warcOf makes a record of each HTTP message.
func warcOf(messages ...string) (file string) {
	for _, message := range messages {
		file += fmt.Sprintf("WARC/1.1\r\nWARC-Target-URI: http://t\r\nContent-Type: application/http; msgtype=response\r\n"+
			"Content-Length: %d\r\n\r\n%s\r\n\r\n", len(message), message)
	}
	return file
}

func response(header, body string) string { return "HTTP/1.1 200 OK\r\n" + header + "\r\n\r\n" + body }

func chunked(s string) string {
	return fmt.Sprintf("%x;x=y\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n", 5, s[:5], len(s)-5, s[5:])
}

func harOf(bodies ...string) string {
	var entries []string
	for _, body := range bodies {
		entries = append(entries, `{"request": {"url": "http://t"}, "response": {"content": {"text": "`+
			base64.StdEncoding.EncodeToString([]byte(body))+`", "encoding": "base64"}}}`)
	}
	return `{"log": {"version": "1.2", "entries": [` + strings.Join(entries, ",") + `]}}`
}

func webCases() map[string]walkCase {
	const inChunks = "Transfer-Encoding: chunked"
	text := strings.Repeat("words ", 20) + a
	raw := deflated(text)
	long := strings.Repeat("???>>> "+a+" ", 5000)
	return map[string]walkCase{
		"chunks":         {warcOf(response(inChunks, chunked(a)), response("Location: "+b, "")), "t a t b", ""},
		"gzip in chunks": {gzipped(warcOf(response(inChunks+"\r\nContent-Encoding: gzip", chunked(gzipped(a))))), "t a", ""},
		"brotli":         {warcOf(response("Content-Encoding: br", sample("notes.txt.br"))), "t " + notes(), ""},
		"zstd":           {warcOf(response("Content-Encoding: zstd", zstdOf(a))), "t a", ""},
		"deflate": {
			warcOf(response("Content-Encoding: deflate", raw), response("Content-Encoding: deflate", raw[2:len(raw)-4])), "t a t a", "",
		},
		"decoded already": {warcOf(response(inChunks+"\r\nContent-Encoding: br", a)), "t a", ""},
		"a document":      {warcOf(response("Server: x", sample("packed.pdf"))), "t plain.example.com", ""},
		"a damaged body": {
			warcOf(response("Content-Encoding: gzip", gzipped(a)[:9]), response("Server: x", b)), "t t b",
			`member "record 1": damaged gzip`,
		},
		"no length":       {strings.Replace(warcOf(a), "Content-Length", "Size", 1), "t a", `member "record 1": damaged WARC`},
		"text about WARC": {"WARC/1.0 is a format: " + a, "a", ""},
		"HAR":             {harOf(a+" and more", gzipped(b)), "t a t b", ""},
		"HAR with escapes": {
			bom + strings.NewReplacer("Pz8/", `Pz8\/`, "+", `\u002B`).Replace(harOf(long)), "t" + strings.Repeat(" a", 5000), "",
		},
		"HAR with text": {
			`{"log":{"entries":[{"text":"` + a + `"},{"text":"Unauthorized"},{"text":""},{"text":"` + b + `"}]}}`, "a b", "",
		},
	}
}

func TestWebArchives(t *testing.T) { check(t, webCases()) }

func TestOldDeb(t *testing.T) {
	check(t, map[string]walkCase{
		"a package": {oldDebMagic + "99\n" + gzipped(tarred("control", a)) + gzipped(tarred("data", b)), "a b", ""},
		"numbers":   {oldDebMagic + "99\n" + a, "a", ""},
	})
}
