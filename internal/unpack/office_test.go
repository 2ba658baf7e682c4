package unpack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// These files have the forms that Microsoft Office writes and LibreOffice does not.

const namespace = ` xmlns:w="http://schemas.example"`

func ooxml(part, content string, more ...string) string {
	dir, base, _ := strings.Cut(part, "//")
	return zipped(slices.Concat([]string{
		"[Content_Types].xml", "<Types" + namespace + "/>",
		dir + "/" + base, "<?xml version='1.0'?><root" + namespace + ">" + content + "</root>",
	}, more)...)
}

func rels(name string) []string {
	return []string{name, `<Relationships><Relationship Id="r1" Type="http://schemas.example/hyperlink" Target="http://link"/>
		<Relationship Id="r2" Type="http://schemas.example/image" Target="media/image.png"/></Relationships>`}
}

func docx(body string, more ...string) string {
	return ooxml("word//document.xml", "<w:p>"+body+"</w:p>", more...)
}

func run(s string) string { return "<w:r><w:t>" + s + "</w:t></w:r>" }

func field(code, shown string) string {
	code = strings.ReplaceAll(code, "|", "</w:instrText></w:r><w:r><w:instrText>")
	return `<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>` + code + `</w:instrText><w:fldChar w:fldCharType="separate"/></w:r>` +
		shown + `<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

func xlsx(cells, after string) string {
	return ooxml("xl/worksheets//sheet1.xml", "<sheetData><row>"+cells+"</row></sheetData>"+after,
		append(rels("xl/worksheets/_rels/sheet1.xml.rels"), "xl/sharedStrings.xml",
			`<sst><si><t>http://unused</t></si><si><r><t>http://li</t></r><r><t>nk</t></r><rPh><t>ruby</t></rPh></si></sst>`)...)
}

func odt(body string) string {
	return zipped("mimetype", "application/vnd.oasis.opendocument.text", "content.xml", "<root"+namespace+">"+body+"</root>")
}

func epubOf(chapter string, more ...string) string {
	return zipped(append([]string{"META-INF/container.xml", "<container" + namespace + "/>", "book.opf",
		`<package><identifier>http://id</identifier><item href="one%20two" media-type="application/xhtml+xml"/></package>`,
		"one two", `<!DOCTYPE html PUBLIC "" "http://dtd"><html` + namespace + `><title/>` + chapter}, more...)...)
}

func xpsOf(page string) string {
	return zipped("Sequence.fdseq", "<x"+namespace+"/>", "Pages/1.fpage", "<FixedPage"+namespace+">"+page+"</FixedPage>")
}

func glyphs(x, y int, text string) string {
	return fmt.Sprintf(`<Glyphs FontRenderingEmSize="10" OriginX="%d" OriginY="%d" UnicodeString="%s"/>`, x, y, text)
}

func external(name, kind, target string) []string {
	return []string{name, `<Relationships><Relationship Id="r1" Type="http://schemas.example/` + kind + `" Target="` + target +
		`" TargetMode="External"/></Relationships>`}
}

// related is a list of relationships to parts, given as kinds and targets in turn.
func related(kindsAndTargets ...string) (list string) {
	for pair := range slices.Chunk(kindsAndTargets, 2) {
		list += `<Relationship Type="http://purl.oclc.org/ooxml/relationships/` + pair[0] + `" Target="` + pair[1] + `"/>`
	}
	return "<Relationships>" + list + "</Relationships>"
}

func officeCases() map[string]walkCase {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	linked := rels("word/_rels/document.xml.rels")
	link := func(s string) string { return `<w:hyperlink r:id="r1">` + run(s) + `</w:hyperlink>` }
	slideRun := func(s string) string {
		return `<a:r><a:rPr><a:hlinkClick r:id="r1"/></a:rPr><a:t>` + s + `</a:t></a:r>`
	}
	return map[string]walkCase{
		"field":            {docx(field(` HYPER|LINK \o "tip" "http://|a" \l "top"`, run("here"))), "a#top", ""},
		"field of its own": {docx(field(`HYPERLINK "http://a/"`, run(a)) + run("nd")), "a/", ""},
		"fields nested":    {docx(field(`HYPERLINK http://a`, run("http:")+field("PAGE", run("//a")))), "a", ""},
		"other fields":     {docx(field(`ADDIN {"schema":"http://schemas.example"}`, run(b))), "b", ""},
		"simple field":     {docx(`<w:fldSimple w:instr="HYPERLINK &quot;http://a&quot;">` + run(b) + `</w:fldSimple>`), "b a", ""},
		"link in pieces":   {docx(link("HTTP://li")+link("nk"), linked...), "link", ""},
		"link on a part":   {docx(run("(http://")+link("link")+run(")"), linked...), "link", ""},
		"link on a longer": {docx(link("http://link/more"), linked...), "link/more link", ""},
		"links in a list":  {docx(link("one")+"</w:p><w:p>"+link("two"), linked...), "link link", ""},
		"link not in use":  {docx(run(a), linked...), "a", ""},
		"imported HTML":    {docx("", "chunk1.html", a, "word/afchunk2.dat", b), "a b", ""},
		"UTF-16":           {docx("", "word/footer1.xml", must(utf16.String(`<?xml version="1.0" encoding="UTF-16"?>`+run(a)))), "a", ""},
		"endless text":     {docx(run(a+" ") + run(strings.Repeat("x", 9<<20))), "a", `member "word/document.xml": limit passed`},
		"a word folder":    {zipped("x.rels", "", "word/list.txt", a, "readme", b), "a b", ""},
		"formulas": {xlsx(`<c><f>IF(A1,HYPERLINK("http://a","http://a"),hyperlink("http://b"))</f></c><c>`+
			`<f>HYPERLINK(CONCATENATE("http://c/",A1),"x")</f></c>`+
			`<c><f>HYPERLINK("http://cut."&amp;A1)</f></c><c><f>LEFT(A1,9)="http://no"</f></c>`, ""), "a b c/", ""},
		"deleted":          {docx(run("http://a")+`<w:del>`+link("x")+`</w:del><w:ins>`+run("b")+`</w:ins>`, linked...), "ab", ""},
		"hyphen and break": {docx(`<w:t>http://a</w:t><w:noBreakHyphen/><w:t>b</w:t><w:br/><w:t><![CDATA[http://c]]></w:t>`), "a-b c", ""},
		"embedded": {
			docx("", "word/embeddings/sheet.xlsx", docx(run(a)), "word/media/image.png", b, "docProps/app.xml", b), "a", "",
		},
		"cut": {docx("", "word/footer1.xml", "<w:p>"+run(a+" http://cu")), "a", `member "word/footer1.xml": damaged XML`},
		"slide": {
			ooxml("ppt/slides//slide1.xml", "<a:p>"+slideRun("http://")+slideRun("link")+"</a:p>",
				rels("ppt/slides/_rels/slide1.xml.rels")...), "link", "",
		},
		"shared strings": {xlsx(`<c r="A1" t="s"><v>1</v></c><c r="B1" t="s"><v>1</v></c><c r="C1"><v>1</v></c>`,
			`<hyperlinks><hyperlink ref="A1:A2" r:id="r1"/><hyperlink ref="C1" r:id="r1"/></hyperlinks>`), "link link link", ""},
		"inline string": {
			xlsx(`<c t="inlineStr"><is><r><t>http://</t></r><r><t>a_x000D_</t></r></is></c>`, `<hyperlink ref="B2" r:id="r1"/>`), "a link",
			"",
		},
		"shared formula": {xlsx(`<c t="str"><f t="shared" si="0">HYPERLINK("http://a/"&amp;B1,"x")</f><v>x</v></c><c t="str">`+
			`<f t="shared" si="0"/><v>x</v></c>`,
			`<headerFooter><oddFooter>&amp;Chttp://b</oddFooter></headerFooter>`), "a/ a/ b", ""},
		"repeats": {
			odt(`<t:table-row t:number-rows-repeated="1048576"><t:table-cell t:number-columns-repeated="1024"/></t:table-row><t:p>` + a +
				`</t:p>`), "a", "",
		},
		"repeat bomb": {
			odt(`<t:table-row t:number-rows-repeated="2000000000"><t:p>` + a + `</t:p></t:table-row>`), "a",
			`member "content.xml": limit passed`,
		},
		"a linked picture": {
			docx(field(`INCLUDEPICTURE "http://a"`, `<a:blip r:link="r1"/>`), external("word/_rels/document.xml.rels", "image", a)...),
			"a", "",
		},
		"a frame":          {docx("", external("word/_rels/webSettings.xml.rels", "frame", a)...), "a", ""},
		"an odd link":      {docx(`<v:oval r:href="r1"/>`, linked...), "link", ""},
		"a web query":      {ooxml("xl//connections.xml", `<webPr url="http://a"/>`), "a", ""},
		"a web service":    {xlsx(`<c><f>_xlfn.WEBSERVICE("http://a")</f></c>`, ""), "a", ""},
		"a drawing":        {ooxml("visio/pages//page1.xml", `<Text>http://<cp/>a</Text><Cell N="Address" V="http://b"/>`), "a b", ""},
		"an embedded page": {docx("", "word/embeddings/x.bin", xmp+a), "a", ""},
		"a form's field":   {odt(`<f:text f:current-value="http://a" f:value="http://b"/><f:textarea f:value="http://c"/>`), "a c", ""},
		"controls": {
			docx("", "word/activeX/activeX1.bin", compound("contents", a), "word/activeX/activeX2.xml", `<x:ocxPr x:value="http://b"/>`),
			"b a", "",
		},
		"a linked section": {odt(`<t:section-source x:href="http://a"/><d:image x:href="Pictures/1.png"/>`), "a", ""},
		"EPUB": {epubOf(`<p>http://<b>a</b><p><a href="http://b">http://b</a><img src="http://c"><link rel="schema.DC" href="http://no">`,
			"x.css", `@namespace e url(http://no); /* http://no */ @import "http://d"; p { background: url('http://e') }`, "x.png", xmp),
			"a b c d e", ""},
		"EPUB with DRM": {epubOf(a, "META-INF/encryption.xml", `<e><CipherReference URI="one%20two"/></e>`), "", "encrypted"},
		"XPS": {xpsOf(glyphs(0, 0, "http://a") + glyphs(40, 0, "b") + glyphs(200, 0, "cell") + glyphs(0, 20, b) +
			`<Path FixedPage.NavigateUri="http://b/"/><Path FixedPage.NavigateUri="http://c"/>`), "ab b c", ""},
		"parts by relationship": {zipped("_rels/.rels", related("officeDocument", "/My%20Book"), "my book", "<workbook"+namespace+"/>",
			"_rels/MY BOOK.rels", related("worksheet", "x/../Styles.xml", "sharedStrings", "t", "styles", "u", "oleObject", "v"),
			"styles.xml", `<s><c t="s"><v>0</v></c></s>`, "t", "<sst><si><t>"+a+"</t></si></sst>",
			"u", run("http://no"), "v", gzipped(b)), "a b", ""},
		"parts by content type": {zipped("[CONTENT_TYPES].XML", `<Types>
			<Default Extension="A" ContentType="application/vnd.x.document.main+xml"/>
			<Override PartName="/Word/Theme1.xml" ContentType="application/vnd.x.notesSlide+xml"/></Types>`,
			"body.a", run(a), "word/theme1.xml", run(b), "other.xml", run("http://no")), "a b", ""},
		"a binary workbook": {zipped("_rels/.rels", related("officeDocument", "xl/workbook.bin"), "xl/workbook.bin", "\x83\x01<"),
			"", "the cells of a binary workbook"},
		"no document": {zipped("[Content_Types].xml", a, "lib/readme", b), "a b", ""},
	}
}

func TestOffice(t *testing.T) { check(t, officeCases()) }

func FuzzOffice(f *testing.F) {
	f.Add(field(`HYPERLINK "http://a" \l "b"`, run(a)) + `<w:hyperlink r:id="r1"><a:rPr><a:hlinkClick r:id="r1"/></a:rPr>` +
		run("http://link") + `</w:hyperlink>`)
	f.Add(`<c r="A1" t="s"><f si="0">HYPERLINK("http://a/")</f><v>1</v></c><hyperlink ref="A1" r:id="r1"/><t>_x000D_</t>`)
	f.Add(`<table-row number-rows-repeated="2"><table-cell number-columns-repeated="2"><p><a href="http://a%41">http://aA</a></p>` +
		`</table-cell></table-row>`)
	f.Fuzz(func(t *testing.T, xml string) {
		fuzz(t, zipped("z", docx(xml, rels("word/_rels/document.xml.rels")...), "x", xlsx(xml, ""), "o", odt(xml), "e",
			epubOf(xml, "x.css", xml), "p", xpsOf(xml)))
	})
}
