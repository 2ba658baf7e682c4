package pagetext_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
)

// asFind are pages in which "sold out", or the term after a tab, counts as Find counts it.
var asFind = []string{
	`<h2>Tickets sold</h2><p>Out now</p>`,
	`<table><tr><td>sold<td>out<tr><th>sold out</table>`,
	`<ul><li>sold<li>out<li>Sold   <b>o</b>ut</ul>`,
	`<dl><dt>sold<dd>out</dl>sold <hr> out`,
	`sold <!-- a --><span></span> out, sold <wbr>out`,
	`<div>sold </div> out <span>sold </span> out`,
	`sold <button>out</button>`,
	`<span style="display:block">sold </span>out`,
	`<div style="display:inline">sold</div> <div style="display: INLINE">out</div>`,
	`<div style="display:flex"><span>sold </span><span>out</span></div>`,
	`<div style="display:contents">sold </div>out`,
	`a<input type=hidden value="sold out"><input type=checkbox value="sold out">`,
	`<input value="sold out"><input type=password value="sold out"><textarea>sold out</textarea>`,
	`<div><template shadowrootmode="open"><p>Sold out</p></template></div><template>sold out</template>`,
	`<p>Item <span style="visibility: hidden">sold out <b style="visibility:visible">sold out</b></span>`,
	`<div popover>sold out</div><dialog>sold out</dialog><dialog open>sold out</dialog>`,
	`<ul><li hidden>sold out<li>sold out</ul>`,
	`<p hidden>sold out<div>sold out</div>`,
	`<div><span hidden>sold out</div>sold out`,
	`<div hidden><p>a<div></div></p></span></li>sold out</div>`,
	`<table><tr hidden><td>sold out<tr><td style="display:none">sold out<td>sold out</table>`,
	`<ul><li hidden><ul><li>a<li>sold out</ul><li>sold out</ul>`,
	`<b hidden><div>sold out</b>sold out</div>`,
	`<h1 hidden>sold out</h2>sold out<p hidden>sold out`,
	`<a href=a hidden>sold out<a href=b>sold out`,
	`sold <div hidden>a</div>out`,
	`<p style="display:none;display:block">sold out<p style="display:none!important;display:block">sold out`,
	`<p hidden style="display:block">sold out`,
	`<div style="content-visibility:hidden">sold out</div>`,
	`<script>"sold out"</script><style>/* sold out */</style><noscript>sold out</noscript><video>sold out</video>a`,
	`<svg><title>sold out</title><g/><text y=20>sold out</text></svg>`,
	`sold&nbsp;out sold&lrm; out so&shy;ld out so&zwj;ld out`,
	"１００円\t100円",
	"ｾｰﾙ\tセール",
	"İndirim İNDİRİM\tindirim",
	"sold out…\tsold out...",
	"Straße\tSTRASSE",
	"don’t “go”\tdon't \"go\"",
	"oﬃce\toffice",
	"𝐒𝐀𝐋𝐄\tsale",
	"cafe\u0301 CAFÉ\tcafé",
	"aaaa\taa",
}

// unlikeFind are the differences that the comment on urltrack.TermCounter lists.
var unlikeFind = []struct {
	page          string
	ours, browser int
}{
	{"café\tcafe", 0, 1},
	{"せーる\tセール", 0, 1},
	{"m²\tm2", 0, 1},
	{"sold<br>out", 1, 0},
	{"<pre>sold\n  out</pre>", 1, 0},
	{"e\u2011mail\te-mail", 1, 0},
	{"<select><option>a<option>sold out</select>", 1, 0},
	{"<style>p{display:none}</style><p>sold out", 1, 0},
	{"<title>sold out</title>a", 1, 0},
	{`sold <span style="display:inline-block">out</span>`, 1, 0},
	{`a<input placeholder="sold out">`, 0, 1},
}

func TestCountsAreThoseOfChromium(t *testing.T) {
	browser := testbrowser.New(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html>", r.FormValue("page"))
	}))
	defer server.Close()
	site := server.URL
	count := func(test string) (ours, theirs int, page *urltrack.Page, innerText string) {
		body, term, _ := strings.Cut(test+"\tsold out", "\t")
		term, _, _ = strings.Cut(term, "\t")
		page = pageOfType("text/html; charset=utf-8", body)
		counts, err := termCounter(t, urltrack.TermOptions{}, term).CountPage(page)
		if err != nil {
			t.Fatalf("%s: %v", body, err)
		}
		if err := chromedp.Do(browser, chromedp.Navigate(site+"/?page="+url.QueryEscape(body))); err != nil {
			t.Fatal(err)
		}
		innerText, err = chromedp.Run(browser, chromedp.Evaluate[string]("document.body.innerText"))
		if err != nil {
			t.Fatal(err)
		}
		script := fmt.Sprintf("{ let n = 0; while (n < 9 && window.find(%s)) n++; n }", strconv.Quote(term))
		if theirs, err = chromedp.Run(browser, chromedp.Evaluate[int](script)); err != nil {
			t.Fatal(err)
		}
		return counts[term], theirs, page, innerText
	}
	for _, test := range asFind {
		ours, theirs, page, innerText := count(test)
		if ours != theirs {
			t.Errorf("%s: counted %d, and Find %d", test, ours, theirs)
		}
		// innerText leaves out fields and shadow trees.
		if strings.Contains(test, "<input") || strings.Contains(test, "shadowroot") {
			continue
		}
		if want := strings.Join(strings.Fields(innerText), " "); page.Text() != want {
			t.Errorf("%s: the text is %q, and innerText %q", test, page.Text(), want)
		}
	}
	// Find cannot select a button's text, so it finds the same one again and again.
	if ours, theirs, _, _ := count(`<input type=submit value="Sold out">`); ours != 1 || theirs == 0 {
		t.Errorf("in a button: counted %d, and Find %d", ours, theirs)
	}
	for _, c := range unlikeFind {
		if ours, theirs, _, _ := count(c.page); ours != c.ours || theirs != c.browser {
			t.Errorf("%s: counted %d, and Find %d; want %d and %d", c.page, ours, theirs, c.ours, c.browser)
		}
	}
}
