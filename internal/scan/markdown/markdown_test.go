package markdown_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testmanual"
)

func newPage(body string) *urltrack.Page {
	return &urltrack.Page{URL: "https://example.com/dir/page", Body: []byte(body)}
}

func check(t *testing.T, cases map[string]string) {
	t.Helper()
	for body, want := range cases {
		if got := strings.TrimSuffix(newPage(body).Markdown(), "\n"); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", body, got, want)
		}
	}
}

func TestWhatIsMainContent(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("words ", 30))
	check(t, map[string]string{
		`<header><h1>Site</h1></header><main><nav>Contents</nav>a<footer>By Ann</footer></main><p>Legal`: "a\n\nBy Ann",
		`<main hidden>a</main><div role=main>b</div>c`:                                                   "b",
		`<div><main>a</main><main>b</main></div>c`:                                                       "a\n\nb",
		`<header><h1>Title</h1>Slogan</header><p>a<aside>Advert</aside><footer>Legal</footer>`:           "# Title\n\na",
		`<header><h1>Site</h1></header><h1>Title</h1>a`:                                                  "# Title\n\na",
		`<p>Slogan<div id=content>` + long + `</div>`:                                                    long,
		`<h2>Name</h2><div id=content>` + long + `</div>`:                                                "## Name\n\n" + long,
		`<article>a</article><article>b</article>`:                                                       "a\n\nb",
		`<ul class=top-menu><li><a href=/>Home</a></ul>a<div id=footer>Legal</div>`:                      "a",
		`<p>a<div class=menu>Soup of the day, <a href=/>2</a></div>`:                                     "a\n\nSoup of the day, [2](https://example.com/)",
		`<nav><a href=/a>Only a menu</a></nav>`:                                                          "[Only a menu](https://example.com/a)",
		`<title>t</title><script>x</script><p hidden>x</p><noscript>x</noscript><button>Copy</button>`:   "",
	})
}

func TestLinksAndPictures(t *testing.T) {
	check(t, map[string]string{
		`<base href=/b/>see<a href="x?p=a/b;c=d+e#f"> [1] </a>now`:                   `see [\[1\]](https://example.com/b/x?p=a/b;c=d+e#f) now`,
		`<a href="a (b)">c</a> <a href="javascript:x()">d</a>`:                       "[c](https://example.com/dir/a%20%28b%29) d",
		`<code><a href=/f>f()</a></code>`:                                            "[`f()`](https://example.com/f)",
		`<img src="data:," data-src=a.png alt="a [b]">`:                              `![a \[b\]](https://example.com/dir/a.png)`,
		`<h2>Part<a href=#part>¶</a></h2>`:                                           "## Part",
		`<h2><a href="#/guide#part">Part</a></h2><h2><a href="#/post">Post</a></h2>`: "## Part\n\n## [Post](https://example.com/dir/page#/post)",
		`<a href=/post><h2>Title</h2></a>`:                                           "## [Title](https://example.com/post)",
		`<a href=/post><div><h2>Title</h2><p>Teaser</p></div></a>`:                   "[**Title** Teaser](https://example.com/post)",
		`<a href="mailto:a@example.com">a</a> <a href=/><svg/></a>`:                  "[a](mailto:a@example.com)",
	})
}

func TestCodeAndTables(t *testing.T) {
	check(t, map[string]string{
		"<div class=highlight-go><div><pre><span class=ln>1</span>if <b>a</b> {<br>\t*b*\n}\n</pre></div></div>": "```go\nif a {\n\t*b*\n}\n```",
		"<ul><li>a<blockquote><p>b</p><pre>c\n\nd</pre></blockquote></ul>":                                       "- a\n  \n  > b\n  > \n  > ```\n  > c\n  > \n  > d\n  > ```",
		"<pre><code class=language-md><div>```</div><div>a</div></code></pre>":                                   "````md\n```\na\n````",
		"<pre><code class=language-js>a</code><code class=language-js>b</code><button>copy</button></pre>":       "```js\na\nb\n```",
		"<table><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>":                                    "```\na\nb\n```",
		"<table><caption>Sizes</caption><tr><th>a<th>b<tr><td>1|2<td><ul><li>x<li>y</ul></table>":                "Sizes\n\n| a | b |\n|---|---|\n| 1\\|2 | x<br>y |",
		"<table><tr><th>a<th>b<tr><td><code>x|y</code><td>2</table>":                                             "| a | b |\n|---|---|\n| `x\\|y` | 2 |",
		"<table><tr><th colspan=2>a<tr><td rowspan=2>b<td>c<td>d<tr><td colspan=1>e<td>f</table>":                "| a | | |\n|---|---|---|\n| b | c | d |\n|  | e | f |",
		"<table><tr><td><h1>Laid out</h1><td>by a table</table>":                                                 "# Laid out\n\nby a table",
		"2<sup>31</sup>, H<sub>2</sub>O, <code>2<sup>8</sup></code>":                                             "2<sup>31</sup>, H<sub>2</sub>O, `2^8`",
		"<ol start=3><li>a<ul><li>b</ul></ol>":                                                                   "3. a\n   \n   - b",
		"<p># *a* &lt;script&gt;":                                                                                `\# \*a* &lt;script&gt;`,
		`<math><mi>x</mi><annotation encoding="application/x-tex">x^2</annotation></math>`:                       "`x^2`",
	})
}

func TestElementAndOtherTypes(t *testing.T) {
	page := newPage(`<main>a</main><nav hidden><a href=b>b</a></nav><table><tr><td>c<td>d</table>`)
	for css, want := range map[string]string{"nav": "[b](https://example.com/dir/b)\n", "tr": "c\n\nd\n"} {
		if got := page.Select(css)[0].Markdown(); got != want {
			t.Errorf("%s = %q, want %q", css, got, want)
		}
	}
	if got := page.Markdown(); got != "a\n" || len(page.Select("nav a")) != 1 {
		t.Errorf("after its elements, the page = %q", got)
	}
	page = &urltrack.Page{Header: http.Header{"Content-Type": {"text/markdown"}}, Body: []byte("# *a*\n")}
	if got := page.Markdown(); got != "# *a*\n" {
		t.Errorf("text = %q", got)
	}
}

func TestSpansAndNestingDoNotMultiplyAPage(t *testing.T) {
	for _, body := range []string{
		"<table>" + strings.Repeat("<tr>"+strings.Repeat("<td colspan=1000 rowspan=60000>x", 30), 300),
		strings.Repeat("<ul><li><blockquote>", 150) + strings.Repeat("<p>A few words</p>", 2000),
	} {
		if size := len(newPage(body).Markdown()); size > 4*len(body) {
			t.Errorf("%.40s: %d bytes became %d", body, len(body), size)
		}
	}
}

func TestRealPagesKeepTheirCodeAndHeadings(t *testing.T) {
	for _, manual := range testmanual.All {
		t.Run(manual.Name, func(t *testing.T) {
			t.Parallel()
			blocks := 0
			for name, body := range manual.Pages(t, 60) {
				page := &urltrack.Page{URL: "https://example.com/" + name, Body: body}
				text := page.Markdown()
				for _, pre := range page.Select("pre:not(:has(sup))") {
					firstLine, _, _ := strings.Cut(strings.TrimSpace(pre.Text()), "\n")
					if blocks++; !strings.Contains(text, firstLine) {
						t.Errorf("%s lacks the code %q", name, firstLine)
					}
				}
				if headings := len(page.Select("h2")); strings.Count(text, "## ") < headings {
					t.Errorf("%s lacks some of its %d headings", name, headings)
				}
				for _, furniture := range []string{"Report a Bug", "[Prev]", "[Support]", "Licensed under the [Apache"} {
					if strings.Contains(text, furniture) && !strings.Contains(name, "license") {
						t.Errorf("%s has %q", name, furniture)
					}
				}
			}
			if blocks == 0 {
				t.Error("no code was compared")
			}
		})
	}
}
