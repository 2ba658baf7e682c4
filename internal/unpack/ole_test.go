package unpack

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/mapi"
	"github.com/urltrack/urltrack/internal/unpack/ole"
)

func wide(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = le.AppendUint16(out, unit)
	}
	return string(out)
}

func padded(s string, size int) string { return s + strings.Repeat("\x00", -len(s)&(size-1)) }

// compound makes a compound file of paths and contents, given in turn.
func compound(streams ...string) string {
	const sector, miniSector, none, endOfChain = 4096, 64, -1, -2
	type entry struct {
		name                  string
		kind                  byte
		next, child, at, size int
	}
	var mini, body, miniTable string
	table := u32(-3) // its own sector, which comes first
	store := func(area, table *string, size int, content string) (first int) {
		if content == "" {
			return endOfChain
		}
		first, content = len(*table)/4, padded(content, size)
		for i := 1; i < len(content)/size; i++ {
			*table += u32(first + i)
		}
		*table, *area = *table+u32(endOfChain), *area+content
		return first
	}
	entries, index := []entry{{name: "Root Entry", kind: 5, next: none, child: none}}, map[string]int{"": 0}
	for i := 0; i < len(streams); i += 2 {
		path := ""
		for name := range strings.SplitSeq(streams[i], "/") {
			parent := index[path]
			if path += "/" + name; index[path] == 0 {
				index[path], entries = len(entries), append(entries, entry{name: name, kind: 1, next: none, child: none})
				last := &entries[parent].child
				for *last != none {
					last = &entries[*last].next
				}
				*last = index[path]
			}
		}
		e, content := &entries[index[path]], streams[i+1]
		if e.kind, e.size = 2, len(content); len(content) < sector {
			e.at = store(&mini, &miniTable, miniSector, content)
		} else {
			e.at = store(&body, &table, sector, content)
		}
	}
	entries[0].at, entries[0].size = store(&body, &table, sector, mini), len(mini)
	var directory strings.Builder
	for _, e := range entries {
		directory.WriteString(padded(wide(e.name)+"\x00", 64) + u16(2*len(e.name)+2) + string([]byte{e.kind, 1}) + u32(none) +
			u32(e.next) + u32(e.child) +
			strings.Repeat("\x00", 36) + u32(e.at) + u32(e.size) + u32(0))
	}
	header := ole.Magic + strings.Repeat("\x00", 16) + u16(0x3e) + u16(4) + "\xfe\xff" + u16(12) + u16(6) + strings.Repeat("\x00", 10) +
		u32(1) +
		u32(store(&body, &table, sector, directory.String())) + u32(0) + u32(sector) +
		u32(store(&body, &table, sector, miniTable)) + u32((len(miniTable)+sector-1)/sector) + u32(endOfChain) + u32(0) + u32(0)
	return padded(header, sector) + padded(table, sector) + body
}

// streamsOf returns the named streams of a compound file, as compound takes them.
func streamsOf(file string, names ...string) (streams []string) {
	budget := &limit.Budget{Context: context.Background()}
	defer budget.ReleaseTo(0)
	root := must(ole.Open(io.NewSectionReader(strings.NewReader(file), 0, int64(len(file))), budget))
	for _, name := range names {
		streams = append(streams, name, string(must(root.Get(name).Bytes())))
	}
	return streams
}

func inside(storage string, streams ...string) []string {
	streams = slices.Clone(streams)
	for i := 0; i < len(streams); i += 2 {
		streams[i] = storage + "/" + streams[i]
	}
	return streams
}

// wordOf makes a document of one piece. What is in brackets is a tracked deletion, and braces and | mark a field.
func wordOf(text, template string) []string {
	const textAt, stylesAt = 1024, 512
	start := strings.Index(text, "[")
	end := strings.Index(text, "]") - 1
	text = strings.NewReplacer("[", "", "]", "", "{", "\x13", "|", "\x14", "}", "\x15").Replace(text)
	page := strings.Repeat("\x00", 512)
	if start >= 0 {
		page = patched(patched(patched(page, 0, u32(textAt+2*start)+u32(textAt+2*end)+"\x10"), 32, "\x03\x00\x08\x81"), 511, "\x01")
	}
	var table string
	list := strings.Repeat("\x00", 8*51)
	for i, structure := range [...]string{
		12: u32(0) + u32(0) + u32(stylesAt/512),
		32: "\xff\xff" + u16(18) + u16(0) + u16(0) + u16(len(template)) + wide(template),
		33: "\x02" + counted(u32(0)+u32(len(text))+u16(0)+u32(textAt)+u16(0)),
	} {
		list, table = patched(list, 8*i, u32(len(table))+u32(len(structure))), table+structure
	}
	header := padded("\xec\xa5"+u16(0xc1), 32) + u16(0) + u16(0) + u16(51) + list
	return []string{"WordDocument", padded(header, 512) + page + wide(text), "0Table", table}
}

func biff(kind int, data string) string { return u16(kind) + u16(len(data)) + data }

func workbookOf(globals, cells string) []string {
	return []string{"Workbook", biff(0x809, u16(0x600)+u16(5)) + biff(0x85, u32(0)+u16(0)) + globals + biff(10, "") +
		biff(0x809, u16(0x600)+u16(16)) + cells + biff(10, "")}
}

func narrow(s string) string { return u16(len(s)) + "\x00" + s }

func moniker(url string) string {
	return "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b" + counted(wide(url+"\x00"))
}

func hyperlinkObject(url string) string { return strings.Repeat("\x00", 20) + u32(3) + moniker(url) }

func packaged(name, content string) string {
	return u16(2) + name + "\x00C:\\" + name + "\x00" + u32(3<<16) + counted("C:\\t\x00") + counted(content)
}

// macroOf stores a module with no copies in it.
func macroOf(source string) string {
	var chunk string
	for group := range slices.Chunk([]byte("Attribute VB_Name = \"M\"\r\n"+source), 8) {
		chunk += "\x00" + string(group)
	}
	return "compiled\x01" + u16(0xb000|(len(chunk)-1)) + chunk
}

const xmp = `<x:xmpmeta xmlns:x="http://ns.example" xmlns='http://ns.example'><!DOCTYPE x PUBLIC "-//X" "http://dtd.example"> `

func oleCases() map[string]walkCase {
	word := wordOf(a+"\r", "")
	cell := func(row, index int) string { return biff(0xfd, u16(row)+u16(0)+u16(0)+u32(index)) }
	formula := func(tokens string) string { return biff(6, strings.Repeat("\x00", 20)+u16(len(tokens))+tokens) }
	text := func(s string) string { return "\x17" + string(rune(len(s))) + "\x00" + s }
	shape := u16(0xf) + u16(0xf004) + u32(999) + u16(1<<4|3) + u16(0xf00b) + counted(u16(0xc382)+counted(hyperlinkObject(b)))
	return map[string]walkCase{
		"fields": {
			compound(wordOf(`{ HYPERLINK "http://a" |http://a} {INCLUDEPICTURE "http://b" \d|} {ADDIN "http://no"}`, "")...), "a b", "",
		},
		"a command":    {compound(wordOf(`{DDEAUTO cmd "/c get http://a now"}`, "")...), "a", ""},
		"nested field": {compound(wordOf(`{HYPERLINK "http://a/{PAGE|7}"|here}`, "")...), "a/7", ""},
		"a deletion":   {compound(wordOf("http://[old]a\x1fb\x1ec\x07x", "")...), "ab-c", ""},
		"a template":   {compound(wordOf("text", b)...), "b", ""},
		"Word 95":      {compound("WordDocument", padded("\xdc\xa5"+u16(0x68), 8)+strings.Repeat("\x00", 16)+u32(32)+u32(40)+a), "a", ""},
		"locked text":  {compound(word[0], patched(word[1], 11, "\x01"), word[2], word[3]), "", "encrypted"},
		"no table":     {compound(word[:2]...), "", "damaged Word document"},
		"objects": {compound(slices.Concat(word, inside("ObjectPool",
			"_1/\x01Ole10Native", counted(packaged("x.gz", gzipped(xmp+b))), "_2/Package", docx(run("http://c")), "_3/\x01Ole",
			"..."+moniker("http://d"),
			"_3/\x02OlePres000", "http://picture"), inside("MsoDataStore", "x/Item", "http://schema"))...), "a b c d", ""},
		"macros": {
			compound(slices.Concat(word, inside("Macros", "PROJECT", "ID=1", "VBA/Module1", macroOf(`Fetch "http://b"`)))...), "a b", "",
		},
		"macros, docm": {docx("", "word/vbaProject.bin", compound("PROJECT", "", "VBA/Module1", macroOf(`Fetch "http://b"`))), "b", ""},
		"unknown kind": {compound("\x05SummaryInformation", b, "Contents", xmp+a), "a", ""},

		"a string over two records": {
			compound(workbookOf(biff(0xfc, u32(0)+u32(0)+narrow("x")+u16(9)+"\x00http:")+biff(0x3c, "\x01"+wide("//ab")),
				cell(0, 1)+cell(1, 1))...), "ab ab", "",
		},
		"a cell's link": {compound(workbookOf(biff(0xfc, u32(0)+u32(0)+narrow(a)), cell(0, 0)+cell(1, 0)+
			biff(0x1b8, u32(0)+u32(0)+hyperlinkObject(a))+biff(0x1b8, u32(5)+u32(0)+hyperlinkObject(b)))...), "a a b", ""},
		"compiled formulas": {
			compound(workbookOf("", formula(text(a)+text("x")+"\x42\x02"+u16(359))+
				formula(text("http://cut.")+"\x44....\x08\x42\x01"+u16(359))+formula(text(b)))...), "a", "",
		},
		"a linked shape": {compound(workbookOf("", biff(0xec, shape))...), "b", ""},
		"outside data": {
			compound(workbookOf(biff(0x1ae, u16(1)+narrow("\x01\x05\x08http://a\x03x.xls")), biff(0xdc, "")+biff(0xcd, narrow(b)))...),
			"a/x.xls b", "",
		},
		"locked cells":    {compound(workbookOf(biff(0x2f, "key"), "")...), "", "encrypted"},
		"a sheet missing": {compound(workbookOf(biff(0x85, u32(0)+u16(0)), "")...), "", "damaged workbook"},
		"locked slides": {
			compound("PowerPoint Document", "x", "Current User", strings.Repeat("\x00", 12)+"\xdf\xc4\xd1\xf3"), "", "encrypted",
		},
		"slides lost": {compound("PowerPoint Document", u16(0)+u16(4008)+counted(a+"\r")), "a", "damaged presentation"},
	}
}

func TestCompoundFiles(t *testing.T) { check(t, oleCases()) }

const (
	tagSubject, tagHeader, tagBody, tagRTF, tagHTML = 0x0037, 0x007d, 0x1000, 0x1009, 0x1013
	tagData, tagName                                = 0x3701, 0x3707

	attBody, attData, attTitle, attBegin, attProperties = 0x800c, 0x800f, 0x8010, 0x9002, 0x9003
)

func msgText(tag int, s string) []string {
	return []string{fmt.Sprintf("__substg1.0_%04X001F", tag), wide(s)}
}
func msgData(tag int, s string) []string {
	return []string{fmt.Sprintf("__substg1.0_%04X0102", tag), s}
}

func msgAttachment(n int, name string, streams ...string) []string {
	return inside(fmt.Sprintf("__attach_version1.0_#%08X", n), append(msgText(tagName, name), streams...)...)
}

// packedRTF takes `{\rtf1` from the preset dictionary, and stores the rest as it is.
func packedRTF(rest string) string {
	packed := "\x01\x00\x04" + rest[:7]
	for group := range slices.Chunk([]byte(rest[7:]), 8) {
		packed += "\x00" + string(group)
	}
	return u32(12+len(packed)) + u32(6+len(rest)) + "LZFu" + u32(0) + packed
}

func attribute(id int, value string) string {
	return "\x01" + u16(id) + u16(0) + counted(value) + u16(0)
}

func tnefOf(attributes ...string) string {
	return mapi.TNEFMagic + u16(1) + strings.Join(attributes, "")
}

func outlookCases() map[string]walkCase {
	rtf := packedRTF(` http://{\b a}}`)
	list := u32(3) + u16(3) + u16(0x17) + u32(1) +
		u16(0x1f) + u16(0x8000) + strings.Repeat("g", 16) + u32(0) + u32(0x8208) + u32(1) + counted(wide("http://c")) +
		u16(0x102) + u16(tagRTF) + u32(1) + padded(counted(rtf), 4)
	return map[string]walkCase{
		"three bodies": {
			compound(slices.Concat(msgText(tagBody, "http://c"), msgData(tagRTF, rtf), msgData(tagHTML, xmp+b))...), "b a c", "",
		},
		"a header": {
			compound(msgText(tagHeader, "Microsoft Mail Internet Headers Version 2.0\r\nList-Help: <http://\r\n a>\r\n")...), "a", "",
		},
		"attachments": {compound(slices.Concat(msgText(tagSubject, "http://c"), msgAttachment(0, "x.gz", msgData(tagData, gzipped(a))...),
			msgAttachment(1, "Fwd", inside("__substg1.0_3701000D", msgText(tagBody, b)...)...))...), "c a b", ""},
		"a bad attachment": {compound(msgAttachment(0, "x.lz", msgData(tagData, lzip)...)...), "", `member "x.lz": lzip`},
		"broken RTF":       {compound(slices.Concat(msgText(tagBody, b), msgData(tagRTF, rtf[:len(rtf)-3]))...), "b", "damaged RTF"},
		"winmail.dat": {tnefOf(attribute(attProperties, list), attribute(attBegin, ""), attribute(attTitle, "x.gz\x00"),
			attribute(attData, gzipped(b)),
			attribute(attBegin, ""), attribute(attData, tnefOf(attribute(attBody, "http://d")))) + "\r\n", "a c b d", ""},
		"winmail.dat cut": {tnefOf(attribute(attBody, a+" http://cut"))[:30], "a", "damaged winmail.dat"},
		"rights managed":  {"\x76\xe8\x04\x60\xc4\x11\xe3\x86...", "", "encrypted"},
	}
}

func TestOutlook(t *testing.T) { check(t, outlookCases()) }

func rtfCases() map[string]walkCase {
	rtf := func(s string) string { return `{\rtf1\ansi{\fonttbl{\f0\fcharset0 http://font;}}` + s + "}" }
	object := func(format int, topic, native string) string {
		return `{\object{\*\objclass x}{\*\objdata ` +
			hex.EncodeToString([]byte(u32(0x501)+u32(format)+counted("x\x00")+counted(topic)+u32(0)+counted(native))) + "}}"
	}
	return map[string]walkCase{
		"styles and escapes": {rtf("ht{\\b tp}:\r\n//\\'61\\u98?\\uc2\\u99\\'3f\\'3f\\-\\_d\\tab x\\par " + b), "abc-d b", ""},
		"a field":            {rtf(`{\field{\*\fldinst{HYPER}{LINK "http://a" \\l "x"}}{\fldrslt http://b}}`), "b a#x", ""},
		"its own link":       {rtf(`{\field{\*\fldinst HYPERLINK http://a}{\fldrslt{http://}{a}}}`), "a", ""},
		"what is not shown": {
			rtf(`{\info{\title http://no}}{\*\xmlnstbl{\xmlns1 http://no}}{\*\new http://no}{\pict 00\bin2 }}}http://a{\deleted b}c`),
			"ac", "",
		},
		"a byte-order mark": {bom + rtf(`http://{a}`), "a", ""},
		"a template":        {rtf(`{\*\template http://a}`), "a", ""},
		"a shape": {
			rtf(`{\shp{\*\shpinst{\sp{\sn pihlShape}{\sv{\*\hl{\hlfr http://a}{\hlsrc http://a}}}}{\shptxt http://b}}{\shprslt ` +
				`http://b}}`), "a b", "",
		},
		"objects": {
			rtf(object(2, "", packaged("x.gz", gzipped(a))) + object(1, b+"\x00", "") +
				object(2, "", compound("\x01Ole", moniker("http://c")))), "a b c", "",
		},
		"wrapped HTML": {
			rtf(`\fromhtml1{\*\htmltag1 <html xmlns="http://no">` +
				`<a href="http://a">}\htmlrtf{\field{\*\fldinst HYPERLINK http://a}}\htmlrtf0 http://b`), "a b", "",
		},
		"text after it":      {rtf(a) + "\x00\r\n" + b, "a b", ""},
		"cut":                {`{\rtf1 http://a http://cu`, "a", "damaged RTF: its end is missing"},
		"nested without end": {`{\rtf1` + strings.Repeat("{", 1e5), "", "limit passed: RTF groups"},
	}
}

func TestRTF(t *testing.T) { check(t, rtfCases()) }

func TestCodePages(t *testing.T) {
	for file, want := range map[string]string{
		`{\rtf1\ansicpg1251 \'f0\'f4}`:                                                       "рф",
		`{\rtf1{\fonttbl{\f1\fcharset128 x;}}\f1 \'93\'fa\'8c\'ea}`:                          "日語",
		`{\rtf1\deff1{\fonttbl{\f0\fcharset0 x;}{\f1\fcharset204 x;}}\'f0\f0\'f0\plain\'f0}`: "рðр",
		`{\rtf1\ansicpg1251{\fonttbl{\f0\fcharset1 x;}{\f1\cpg1253 x;}}\f0\'f0\f1\'f0}`:      "рπ",
		`{\rtf1 \u-10179?\u-8704?}`:                                                          "😀",
	} {
		if got := visible(t, file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	if got := string(codepage.Append(nil, []byte("\xb1"), 28592)); got != "ą" {
		t.Errorf("ISO 8859-2: got %q", got)
	}
}

// The readers of compound files are fuzzed a stream at a time, as most changes to a whole file only break its directory.

func FuzzWord(f *testing.F) {
	for _, s := range [][]string{wordOf(`{HYPERLINK "http://a"|b[c]d}`, b), streamsOf(sample("made/lure.doc"), "WordDocument", "1Table")} {
		f.Add(s[1], s[3])
	}
	f.Fuzz(func(t *testing.T, main, table string) {
		fuzzOnce(t, compound("WordDocument", main, "0Table", table, "1Table", table, "VBA/M", table))
	})
}

func FuzzWorkbook(f *testing.F) {
	f.Add(streamsOf(sample("sheet.xls"), "Workbook")[1])
	f.Fuzz(func(t *testing.T, stream string) { fuzzOnce(t, compound("Workbook", stream)) })
}

func FuzzPresentation(f *testing.F) {
	content, _ := Decompress(context.Background(), strings.NewReader(sample("slides.ppt.gz")))
	defer content.Close()
	s := streamsOf(string(must(io.ReadAll(content))), "PowerPoint Document", "Current User")
	f.Add(s[1], s[3], "")
	f.Fuzz(func(t *testing.T, document, user, properties string) {
		fuzzOnce(t, compound(s[0], document, s[2], user, "\x05DocumentSummaryInformation", properties))
	})
}

func FuzzRTF(f *testing.F)     { fuzzCases(f, rtfCases()) }
func FuzzOutlook(f *testing.F) { fuzzCases(f, outlookCases()) }
func FuzzOLE(f *testing.F)     { fuzzCases(f, oleCases()) }

func TestDamageThatNoChecksumShows(t *testing.T) {
	const sector = 4096
	zeros, cell := strings.Repeat("\x00", 512), biff(0xfd, u32(0)+u16(0)+u32(1))
	// The stream has sectors 1 to 9, and the table that chains them is the file's second.
	long := compound("Contents", padded(a+" ", sector)+strings.Repeat(" ", 8*sector))
	slide := u16(0) + u16(4008) + counted(a+"\r"+strings.Repeat(" ", 99))
	wiped := u16(0xf) + u16(1006) + counted(slide+zeros)
	directory := u16(0) + u16(6002) + counted(u32(3<<20|1)+u32(0)+u32(0)+u32(0))
	edit := u16(0) + u16(4085) + counted(u32(0)+u32(0)+u32(0)+u32(len(slide)))
	check(t, map[string]walkCase{
		"sectors in a loop": {patched(long, sector+4*4, u32(1)), "a", `member "Contents": damaged Office file`},
		"one slide listed thrice": {compound("PowerPoint Document", slide+directory+edit,
			"Current User", zeros[:16]+u32(len(slide+directory))), "a", "damaged presentation"},
		"wiped text": {compound(wordOf(a+" http://cut"+zeros+" "+b+"\r", "")...), "a b", "damaged Word document"},
		"wiped text of Word 6": {compound("WordDocument", padded("\xdc\xa5"+u16(104), 8)+zeros[:16]+u32(32)+u32(600)+
			a+" "+zeros+zeros), "a", "damaged Word document"},
		"a wiped header": {patched(sample("letter.doc"), sector, strings.Repeat(zeros, 8)), "", "damaged Word document"},
		"a wiped slide": {compound("PowerPoint Document", wiped+u16(0)+u16(6002)+counted(u32(1<<20|1)+u32(0))+
			u16(0)+u16(4085)+counted(u32(0)+u32(0)+u32(0)+u32(len(wiped))),
			"Current User", zeros[:16]+u32(len(wiped)+16)), "a", "damaged presentation: some"},
		"wiped records": {
			compound(workbookOf(biff(0xfc, u32(2)+u32(2)+narrow("x")+narrow(a)), cell+zeros)...), "a", "damaged workbook",
		},
		"wiped strings": {
			compound(workbookOf(biff(0xfc, u32(3)+u32(3)+narrow("x")+narrow(a)+zeros), cell)...), "a", "damaged workbook",
		},
		"a missing string":  {compound(workbookOf(biff(0xfc, u32(2)+u32(2)+narrow(a)), cell)...), "", "damaged workbook"},
		"cut in the header": {long[:20], "", "damaged Office file"},
		"cut in a host":     {long[:sector] + a + " http://cut", "a", "damaged Office file"},
	})
}

func TestDecodingAMessageIsCharged(t *testing.T) {
	file := tnefOf(attribute(attBody, strings.Repeat("\x80", limit.MaxHeld/6)), attribute(attBegin, ""), attribute(attData, a))
	if got, err := found(strings.NewReader(file)); got != "a" || !limit.Passed(err) {
		t.Errorf("found %q with error %v", got, err)
	}
}
