package pagetext_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testweb"
)

func gzippedText(text string) string {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	fmt.Fprint(z, text)
	z.Close()
	return packed.String()
}

func docxSaying(paragraphs ...string) string {
	var packed bytes.Buffer
	z := zip.NewWriter(&packed)
	types, _ := z.Create("[Content_Types].xml")
	fmt.Fprint(types, `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`)
	document, _ := z.Create("word/document.xml")
	fmt.Fprint(document, `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>`)
	for _, p := range paragraphs {
		fmt.Fprintf(document, "<w:p><w:r><w:t>%s</w:t></w:r></w:p>", p)
	}
	fmt.Fprint(document, "</w:body></w:document>")
	z.Close()
	return packed.String()
}

func pdfDrawing(content string) string {
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"+
		"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"+
		"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF\n", len(content), content)
}

func TestTermsInOtherFormats(t *testing.T) {
	const octets, rss, atom = "application/octet-stream", "application/rss+xml", "application/atom+xml"
	item := func(fields string) string { return "<rss><channel><item>" + fields + "</item></channel></rss>" }
	entry := func(fields string) string {
		return `<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry>` + fields + "</entry></feed>"
	}
	pdf := pdfDrawing("BT /F 12 Tf 72 700 Td (Tickets are sold) Tj 0 -14 Td (out now) Tj ET")
	for _, c := range []struct {
		contentType, body, term string
		want                    int
	}{
		{"application/pdf", pdf, "sold out", 1},
		{"text/html", pdf, "sold out", 1},
		{atom, entry(`<content type="text/html" mode="base64">c29sZCA8Yj5v dXQ8L2I+</content>`), "sold out", 1},
		{atom, entry(`<content type="application/octet-stream">c29sZCBvdXQ=</content>`), "sold out", 1},
		{atom, `<feed version="0.3" xmlns="http://purl.org/atom/ns#"><tagline type="text/html">sold &lt;b>out</tagline></feed>`, "sold out", 1},
		{octets, docxSaying("Sold out", "sold", "out"), "sold out", 1},
		{"application/gzip", gzippedText("sold\nout"), "sold out", 1},
		{"application/gzip", gzippedText("<html><p title='sold out'>sold <b>out"), "sold out", 1},
		{octets, `{"a":"caf\u00e9"}` + "\n{}\n", "café", 1},
		{"application/json", `{"rendered":"R&#038;D \u0026amp; it&#8217;s","link":"?a&copy=1"}`, `R&D & it's","link":"?a&copy`, 1},
		{"text/html", `<nav>a</nav><p>b</p><div id=app></div><script src=s></script>`, "a", 1},
		{"text/html", `<div id=app><nav>a</nav><img></div><script src=s></script>`, "a", 1},
		{"text/html", `<nav>a</nav><div id=app></div>`, "a", 1},
		{"text/html", `<nav>a</nav><main></main><script src=s></script>`, "a", 1},
		{octets + "; charset=koi8-r", "\xc4\xc1", "да", 1},
		{"application/x-sh", "echo sold out", "sold out", 1},
		{"text/plain", "caf\xe9", "café", 1},
		{"text/plain", "From: a@example.com\nSubject: b\nX-Note: sold out\n\nc", "sold out", 1},
		{"application/ld+json", `["\ud83d\ude00", "\\u00e9", "a\nb", "\ud83d", "\u12", "\`, `😀", "\u00e9", "a b`, 1},
		{"text/xml", "<a b='R&amp;D'><![CDATA[R&D &amp;]]>R&#38;D</a>", "R&D", 3},
		{rss, item("<title>Sale</title><link>https://example.com/sale</link><guid>sale</guid><category>sale</category>"), "sale", 2},
		{rss, item("<title>sold</title><description>out</description>"), "sold out", 0},
		{rss, item("<description>&lt;a href='sale'&gt;R&amp;amp;D sale&lt;/a&gt;</description>"), "R&D sale", 1},
		{rss, item("<description>Sold <b>out</b></description><g:availability>sold out</g:availability>"), "sold out", 2},
		{rss, item("<description>Sold out, and [&#8230;]</description><content:encoded><![CDATA[<p>Sold out, and more</p>]]></content:encoded>"), "sold out", 1},
		{rss, item("<description>Sold out</description><content:encoded>Gone</content:encoded>"), "sold out", 1},
		{"text/html", item("<title>a</title><title>caf&#233;</title>"), "café", 1},
		{atom, entry(`<title>a &lt;b&gt; c</title><link href="b"/>`), "a <b> c", 1},
		{atom, entry(`<summary type="html">a &lt;b&gt; c</summary>`), "a c", 1},
		{atom, entry(`<content type="xhtml"><div>a <b>&lt;b&gt;</b> c</div></content>`), "a <b> c", 1},
		{"text/html", "<p>Loading dock sale</p><script src=a.js></script>", "sale", 1},
		{"text/html", "<title>Sale</title><img src=a.png><script type=application/ld+json>{}</script>", "sale", 1},
		{"text/html", "<p>caf\xe9", "café", 1},
	} {
		got, err := termCounter(t, urltrack.TermOptions{}, c.term).CountPage(pageOfType(c.contentType, c.body))
		if err != nil || got[c.term] != c.want {
			t.Errorf("%q in %s %.150q: got %v and error %v, want %d", c.term, c.contentType, c.body, got, err, c.want)
		}
	}
}

func TestWhatCannotBeCountedIsAnError(t *testing.T) {
	for _, c := range []struct {
		contentType, body, term string
		want                    error
	}{
		{"application/json", " \r\n", "a", urltrack.ErrEmpty},
		{"text/html", `<div id=app>Loading...</div><script type=module src=a.js></script>`, "a", urltrack.ErrNeedsScripts},
		{"text/html", `<p>Please enable JavaScript to go on.</p><script>go()</script>`, "a", urltrack.ErrNeedsScripts},
		{"text/html", `<p>Redirecting…</p><script>location = "/a"</script>`, "a", urltrack.ErrNeedsScripts},
		{"text/html", `<nav>` + strings.Repeat("<a>Shoes</a>", 200) + `</nav><main><div id=root><div>Loading</div></div></main><div class="footer dark"><div>A</div>B</div><script src=a.js></script>`, "a", urltrack.ErrNeedsScripts},
		{"text/html", "\uFEFF\n", "a", urltrack.ErrEmpty},
		{"text/html", "\x89PNG\r\n\x1a\n\x00", "a", urltrack.ErrNotText},
		{"text/plain", "\xe4\xe0", "да", urltrack.ErrNoCharset},
		{"text/html", "\xe4\xe0", `re:\p{Cyrillic}+`, urltrack.ErrNoCharset},
		{"application/octet-stream", "\x00\x01a", "a", urltrack.ErrNotText},
		{"application/pdf", pdfDrawing("0 0 9 9 re f"), "a", urltrack.ErrNotText},
		{"application/gzip", strings.Repeat(gzippedText(strings.Repeat("a", 1<<20)), 65), "a", urltrack.ErrUnreadable},
		{"application/gzip", gzippedText(strings.Repeat("a b", 999))[:30], "a", urltrack.ErrUnreadable},
	} {
		if got, err := termCounter(t, urltrack.TermOptions{}, c.term).CountPage(pageOfType(c.contentType, c.body)); got != nil || !errors.Is(err, c.want) {
			t.Errorf("%.80q: got %v and error %v, want %v", c.body, got, err, c.want)
		}
	}
}

func TestRawHTMLKeepsEscapesAndShells(t *testing.T) {
	counter := termCounter(t, urltrack.TermOptions{RawHTML: true}, `n\/a`)
	for _, contentType := range []string{"application/json", "text/html"} {
		if got, err := counter.CountPage(pageOfType(contentType, `<script>"n\/a"</script>`)); got[`n\/a`] != 1 {
			t.Errorf("%s: got %v and error %v", contentType, got, err)
		}
	}
}

func TestPageBlocks(t *testing.T) {
	for page, want := range map[*urltrack.Page][]string{
		pageOfType("text/html", "<title>T</title><h1>A  <i>b</i></h1>c<br>d<ul><li>e&nbsp;\n f<li hidden>no</ul>g"): {"A b", "c d", "e f", "g"},
		pageOfType("text/html", "<pre>\r\nif a:\r\n\r\n    <b>b</b> &lt; c\r\n</pre><p> d "):                        {"if a:\n\n    b < c\n", "d"},
		pageOfType("text/html", "a<pre><div>b</div><div>  c</div></pre><pre> d"):                                    {"a", "b\n  c\n", " d"},
		pageOfType("text/plain", "a\r\n b\r\n\r\n  c\n"):                                                            {"a\n b", "  c"},
		pageOfType("image/png", "a"): nil,
	} {
		if got := page.Blocks(); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", page.Body, got, want)
		}
	}
}

func TestTitleInAnyCharset(t *testing.T) {
	for _, body := range []string{
		"<svg><title>no</title></svg><title> да </title>",
		"<title>\xc4\xc1</title>" + strings.Repeat(" ", 2000) + "<meta charset=koi8-r>",
		"\xff\xfe<\x00t\x00i\x00t\x00l\x00e\x00>\x00\x34\x04\x30\x04",
	} {
		if got := pageOfType("text/html", body).Title(); got != "да" {
			t.Errorf("%.40q: got %q", body, got)
		}
	}
}

func TestDocumentsAreFetchedAndCounted(t *testing.T) {
	for contentType, body := range map[string]string{
		"application/pdf": pdfDrawing("BT /F 12 Tf (On sale) Tj ET"), "application/gzip": gzippedText("sale"),
		"application/vnd.openxmlformats-officedocument.wordprocessingml.document": docxSaying("Sale"),
	} {
		site := testweb.Serve(t, testweb.Pages{"/": testweb.File(contentType, body)})
		r, err := (*urltrack.Client)(nil).Revisit(t.Context(), site.URL, termCounter(t, urltrack.TermOptions{}, "sale"), urltrack.Result{})
		if err != nil || r.Counts["sale"] != 1 {
			t.Errorf("%s: got %+v and error %v", contentType, r, err)
		}
	}
}
