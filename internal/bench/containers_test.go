package bench

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
)

const (
	warcPeer = `
import gzip, sys
f = gzip.open(sys.argv[1])
while f.readline():
    fields = dict(line.split(b': ', 1) for line in iter(f.readline, b'\r\n'))
    head, body = f.read(int(fields[b'Content-Length'])).split(b'\r\n\r\n', 1)
    sys.stdout.buffer.write(head + gzip.decompress(body))
    f.read(4)`

	harPeer = `jq -r '.log.entries[] | .request.url, (.response.content.text | @base64d)'`
)

func gzipOf(data []byte) []byte {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	must(z.Write(data))
	must(0, z.Close())
	return out.Bytes()
}

func warcOfPages(pages [][]byte) (file []byte) {
	for i, page := range pages {
		response := append([]byte("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"), gzipOf(page)...)
		file = append(file, gzipOf(fmt.Appendf(nil, "WARC/1.1\r\nWARC-Target-URI: https://docs.example.org/%d\r\n"+
			"Content-Type: application/http\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n", i, len(response), response))...)
	}
	return file
}

func harOfPages(pages [][]byte) []byte {
	entries := make([][]byte, len(pages))
	for i, page := range pages {
		entries[i] = fmt.Appendf(nil, `{"request":{"url":"https://docs.example.org/%d"},"response":{"content":{"encoding":"base64","text":%s}}}`, i, must(json.Marshal(page)))
	}
	return fmt.Appendf(nil, `{"log":{"entries":[%s]}}`, bytes.Join(entries, []byte(",")))
}

// rarOfPages stores them as they are: no free program compresses to rar.
func rarOfPages(pages [][]byte) []byte {
	file := []byte("Rar!\x1a\x07\x01\x00")
	block := func(fields []byte) {
		fields = append(binary.AppendUvarint(nil, uint64(len(fields))), fields...)
		file = append(binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(fields)), fields...)
	}
	block([]byte{1, 0, 0})
	for i, page := range pages {
		size, sum := binary.AppendUvarint(nil, uint64(len(page))), binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(page))
		block(fmt.Appendf(nil, "\x02\x02%s\x04%s\x20%s\x00\x00\x04%04d", size, size, sum, i))
		file = append(file, page...)
	}
	block([]byte{5, 0, 0})
	return file
}

func winmailOfPages(pages [][]byte) []byte {
	file := []byte("\x78\x9f\x3e\x22\x01\x00")
	attribute := func(id uint32, value []byte) {
		var sum uint16
		for _, c := range value {
			sum += uint16(c)
		}
		file = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(append(file, 2), id), uint32(len(value)))
		file = binary.LittleEndian.AppendUint16(append(file, value...), sum)
	}
	const begin, title, data = 0x69002, 0x18010, 0x6800f
	for i, page := range pages {
		attribute(begin, make([]byte, 14))
		attribute(title, fmt.Appendf(nil, "%d.html\x00", i))
		attribute(data, page)
	}
	return file
}

// xpsOfPages makes a page of each, with a run of glyphs for each line.
func xpsOfPages(pages [][]byte) []byte {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	must(z.Create("Sequence.fdseq"))
	for i, page := range pages {
		part := []byte("<FixedPage>")
		for y, line := range bytes.Split(page, []byte("\n")) {
			part = fmt.Appendf(part, `<Glyphs OriginX="0" OriginY="%d" UnicodeString="%s"/>`, y, bytes.Map(withoutMarkup, line))
		}
		must(must(z.Create(fmt.Sprintf("Pages/%d.fpage", i))).Write(append(part, "</FixedPage>"...)))
	}
	must(0, z.Close())
	return file.Bytes()
}

func withoutMarkup(r rune) rune {
	if r < ' ' || r == '<' || r == '>' || r == '&' || r == '"' {
		return ' '
	}
	return r
}

// BenchmarkContainers packs the pages of Python's library reference in each format.
func BenchmarkContainers(b *testing.B) {
	need(b, formatPages, "/usr/bin/python3", "jq", "bsdtar", "tnef", "unzip", "rg", "awk")
	sniffer := example(b, "sniffer")
	var pages [][]byte
	for _, name := range must(filepath.Glob(formatPages + "/library/*.html")) {
		pages = append(pages, must(os.ReadFile(name)))
	}
	for _, c := range []struct {
		name, peer string
		pack       func([][]byte) []byte
	}{
		{"WARC", `/usr/bin/python3 -c "$2" "$f"`, warcOfPages},
		{"HAR", harPeer + ` "$f"`, harOfPages},
		{"rar-stored", `bsdtar -xOf "$f"`, rarOfPages},
		{"winmail.dat", `{ tnef --overwrite -C "$3" "$f" && cat "$3"/*; }`, winmailOfPages},
		{"XPS", `unzip -p "$f"`, xpsOfPages},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			must(0, os.WriteFile(filepath.Join(dir, "file"), c.pack(pages), 0o600))
			raceFormat(b, sniffer, dir, c.peer+" | "+tallyHosts, warcPeer, b.TempDir())
		})
	}
}

// BenchmarkOutlook reads five copies of each public .msg sample.
func BenchmarkOutlook(b *testing.B) {
	samples := os.Getenv("URLTRACK_SAMPLES")
	if samples == "" {
		b.Skip("URLTRACK_SAMPLES does not name the folder of samples")
	}
	need(b, "msgconvert", "rg", "awk")
	dir := b.TempDir()
	shell(b, `for f in "$1"/*.msg; do for i in {1..5}; do cp "$f" "$2/$i$(basename "$f")"; done; done`, samples, dir)
	raceFormat(b, example(b, "sniffer"), dir, `msgconvert --outfile - "$f" | `+tallyHosts)
}
