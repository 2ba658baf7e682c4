package htmltree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/testkit/testmanual"
)

// difference describes the first place where two trees differ, or returns "".
func difference(got, want *html.Node) string {
	describe := func(n *html.Node) string {
		if n == nil {
			return "nothing"
		}
		return fmt.Sprintf("%v %s:%.80q (%s) %q", n.Type, n.Namespace, n.Data, n.DataAtom, n.Attr)
	}
	if got == nil || want == nil || got.Type != want.Type || got.Data != want.Data || got.DataAtom != want.DataAtom ||
		got.Namespace != want.Namespace || !slices.Equal(got.Attr, want.Attr) {
		return fmt.Sprintf("got %s, want %s", describe(got), describe(want))
	}
	for g, w := got.FirstChild, want.FirstChild; g != nil || w != nil; g, w = g.NextSibling, w.NextSibling {
		if d := difference(g, w); d != "" {
			return got.Data + " > " + d
		}
	}
	return ""
}

// checkTree holds the builder to html.Parse, and reports whether it took the page.
func checkTree(t *testing.T, name string, page []byte) (isExact bool) {
	t.Helper()
	source := htmlscan.Read(page, "")
	root := Parse("", source)
	if root.doc.nodes == nil {
		return false
	}
	want, err := html.Parse(bytes.NewReader(source.Text))
	if err != nil {
		root.Node() // it is flattened, and must not panic
		return false
	}
	if d := difference(root.Node(), want); d != "" {
		t.Errorf("%q: %s", name, d)
	}
	return true
}

// selectors need each amount of the tree, and some are written to mislead analyze.
var selectors = []string{
	"*", "b", "p b, li > A", "#a", "div [id]", "p#a[id='a']", ".c", "x-y", "svg *", "td.c.d", "[title='p, b > i']", "[z='1'] , i",
	"p + *", "b ~ i", ":first-child", "p:not(.c, #a) > :nth-last-child(2n+1)", ":has(> b) :not(b)", "a:link", ":root > *", "*:only-of-type.c",
	":empty", `p:contains("x")`, ":not(:containsOwn('x'))", ":matches(^x)", `#\61`, "b /* , i */", "[id#=(a|b)]", ":disabled", ":lang(en)",
}

// checkSelector holds the calls that use drafts to those that use the whole tree.
func checkSelector(t *testing.T, page, css string) {
	t.Helper()
	s, err := ParseSelector(css)
	if err != nil {
		return
	}
	root := Parse("", htmlscan.Read([]byte(page), ""))
	whole := Element{doc: root.doc, node: root.Node()}
	describe := func(found []Element) (all []string) {
		for _, e := range found {
			id, _ := e.Attr("id")
			all = append(all, fmt.Sprintf("%p %q %q %d", e.Node(), e.Text(), id, len(e.Select(s))))
		}
		return all
	}
	if got, want := describe(root.Select(s)), describe(whole.Select(s)); !slices.Equal(got, want) {
		t.Errorf("%q in %q:\ngot  %q\nwant %q", css, page, got, want)
	}
	textOf := func(parts []byte) []byte {
		return htmlscan.CollapseSpaces(htmlscan.Source{Text: parts}.AppendText(nil))
	}
	if got, want := root.Parts(s), whole.Parts(s); !bytes.Equal(textOf(got), textOf(want)) || (got == nil) != (want == nil) {
		t.Errorf("parts for %q in %q:\ngot  %q\nwant %q", css, page, got, want)
	}
}

func FuzzSelector(f *testing.F) {
	for _, css := range selectors {
		f.Add(css)
	}
	f.Fuzz(func(t *testing.T, css string) {
		checkSelector(t, `<div id=a class="c d"><p title="p, b > i">x<b class=&#99;>y</b><i z=1></i><!--c--></p><ul><li><a href=x>z</a><li></ul></div>`, css)
	})
}

func TestTreesOfRealPages(t *testing.T) {
	for _, manual := range testmanual.All {
		t.Run(manual.Name, func(t *testing.T) {
			t.Parallel()
			var all, taken int
			for name, page := range manual.Pages(t, 300) {
				if all += len(page); checkTree(t, name, page) {
					taken += len(page)
				}
			}
			t.Logf("the builder took %d%% of %d bytes", 100*taken/all, all)
			if taken < all/2 {
				t.Error("the test says little about the builder")
			}
		})
	}
}

var (
	names = strings.Fields(`html head body title meta script style noscript template div p span b i a nobr font ul ol li dl dd dt
		h1 h2 pre br hr img input form button select option optgroup textarea table caption colgroup col thead tbody tr td th
		svg path foreignObject desc math mi object ruby rt rp dialog search iframe frameset xmp image x-y DIV A`)
	attributes = []string{"", "", "", "", "/", ` id=a`, ` z="1" HREF='?a&amp;b&copy=2' z=3`, ` type=hidden`, ` color=red`, ` class="c d"`, ` hidden`, ` a b = "&lt;"/`}
	texts      = []string{"x", " ", "\n", "\r\n y", "&amp;", "&#13;", "&#1;&nbsp", "<", "<!--c-->", "<!-->", "<?x?>", "</>", "<![CDATA[x]]>", "<!doctype html>"}
)

// soup returns random tags and text. Most of its elements are ended in the right order.
func soup(random *rand.Rand) string {
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	var page strings.Builder
	if random.IntN(2) == 0 {
		page.WriteString("<!doctype html>")
	}
	few := make([]string, 2+random.IntN(6)) // so that the same names meet often
	for i := range few {
		few[i] = pick(names)
	}
	families := [][]string{nil, nil, {"table", "td", "tr"}, {"b", "i", "p"}, {"a", "b", "li"}, {"svg", "template"}}
	few = append(few, families[random.IntN(len(families))]...)
	var open []string
	for range random.IntN(24) {
		switch n := random.IntN(10); {
		case n < 4:
			open = append(open, pick(few))
			fmt.Fprintf(&page, "<%s%s>", open[len(open)-1], pick(attributes))
		case n < 6 && len(open) > 0:
			fmt.Fprintf(&page, "</%s>", open[len(open)-1])
			open = open[:len(open)-1]
		case n < 8:
			fmt.Fprintf(&page, "</%s>", pick(few))
		default:
			page.WriteString(pick(texts))
		}
	}
	return page.String()
}

func TestTreesOfTagSoup(t *testing.T) {
	const pages = 30_000
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for i := 0; i < pages && !t.Failed(); i++ {
		if page := soup(random); checkTree(t, page, []byte(page)) {
			taken++
			checkSelector(t, page, selectors[i%len(selectors)])
		}
	}
	if taken < pages/4 {
		t.Errorf("the builder took only %d pages", taken)
	}
}

func FuzzTree(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		f.Add(soup(random))
	}
	f.Fuzz(func(t *testing.T, page string) {
		checkTree(t, page, []byte(page))
		text, nodes, _ := build(htmlscan.Read([]byte(page), ""), true)
		(&document{source: text, nodes: nodes}).wholeTree() // it must not panic
	})
}

func FuzzTagSoup(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		for range 100 {
			page := soup(random)
			checkTree(t, page, []byte(page))
			checkSelector(t, page, selectors[random.IntN(len(selectors))])
		}
	})
}

func TestSVGNamesAreSpeltAsByTheLibrary(t *testing.T) {
	page := "<svg xlink:href=a xml:lang=b xml:base=c " + svgAttributes + "><" + strings.Join(strings.Fields(svgElements), "/><") + "/></svg>"
	if !checkTree(t, "SVG", []byte(page)) {
		t.Error("the builder did not take the page")
	}
}

func TestPageTooDeepForTheLibraryIsFlattened(t *testing.T) {
	page := strings.Repeat("<div><b>x", 5000) + "<p class=price>12"
	price, err := ParseSelector("p.price")
	if err != nil {
		t.Fatal(err)
	}
	found := Parse("", htmlscan.Read([]byte(page), "")).Select(price)
	if len(found) != 1 || found[0].Text() != "12" {
		t.Fatalf("found %d", len(found))
	}
	if depth := len(slices.Collect(found[0].Node().Ancestors())); depth > maxDepth {
		t.Errorf("it is %d deep", depth)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, manual := range testmanual.All {
		b.Run(manual.Name, func(b *testing.B) {
			var sources []htmlscan.Source
			var size int64
			for _, page := range manual.Pages(b, 100) {
				sources, size = append(sources, htmlscan.Read(page, "")), size+int64(len(page))
			}
			b.SetBytes(size)
			for b.Loop() {
				for _, source := range sources {
					Parse("", source)
				}
			}
		})
	}
}
