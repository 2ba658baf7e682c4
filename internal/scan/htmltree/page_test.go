package htmltree_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/testkit/testmanual"
)

func newPage(body string) *urltrack.Page {
	return &urltrack.Page{URL: "https://example.com/dir/page.html", Body: []byte(body)}
}

func rendered(t *testing.T, nodes []*html.Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if err := html.Render(&out, n); err != nil {
			t.Fatal(err)
		}
		out.WriteByte(0)
	}
	return out.String()
}

func TestSelectIsCascadiaOnRealPages(t *testing.T) {
	selectors := []string{"h1, h2", "a[href$='.html']", "table > tbody > tr:nth-child(2) td", "p + pre", "li:has(code):not(:first-child)", "head > *"}
	for _, manual := range testmanual.All {
		t.Run(manual.Name, func(t *testing.T) {
			t.Parallel()
			found := 0
			for name, body := range manual.Pages(t, 60) {
				root, err := html.Parse(bytes.NewReader(htmlscan.Decode(body, "")))
				if err != nil {
					t.Fatal(err)
				}
				page := &urltrack.Page{Body: body}
				for _, css := range selectors {
					var got []*html.Node
					for _, e := range page.Select(css) {
						got = append(got, e.Node())
					}
					if found += len(got); rendered(t, got) != rendered(t, cascadia.QueryAll(root, cascadia.MustCompile(css))) {
						t.Errorf("%s: %s selects other elements than cascadia does", name, css)
					}
				}
			}
			if found < 500 {
				t.Errorf("only %d elements were compared", found)
			}
		})
	}
}

// Anchors come from the walk, and Select from the tree.
func TestAnchorsAgreeWithSelectOnRealPages(t *testing.T) {
	for _, manual := range testmanual.All {
		t.Run(manual.Name, func(t *testing.T) {
			t.Parallel()
			all, differ := 0, 0
			for name, body := range manual.Pages(t, 60) {
				page := &urltrack.Page{URL: "https://example.com/" + name, Body: body}
				texts := map[string]bool{}
				for _, link := range page.Anchors() {
					texts[link.Text] = true
				}
				for _, a := range page.Select("a[href]") {
					text := strings.Join(strings.Fields(a.Text()), " ")
					if all++; text != "" && strings.HasPrefix(a.URL("href"), "http") && !texts[text] {
						differ++ // the tree splits a link that is nested wrongly
						t.Logf("%s: no anchor has the text %q", name, text)
					}
				}
			}
			if differ > all/1000 {
				t.Errorf("%d of %d links differ", differ, all)
			}
		})
	}
}

func TestAnchors(t *testing.T) {
	page := newPage(`<base href="/b/"><a href="x?gclid=1#part" rel=" next ">One &amp; <b>two</b><span hidden>no</span></a>
		<a href=x><img alt="A logo"></a><a href="mailto:a@example.com">mail</a><a name=top>none</a><template><a href=t>no</a></template>
		<map><area href="//other.example" alt=Map></map><table><td><a href="#/route">open<td>next cell</table>
		<a href="https://ann:secret@example.com/">a<div>b</div><a href="">self`)
	want := []urltrack.Link{
		{URL: "https://example.com/b/x", Text: "One & two", Rel: "next"},
		{URL: "https://example.com/b/x", Text: "A logo"},
		{URL: "https://other.example/", Text: "Map"},
		{URL: "https://example.com/b/", Text: "open"},
		{URL: "https://example.com/", Text: "a b"},
		{URL: "https://example.com/b/", Text: "self"},
	}
	if got := page.Anchors(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if page.Rendered = true; page.Anchors()[3].URL != "https://example.com/b/#/route" {
		t.Errorf("a rendered page's route is %s", page.Anchors()[3].URL)
	}
}

func TestElementText(t *testing.T) {
	for body, want := range map[string]string{
		"<p id=x> a\n <b>b</b>c<br>d&nbsp;e ":                             "a bc d e",
		"<table><tr id=x><td>a<td>b</table>":                              "a b",
		"<div id=x>a<script>b</script><i hidden>c</i><style>d</style>":    "a",
		"<div hidden><p id=x style='display:none'>a":                      "a",
		"<pre>\n<code id=x>if a {\n\tb\n}</code></pre>":                   "if a {\n\tb\n}",
		`<script id=x type=application/ld+json>{"a":  "&lt;"}</script>`:   `{"a":  "&lt;"}`,
		"<title id=x> a &amp; b </title>":                                 "a & b",
		"<meta charset=windows-1251><p id=x>\xef\xf0\xe8\xe2\xe5\xf2</p>": "привет",
	} {
		if found := newPage(body).Select("#x"); len(found) != 1 || found[0].Text() != want {
			t.Errorf("%s: found %d, want one with %q", body, len(found), want)
		}
	}
}

func TestElementAttributes(t *testing.T) {
	page := newPage("<meta charset=windows-1251><a HREF='\xe0?q=\xe0#top' title='a &amp; b' data-x='http://['>")
	a := page.Select("a")[0]
	got := []string{a.Attr("Title"), a.Attr("none"), a.URL("href"), a.URL("src"), a.URL("data-x"), page.Anchors()[0].URL}
	want := []string{"a & b", "", "https://example.com/dir/%D0%B0?q=%E0#top", "", "", "https://example.com/dir/%D0%B0?q=%E0"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	var zero urltrack.Element
	if zero.Text()+zero.Attr("a")+zero.URL("a")+zero.Markdown() != "" || zero.Select("a") != nil || zero.Node() != nil {
		t.Error("the zero Element is not empty")
	}
}

func TestSelectFollowsThePage(t *testing.T) {
	page := newPage("<p>one")
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() { page.Select("p")[0].Markdown() })
	}
	readers.Wait()
	first := page.Select("p")[0]
	copy(page.Body, "<p>two") // as when a Counter's page is reused
	if got := first.Text() + " " + page.Select("p")[0].Text(); got != "one two" {
		t.Errorf("got %q", got)
	}
	page.Header = http.Header{"Content-Type": {"application/json"}}
	if page.Select("p") != nil || page.Anchors() != nil {
		t.Error("JSON has elements")
	}
}

func TestBadSelectorPanics(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, `bad CSS selector "p >"`) {
			t.Errorf("recovered %q", message)
		}
	}()
	(&urltrack.Page{Header: http.Header{"Content-Type": {"image/png"}}}).Select("p >")
}
