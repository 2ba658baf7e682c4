package pagetext

import (
	"testing"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
)

// FuzzPage checks that no body of any type panics a reader, or gives broken text.
func FuzzPage(f *testing.F) {
	for _, body := range []string{
		`<table><tr hidden><td><b><p>a</b><li style="display:flex">a<pre> a</table><input value=a><script></script>`,
		`<rss><item><description><![CDATA[<p>a]]><b>a</b></description><content:encoded>&lt;p&gt;a</content:encoded></item>`,
		`<feed xmlns="atom"><entry><content type="xhtml"><div>a</div></content><title>a`,
		`{"a":"\ud83d\ude00\u00e9\n\`,
		`<?xml version="1.0" encoding="koi8-r"?><meta http-equiv=refresh content="1.;url=a"><title>a` + "\xc4",
	} {
		f.Add([]byte(body))
	}
	search, _ := NewSearch([]string{"a", `re:\S+`, `below:9:\d+`}, Options{})
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, contentType := range []string{"text/html", "application/xhtml+xml", "text/xml", "application/json", "application/octet-stream"} {
			counts, err := search.CountPage(Page{Body: body, ContentType: contentType, Findings: &Findings{}})
			if (counts == nil) == (err == nil) {
				t.Errorf("%s: got %v and error %v", contentType, counts, err)
			}
			htmlscan.MetaRefresh(body, contentType)
			for _, text := range append(Blocks(body, contentType), Line(body, contentType), htmlscan.Title(body, contentType)) {
				if !utf8.ValidString(text) {
					t.Errorf("%s: got %q", contentType, text)
				}
			}
		}
	})
}
