package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const officePeer = `
import collections, re, sys
path = sys.argv[1]
if path.endswith('xlsx'):
    import openpyxl
    texts = (str(cell) for sheet in openpyxl.load_workbook(path, read_only=True) for row in sheet.values for cell in row)
elif path.endswith('docx'):
    import docx
    texts = (paragraph.text for paragraph in docx.Document(path).paragraphs)
elif path.endswith('pptx'):
    import zipfile, xml.etree.ElementTree as xml
    deck = zipfile.ZipFile(path)
    slides = (xml.parse(deck.open(name)) for name in deck.namelist() if name.startswith('ppt/slides/slide'))
    texts = (''.join(p.itertext()) for slide in slides for p in slide.iterfind('.//{*}p'))
else:
    from odf import opendocument, teletype, text
    texts = map(teletype.extractText, opendocument.load(path).getElementsByType(text.P))
print(collections.Counter(re.findall(r'(?i)https?://([a-z0-9._-]+)', '\n'.join(texts))))`

// slidesOf returns a flat OpenDocument presentation with 200 lines of text to a slide.
func slidesOf(text string) []byte {
	const urn = "urn:oasis:names:tc:opendocument:xmlns:"
	deck := fmt.Appendf(nil, `<?xml version="1.0"?><office:document xmlns:office="%soffice:1.0" xmlns:draw="%[1]sdrawing:1.0" xmlns:text="%[1]stext:1.0"
		office:mimetype="application/vnd.oasis.opendocument.presentation"><office:body><office:presentation>`, urn)
	for lines := range slices.Chunk(strings.Split(strings.TrimSpace(text), "\n"), 200) {
		deck = fmt.Appendf(deck, "<draw:page><draw:frame><draw:text-box><text:p>%s</text:p></draw:text-box></draw:frame></draw:page>",
			strings.Join(lines, "</text:p><text:p>"))
	}
	return append(deck, "</office:presentation></office:body></office:document>"...)
}

// BenchmarkOffice races Python's reader of each format: openpyxl, odfpy and python-docx.
func BenchmarkOffice(b *testing.B) {
	const modules = "/usr/lib/python3/dist-packages/"
	need(b, "soffice", modules+"openpyxl", modules+"odf", modules+"docx")
	sniffer, convert := example(b, "sniffer"), converter(b)
	for _, c := range []struct{ format, source string }{
		{"xlsx", "list.csv"}, {"ods", "list.csv"}, {"docx", "list.txt"}, {"odt", "list.txt"}, {"pptx", "list.fodp"}, {"odp", "list.fodp"},
	} {
		b.Run(c.format, func(b *testing.B) {
			raceFormat(b, sniffer, convert(b, c.source, c.format), `/usr/bin/python3 -c "$2" "$f"`, officePeer)
		})
	}
}

// converter returns a function that has LibreOffice save a list of 20,000 URLs in a folder of its own.
func converter(b *testing.B) func(b *testing.B, source, format string) (dir string) {
	work := b.TempDir()
	var table strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&table, "%d,Item %[1]d of the list,https://shop%d.example.com/item/%[1]d,%[2]d.5\n", i, i%997)
	}
	for _, name := range []string{"list.csv", "list.txt"} {
		must(0, os.WriteFile(filepath.Join(work, name), []byte(table.String()), 0o600))
	}
	must(0, os.WriteFile(filepath.Join(work, "list.fodp"), slidesOf(table.String()), 0o600))
	return func(b *testing.B, source, format string) string {
		dir := b.TempDir()
		run(b, "soffice", "-env:UserInstallation=file://"+work, "--headless", "--convert-to", format, "--outdir", dir, filepath.Join(work, source))
		return dir
	}
}

// BenchmarkOlderOffice races the usual converters, which give the text but not the links' targets.
func BenchmarkOlderOffice(b *testing.B) {
	need(b, "soffice", "catdoc", "xls2csv", "strings", "unrtf", "unzip", "rg", "awk")
	sniffer, convert := example(b, "sniffer"), converter(b)
	for _, c := range []struct{ format, source, peer string }{
		{"doc", "list.txt", "catdoc -w"}, {"xls", "list.csv", "xls2csv"}, {"ppt", "list.fodp", "strings -e l"}, // catppt finds no text in what LibreOffice writes
		{"rtf", "list.txt", "unrtf --text"}, {"epub", "list.txt", "unzip -p"},
	} {
		b.Run(c.format, func(b *testing.B) {
			raceFormat(b, sniffer, convert(b, c.source, c.format), c.peer+` "$f" | `+tallyHosts)
		})
	}
}
