package htmlscan

import (
	"bytes"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/urltrack/urltrack/internal/testkit/testmanual"
)

const utf8HTML = "text/html; charset=utf-8"

// matchParser compares a page's links with those in html.Parse's tree.
func matchParser(t interface{ Errorf(string, ...any) }, name string, page []byte, contentType string) {
	root, err := html.ParseWithOptions(bytes.NewReader(Decode(page, contentType)), html.ParseOptionEnableScripting(false))
	if err != nil {
		return // nested too deep for it
	}
	got, want := map[string]bool{}, map[string]bool{}
	addParsedLinks(want, root)
	var o Outline
	o.Scan(page, contentType)
	for _, link := range o.Links {
		got[lineEnds.Replace(string(link))] = true
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s: links %q, want %q", name, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// Line ends are dropped from a URL, so their spelling does not matter.
var lineEnds = strings.NewReplacer("\r", "", "\n", "")

func addParsedLinks(links map[string]bool, n *html.Node) {
	attrs := map[string][]byte{}
	for _, a := range n.Attr {
		if attrs[a.Key] == nil || a.Namespace == "" {
			attrs[a.Key] = []byte(a.Val)
		}
	}
	var link []byte
	switch isHTML := n.Type == html.ElementNode && n.Namespace == ""; {
	case isHTML && isInert(n):
		return
	case n.Data == "a", isHTML && n.Data == "area":
		link = attrs["href"]
	case isHTML && (n.Data == "iframe" || n.Data == "frame"):
		link = attrs["src"]
	case isHTML && n.Data == "meta" && equalFold(attrs["http-equiv"], "refresh"):
		link = refreshTarget(attrs["content"])
	}
	if link != nil {
		links[lineEnds.Replace(string(link))] = true
	}
	for child := range n.ChildNodes() {
		addParsedLinks(links, child)
	}
}

// Where these are misplaced, what a parser does depends on its whole tree. The
// walk has none, and errs toward finding the link.
var needsTree = regexp.MustCompile(`(?is)<(svg|math|frame)|<template.*<col`)

func FuzzLinks(f *testing.F) {
	for _, page := range []string{
		`<A HREF=a/><a href = 'b'href=c><a/href="d"/><a =href=e><a href><area href="?a=1&copy=2&amp;b&#0;">`,
		`<!--><a href=a><!---><a href=b><!--!><a href=c>--!><a href=d><!x<a href=e><?<a href=f></ <a href=g></><a href=h`,
		`<script><!--<script></script><a href=a>--></script><a href=b><script><!--></SCRIPT ><a href=c>`,
		`<title><a href=a></titlex></title/><textarea><a href=b></textarea><iframe src=c><a href=d></iframe><plaintext><a href=e>`,
		`<noscript><a href=a></noscript><template><template></template><a href=b></template><select><a href=c><table><a href=d>`,
		`<meta http-equiv=Refresh content="0; URL='a'"><p title="<a href=b>"></p x="><a href=c>"><![CDATA[><a href=d>]]>`,
	} {
		f.Add([]byte(page))
	}
	f.Fuzz(func(t *testing.T, page []byte) {
		Read(page, utf8HTML).AppendText(nil)
		if needsTree.Match(page) {
			new(Outline).Scan(page, utf8HTML)
			return
		}
		matchParser(t, "page", page, utf8HTML)
	})
}

// Random bytes seldom spell a tag, so this builds pages from the pieces that matter.
func TestLinksInTagSoup(t *testing.T) {
	for name, pieces := range map[string]string{
		"HTML": `LINK|LINK|LINK|<|>|</|/|"|'|=| |-|--|!|<!--|-->|<!|<p |<b>|</b>|<table>|<td>|</table>|<select>|<script>|</script>|` +
			`<script|</script|<style>|</style>|<title>|</title>|<noscript>|</noscript>|<template>|</template>|<xmp/>|</xmp>`,
		"SVG and MathML": `LINK|<style>LINK</style>|<![CDATA[>LINK]]>|<svg/>|<svg><title/>LINK<style/></svg>|<svg><p>|<div><svg><path></div>|` +
			`<SVG><g><title>LINK</title><![CDATA[>LINK]]></svg>|<svg><foreignObject><style>LINK</style></foreignObject></svg>|` +
			`<math><mi><title>LINK</title></mi></math>|<svg><a xlink:href=x /><svg></svg><script>LINK</script></svg>`,
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			page := strings.Join(rapid.SliceOfN(rapid.SampledFrom(strings.Split(pieces, "|")), 0, 30).Draw(t, "pieces"), "")
			for i := 0; strings.Contains(page, "LINK"); i++ {
				page = strings.Replace(page, "LINK", "<a href="+strconv.Itoa(i)+"></a>", 1)
			}
			matchParser(t, page, []byte(page), utf8HTML)
		}))
	}
}

func TestLinksOfRealSites(t *testing.T) {
	for _, manual := range testmanual.All {
		for name, page := range manual.Pages(t, math.MaxInt) {
			matchParser(t, name, page, "text/html")
		}
	}
}

func TestText(t *testing.T) {
	for page, want := range map[string]string{
		`<title>A &amp; B</title><title>no</title>c`:                            "A & B c",
		`<p>S<B>o</b>l<!-- no -->d</P><td>a<td>b<br>c`:                          "Sold a b c",
		`<script>no</script><style>no</style><noscript><p>no</noscript>a`:       "a",
		`<template>no<template></template>no</template>a<iframe>no</iframe>`:    "a",
		`<svg><title>no</title><style>no</style><text>a</text></svg>b`:          "a b",
		`1 < 2 &lt;&gt;&quot;&#39; &copy &notanentity; &#x41;&amp;lt; & <`:      `1 < 2 <>"' © ¬anentity; A&lt; & <`,
		`&#8212;&#x1F600;&#150;&#0;&#xD800;&#+5;&#x;`:                           "—😀–\uFFFD\uFFFD&#+5;" + html.UnescapeString("&#x;"),
		`<textarea><b>&lt;</textarea><select><option>a<option>b</select><p cut`: "<b>< a b",
	} {
		if got := strings.Join(strings.Fields(string(Read([]byte(page), utf8HTML).AppendText(nil))), " "); got != want {
			t.Errorf("%s: text %q, want %q", page, got, want)
		}
	}
}

func TestRaisedDigitsAreANumberOfTheirOwn(t *testing.T) {
	for page, want := range map[string]string{
		`$<b>1,299</b><sup>99</sup>`:                        "$1,299 99",
		`$299<SUP class="cents"><span>99</span></SUP> each`: "$299 99 each",
		`$299<sup>.99</sup>, 1<sup>st</sup>, m<sup>2</sup>`: "$299.99, 1st, m2",
		`2<sup hidden>3</sup>4<sup></sup>5`:                 "245",
	} {
		page = "<p>" + page + "</p><!-- room for the text to be skimmed -->"
		root, err := html.Parse(strings.NewReader(page))
		if err != nil {
			t.Fatal(err)
		}
		walked := string(bytes.TrimSpace(Read([]byte(page), utf8HTML).AppendText(nil)))
		if ofNodes := NodeText(root); walked != want || ofNodes != want {
			t.Errorf("%s: text %q, and %q from the tree, want %q", page, walked, ofNodes, want)
		}
	}
}

func TestHiddenText(t *testing.T) {
	for page, want := range map[string]string{
		`a<DIV HIDDEN>no<div>no</div><div hidden>no</div><img hidden>no</Div>b`:          "ab",
		`a<span style="color:red; DISPLAY : none !important">no</span>b`:                 "ab",
		`a<video><source>no</video><dialog>no</dialog><dialog open>b</dialog>`:           "a b",
		`<svg style="display:none"><text>no</text></svg><textarea hidden>no</textarea>a`: "a",
		`<i aria-hidden=true>a</i><i style="--display:none;display:inline">b</i>`:        "ab",
		`<p hidden=until-found>a</p><div hidden id="S:0">b</div>`:                        "a b",
		`<body style="display:none">a</body>`:                                            "a",
		`<ul><li hidden><li>a</li><li>b</ul><b hidden>no</b>`:                            "a b",
		strings.Repeat("<hr hidden>", 100) + `a<b hidden>no</b>`:                         "a",
	} {
		if got := strings.Join(strings.Fields(string(Read([]byte(page), utf8HTML).AppendText(nil))), " "); got != want {
			t.Errorf("%s: text %q, want %q", page, got, want)
		}
	}
}

func TestQueriesAreInThePagesCharset(t *testing.T) {
	for page, want := range map[string]string{
		"<meta charset=koi8-r><a href='\xc4?q=\xc4\xc1&amp;r=&euro;#\xc4'>":  "д?q=%C4%C1&r=%26%238364%3B#д",
		"<meta charset=koi8-r><a href='#?\xc4'>":                             "#?д",
		"<a href='?é'>":                                                      "?é",
		"\xff\xfe<\x00a\x00 \x00h\x00r\x00e\x00f\x00=\x00?\x00\xe9\x00>\x00": "?é",
	} {
		var o Outline
		if o.Scan([]byte(page), "text/html"); len(o.Links) != 1 || string(o.Links[0]) != want {
			t.Errorf("%q: links %q, want %q", page, o.Links, want)
		}
	}
}

func TestDecode(t *testing.T) {
	ascii, equiv := strings.Repeat(" ", 2000), `<meta http-equiv="Content-Type" content="text/html; charset=KOI8-R"/>`
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html", ascii + "é", ascii + "é"},
		{"text/html", ascii + "\xe9", ascii + "é"},
		{"text/html", "", ""},
		{"text/plain", ascii + "é" + ascii + "\xff", ascii + "é" + ascii + "\uFFFD"},
		{"text/html; charset=latin1", "é", "Ã©"},
		{"text/html; charset=latin1", "\uFEFFé", "é"},
		{"text/html", "<meta charset=koi8-r>\xc4\xc1", "<meta charset=koi8-r>да"},
		{"text/html", ascii + "<META charset=koi8-r>\xc4\xc1", ascii + "<META charset=koi8-r>да"},
		{"text/html", ascii + "\xc4\xc1" + equiv, ascii + "да" + equiv},
		{"text/html", ascii + "<meta charset=utf-8>é\xff", ascii + "<meta charset=utf-8>é\uFFFD"},
		{"text/html", ascii + "<!--<meta charset=koi8-r>-->\xe9", ascii + "<!--<meta charset=koi8-r>-->é"},
		{"text/html; charset=latin1", ascii + equiv + "\xe9", ascii + equiv + "é"},
		{"text/plain", "<meta charset=koi8-r>да", "<meta charset=koi8-r>да"},
		{"text/plain", "\xff\xfea\x00", "a"},
		{"text/plain; charset=unheard-of", "é", "é"},
		{"application/json", "é\xff", "é\uFFFD"},
		{"text/html", "<?xml version='1.0' encoding='koi8-r'?>\xc4\xc1", "<?xml version='1.0' encoding='koi8-r'?>да"},
		{"text/xml", "<?xml version='1.0' encoding='koi8-r'?>\xc4\xc1", "<?xml version='1.0' encoding='koi8-r'?>да"},
	} {
		if got := string(Decode([]byte(c.body), c.contentType)); got != c.want {
			t.Errorf("%s %q: got %q", c.contentType, strings.TrimSpace(c.body), strings.TrimSpace(got))
		}
	}
}

func TestXHTMLElementsCloseThemselves(t *testing.T) {
	var o Outline
	if o.Scan([]byte(`<title/><script src="s.js"/><a href="a"/>`), xhtml); len(o.Links) != 1 {
		t.Errorf("links %q", o.Links)
	}
}

// Each of these would take minutes if the walk were quadratic in it.
func TestHostilePages(t *testing.T) {
	for _, c := range [][2]string{{"<div>", "</div>"}, {"<svg>", "</g>"}, {"<script><!--</script>", ""}, {"<!-- >", "-->"}, {"<p a ", ">"}, {"&", ";"}, {"<b hidden>", "</b>"}, {"<b>", "</i>"}, {"<p><span>", "<li>"}} {
		page := []byte(strings.Repeat(c[0], 100_000) + strings.Repeat(c[1], 100_000) + "<p><a href=end>end")
		var o Outline
		if o.Scan(page, utf8HTML); len(o.Links) != 1 || !bytes.HasSuffix(Read(page, utf8HTML).AppendText(nil), []byte("end")) {
			t.Errorf("100,000 of %q hid what follows", c[0])
		}
	}
}

// Skimming must change nothing.
func TestSkimmingGivesTheSameText(t *testing.T) {
	pieces := strings.Split(`a|some longer text |&amp;|&|<|<p>|</p>|<b>|</b>|<B>|</b >|<a href="x">|</a>|<span class="a>">|</span>|<span/>|<div hidden>|<div>|</div>|`+
		`<div style="display:flex">|<li>|<table>|<td>|</td>|</table>|<h1>|</h1>|<br>|<hr>|<svg>|</svg>|<title>|</title>|<template>|</template>|`+
		`<section>|</section>|<sections>|<a-b>|</a-b>|<!-- -->|<body>|</body>|<pre>|<video>|</video>|<p class="`, "|")
	rapid.Check(t, func(t *rapid.T) {
		source := Source{Text: []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), ""))}
		slow := textWalk{walker: source.walker(), wantsTitle: true}
		slow.noSkimming = true
		slow.run()
		if got := source.AppendText(nil); !bytes.Equal(got, slow.out) {
			t.Fatalf("%s: got %q, want %q", source.Text, got, slow.out)
		}
	})
}
