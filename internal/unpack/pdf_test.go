package unpack

import (
	"compress/lzw"
	"encoding/ascii85"
	"fmt"
	"io"
	"strings"
	"testing"
)

// pdfOf makes a file of one page. Its content is object 4, and more are numbered from 5.
func pdfOf(pageKeys, content string, more ...string) string {
	file := "%PDF-1.7\n"
	for i, object := range append([]string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Resources<</Font<</F<</BaseFont/Helvetica>>/G 5 0 R>>/XObject<</X 5 0 R>>>>>>",
		"<</Type/Page/Contents 4 0 R" + pageKeys + ">>",
		content,
	}, more...) {
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + "trailer\n<</Root 1 0 R/Prev 0/Size 99999999999>>\nstartxref\n0\n%%EOF\n"
}

func streamOf(keys, data string) string {
	return fmt.Sprintf("<</Length %d%s>>\nstream\n%s\nendstream", len(data), keys, data)
}

// shown is content that starts at 0, 0 in a size of 10, with lines 12 apart.
func shown(operators string) string { return streamOf("", "BT/F 10 Tf 12 TL "+operators+" ET") }

// linkOver is an annotation on the first 100 units of a line.
func linkOver(line int, target string) string {
	return fmt.Sprintf("<</Subtype/Link/Rect[0 %d 100 %d]/A<</S/URI/URI(%s)>>>>", -12*line, 10-12*line, target)
}

func lines(s string) string { return shown("(" + strings.ReplaceAll(s, "|", ")Tj T*(") + ")Tj") }

// attaching makes a file whose one page shows b, and that carries a file named "f".
func attaching(keys, content string) string {
	file := pdfOf("/Annots[<</FS 6 0 R>>]", lines(b), "<</Kids[5 0 R<</Names[(f)6 0 R]>>]>>", "<</F(f)/EF<</F 7 0 R>>>>",
		streamOf(keys, content))
	return strings.Replace(file, "/Catalog", "/Catalog/Names<</EmbeddedFiles 5 0 R>>", 1)
}

func pdfCases() map[string]walkCase {
	text := func(operators string) string { return pdfOf("", shown(operators)) }
	wrapped := func(s string) string { return pdfOf("", lines(s)) }
	packed := []byte(deflated("BT(http://a)Tj"))
	a85 := make([]byte, ascii85.MaxEncodedLen(len(packed)))
	a85 = a85[:ascii85.Encode(a85, packed)]
	catalog := func(keys string, more ...string) string {
		return strings.Replace(pdfOf("", lines(""), more...), "/Catalog", "/Catalog"+keys, 1)
	}
	var long, lzwPacked strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&long, i*i)
	}
	z := lzw.NewWriter(&lzwPacked, lzw.MSB, 8)
	must(io.WriteString(z, long.String()+"BT(http://a)Tj"))
	must(0, z.Close())
	composite := "<</Subtype/Type0/Encoding/Identity-H/ToUnicode 6 0 R/DescendantFonts[<</W[1[500]2 200 500]>>]>>"
	return map[string]walkCase{
		"a wiped link": {
			strings.Replace(pdfOf("/Annots[5 0 R]", lines(a), linkOver(1, b)), "5 0 obj\n"+linkOver(1, b), strings.Repeat("\x00", 512), 1),
			"a", "damaged PDF",
		},
		"padding":              {strings.Replace(pdfOf("", lines(a)), "endobj", "endobj"+strings.Repeat("\x00", 512), 1), "a", ""},
		"kerning and gaps":     {text("[(http://a)-30(b)-250(word)]TJ"), "ab", ""},
		"placed by width":      {text("(http://a)Tj 30.6 0 Td(b)Tj 8.4 0 Td(word)Tj"), "ab", ""},
		"rotated":              {text("0 1 -1 0 0 0 Tm(http://)Tj(a)Tj(word)'"), "a", ""},
		"letters spread":       {text("3 Tc(http://ab)Tj"), "ab", ""},
		"letters placed apart": {text("[(h)-200(t)-200(t)-200(p)-200(:)-200(/)-200(/)-200(a)-200(b)-450(c)]TJ"), "ab", ""},
		"a footnote's mark":    {text("(http://a)Tj/F 6 Tf 3 Ts(1)Tj"), "a", ""},
		"escapes":              {text("(\\150ttp:\\\n//)Tj<6 1 6>Tj"), "a", ""},
		"actual text":          {text("(h)Tj/Span<</ActualText<FEFF00740074>>>BDC(?)Tj EMC(p://a)Tj"), "a", ""},
		"inline image":         {text("BI/W 1 ID (\xffEI \xfe EI (http://a)Tj"), "a", ""},
		"glyph names": {
			pdfOf("", shown(`/G 10 Tf(h\1p\2//\3)Tj`), "<</Encoding<</Differences[1/t_t/colon/uniFB01]>>>>"), "fi", "",
		},
		"filters":      {pdfOf("", streamOf("/Filter[/ASCII85Decode/FlateDecode]", string(a85)+"~>")), "a", ""},
		"wrong length": {pdfOf("", "<</Length 4 0 R>>stream\r\nBT(http://a)Tj\nendstream"), "a", ""},
		"updated":      {text("(http://old)Tj") + "4 0 obj" + lines(a) + "\n%%EOF", "a", ""},
		"a form field": {pdfOf("/Annots[<</AP<</N 5 0 R>>>>]", lines(a), lines(b)), "a b", ""},
		"composite font": {pdfOf("", shown("/G 10 Tf<0001 0002 003a 002f 002f 0061>Tj"), composite,
			streamOf("", "beginbfchar<0001><00680074>endbfchar beginbfrange<0002><0002>[<00740070>]<0020><007e><0020>endbfrange")), "a",
			""},
		"unexplained font": {pdfOf("", shown("/G 10 Tf<00010002>Tj"), composite), "", "the PDF's fonts do not say"},

		"link":                 {pdfOf("/Annots["+linkOver(0, a)+"]", lines("here|"+a)), "a a", ""},
		"link of its own":      {pdfOf("/Annots["+linkOver(0, a)+"]", lines("see "+a+".|"+b)), "a b", ""},
		"link on no text":      {pdfOf("/Annots["+linkOver(5, a)+linkOver(6, a)+"]", lines(b)), "b a a", ""},
		"label over two lines": {pdfOf("/Annots["+linkOver(0, a)+linkOver(1, a)+"]", lines("click|here")), "a", ""},
		"link past a footer":   {pdfOf("/Annots["+linkOver(0, a+"bc/d")+linkOver(2, a+"bc/d")+"]", lines(a+"b-|Page 1|c/d")), "abc/d", ""},

		"wrapped in a label": {wrapped("http://www.exam|ple.com and"), "www.example.com", ""},
		"wrapped at a dot": {
			wrapped("http://www.google.|com/x http://cran.r-|project.org. http://a.co|m"), "www.google.com/x cran.r-project.org. a.com", "",
		},
		"wrapped in a scheme":  {wrapped("ht|tp://a.org http:|//b.org http://|c.org"), "a.org b.org c.org", ""},
		"wrapped at a capital": {wrapped("http://www.|R-project.org http://a.corp.|It"), "www.R-project.org a.corp.", ""},
		"cut for good":         {wrapped("http://cran.r-|Page 1 http://www.debian."), "", ""},
		"ended with the line": {
			wrapped("http://a.com|to http://b.org.|It http://c.de|and/or http://localhost|d.org"), "a.com b.org. c.de localhost", "",
		},
		"ended before another": {wrapped("http://a.com.|to http://b.org|www.c.org/x"), "a.com. b.org", ""},

		"attachment":         {strings.Replace(attaching("", gzipped(a)), "/FS", "/No", 1), "b a", ""},
		"pinned attachment":  {strings.Replace(attaching("", a), "/EmbeddedFiles", "/No", 1), "b a", ""},
		"listed and pinned":  {attaching("/Filter/FlateDecode", deflated(a)), "b a", ""},
		"damaged attachment": {attaching("/Filter/FlateDecode", "garbage"), "b", `member "f": damaged PDF`},
		"packed attachment":  {attaching("", lzip), "b", `member "f": lzip compression`},
		"five PDFs":          {nested(5, func(s string) string { return attaching("", s) }, a), "b b b b b a", ""},
		"six PDFs": {
			nested(6, func(s string) string { return attaching("", s) }, a), "b b b b b b", `member "f/f/f/f/f": limit passed`,
		},

		"after blank lines": {"\ufeff" + strings.Repeat("\r\n", 300) + wrapped("http://a.co|m"), "a.com", ""},
		"before more text":  {wrapped(a) + "Served by " + b, "a b", ""},
		"two files joined":  {wrapped(a) + wrapped(b), "a b", ""},
		"after a warning": {
			"Notice: see " + b + "<br>" + pdfOf("", streamOf("/Filter/FlateDecode", deflated("BT(http://a)Tj"))), "b a", "",
		},

		"a large stream": {pdfOf("", streamOf("/Filter/Fl", deflated(strings.Repeat(" ", 2<<20)+"BT(http://a)Tj"))), "a", ""},
		"LZW":            {pdfOf("", streamOf("/Filter/LZWDecode/DecodeParms<</EarlyChange 0>>", lzwPacked.String())), "a", ""},
		"a predictor": {
			pdfOf("", streamOf("/Filter/Fl/DecodeParms<</Predictor 15/Columns 7>>",
				deflated("\x00BT(http\x02\xf8\xdb\x07\xf9\xb5\xe0\xfa"))), "a", "",
		},

		"a chain of actions": {
			pdfOf("/Annots[<</Subtype/Link/A<</URI(http://a)/Next[5 0 R]>>>>]", lines(""),
				"<</S/SubmitForm/F<</FS/URL/F(http://b)>>/Next 5 0 R>>"), "b a", "",
		},
		"a page's trigger": {pdfOf("/AA<</O<</JS 5 0 R>>>>", lines(""), streamOf("/Filter/Fl", deflated(`go("http://a")`))), "a", ""},
		"named scripts":    {catalog("/Names<</JavaScript<</Kids[<</Names[(n)<</JS(http://a)>>]>>]>>>>"), "a", ""},
		"bookmarks": {
			catalog("/Outlines<</First 5 0 R>>", "<</A<</URI(http://a)>>/Next 6 0 R>>", "<</A<</URI(http://b)>>/First 5 0 R>>"), "a b", "",
		},
		"a hidden field": {catalog("/AcroForm<</Fields[5 0 R]>>", "<</Kids[<</V(http://a)>>]>>"), "a", ""},
		"a field cut to fit": {strings.Replace(pdfOf("/Annots[6 0 R]", lines(""), lines("http://ab"),
			"<</Subtype/Widget/AP<</N 5 0 R>>/Parent 7 0 R>>", "<</V(http://abc)/Kids[6 0 R]>>"),
			"/Catalog", "/Catalog/AcroForm<</Fields[7 0 R]>>", 1), "abc", ""},
		"a note": {pdfOf("/Annots[<</Subtype/Text/Contents(see http://a)>><</Subtype/Popup/Contents(see http://a)>>]", lines("")), "a", ""},

		"no kids":               {strings.Replace(wrapped(a), "/Kids", "/Lost", 1), "a", "damaged PDF: its list of pages"},
		"no page tree":          {strings.Replace(wrapped(a), "/Pages 2", "/Pages 9", 1), "a", "damaged PDF: its list of pages"},
		"a kid that is no page": {strings.Replace(wrapped(a), "[3 0 R]", "[1 0 R]", 1), "a", "damaged PDF: its list of pages"},
		"too few pages":         {strings.Replace(wrapped(a), "/Kids", "/Count 2/Kids", 1), "a", "damaged PDF: its list of pages"},
		"circular pages":        {strings.Replace(wrapped(a), "[3 0 R]", "[2 0 R 3 0 R 3 0 R]", 1), "a", ""},
		"circular form":         {pdfOf("", shown("/X Do"), shown("(http://a)Tj T*/X Do")), "a", ""},
		"never closed":          {text("(http://a)Tj<< /A [ <41"), "a", ""},
		"deep arrays":           {pdfOf("/A"+strings.Repeat("[", 1e4), lines(a)), "a", ""},
		"end missing":           {strings.Split(wrapped(a), "trailer")[0], "a", "damaged PDF: its end is missing"},
		"nothing in it":         {"%PDF-1.4\n%\xe2\xe3\n%%EOF", "", "damaged PDF: it has no pages"},
		"a page missing":        {strings.Replace(wrapped(a), "[3 0 R]", "[9 0 R 3 0 R]", 1), "a", "damaged PDF: its list of pages"},
		"a damaged page": {
			pdfOf("/Annots["+linkOver(0, a)+"]", streamOf("/Filter/FlateDecode", "garbage")), "a", `member "page 1": damaged PDF`,
		},
		"unknown filters": {
			pdfOf("", streamOf("/Filter/JBIG2Decode", "x")), "", `member "page 1": the PDF compression "JBIG2Decode"`,
		},
	}
}

func TestPDF(t *testing.T) { check(t, pdfCases()) }

func FuzzPDF(f *testing.F) {
	for _, c := range pdfCases() {
		if len(c.file) < 2000 {
			f.Add(c.file)
		}
	}
	f.Add(pdfOf("", "<</Type/ObjStm/First 4/Length 9>>stream\n5 0 [1 2]\nendstream"))
	f.Add(strings.Replace(pdfOf("", lines(a)), "/Prev", "/Encrypt<</V 4/R 4/Length 128/U(u)/O(o)>>/Prev", 1))
	f.Fuzz(fuzz)
}
