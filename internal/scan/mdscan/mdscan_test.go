package mdscan

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const sample = "---\ntitle: '[no](matter)'\n---\n# The *first* `a_b` &amp; [link](one) ![alt](two.png)\n" +
	"```\n[no](code)\n```\n| a |\n|---|\n| [x](<th ree>) |\n\n" +
	"See https://four.test/a_b, <http://five.test> and a@b.test[^1].\n\n[^1]: In [a note](six\\_6).\n\n" +
	"<p>\n<img src=seven.png> <a name=Old></a>\n<h2 align=center>In <b>HTML</b></h2>\n\n<!-- [no](comment) -->\n\n## Über C++\n## Über C\n## Über C-1\nSetext\n---\n"

func describe(text string) string {
	var o htmlscan.Outline
	Scan(&o, []byte(text), "text/markdown")
	return strings.ReplaceAll(fmt.Sprintf("%s|%q %v|%q %v|%s", o.Title, o.Links, o.Lines.Links, o.Resources, o.Lines.Resources, o.Anchors), weburl.UserContent, "")
}

func TestScan(t *testing.T) {
	const want = `The first a_b & link |["one" "th ree" "https://four.test/a_b" "http://five.test" "six_6"] [4 10 12 12 14]|` +
		`["two.png" "seven.png"] [4 17]|[readme the-first-a_b--link- Old in-html über-c über-c-1 über-c-1-1 setext]`
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), strings.ReplaceAll(sample, "\n", "\r")} {
		if got := describe(text); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		var o htmlscan.Outline
		Scan(&o, text, "text/markdown; charset=utf-8")
		if len(o.Links) != len(o.Lines.Links) || len(o.Resources) != len(o.Lines.Resources) {
			t.Fatal("a URL has no line")
		}
		for _, line := range o.Lines.Links {
			if line < 1 || line > 1+bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte("\r")) {
				t.Errorf("there is no line %d", line)
			}
		}
	})
}
