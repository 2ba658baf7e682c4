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
	"<p>\n<img src=seven.png> <a name=Old></a>\n<h2 align=center>In <b>HTML</b></h2>\n\n<!-- [no](comment) -->\n\n" +
	"## Über C++\n## Über C\n## Über C-1\nSetext\n---\n"

func describe(text string, dialect Dialect) string {
	var o htmlscan.Outline
	if err := Scan(&o, []byte(text), "text/markdown", dialect); err != nil {
		return err.Error()
	}
	all := fmt.Sprintf("%s|%q %v|%q %v|%s", o.Title, o.Links, o.Lines.Links, o.Resources, o.Lines.Resources, o.Anchors)
	return strings.ReplaceAll(all, weburl.UserContent, "")
}

func TestScan(t *testing.T) {
	const want = `The first a_b & link |["one" "th ree" "https://four.test/a_b" "http://five.test" "six_6"] [4 10 12 12 14]|` +
		`["two.png" "seven.png"] [4 17]|[readme the-first-a_b--link- Old in-html über-c über-c-1 über-c-1-1 setext]`
	crlf, cr := strings.ReplaceAll(sample, "\n", "\r\n"), strings.ReplaceAll(sample, "\n", "\r")
	for _, text := range []string{sample, "\ufeff" + sample, crlf, cr} {
		if got := describe(text, GitHub); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

const mdxSample = `import Tabs from 'https://no.test/tabs'
export const list = [a](no)

# Set up {#own}
<Tabs groupId={[a](no)}>
    <TabItem value="a">
        [indented](one.mdx) {/* [a](no) */}
        - ~~~
          [a](no)
          ~~~
        ~~~
        [a](no)
        ~~~
    </TabItem>
</Tabs>

{/* [a](no)

[a](no) */}
<img src={require('./no.png').default} /> <a style={{top: 0}} href="two">{props.a}</a>
`

func TestMDX(t *testing.T) {
	if got, want := describe(mdxSample, MDX), `Set up|["one.mdx" "two"] [7 20]|[] []|[readme own set-up]`; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// The cases are those of "Autolinks (extension)" in GitHub's specification.
func TestBareURLs(t *testing.T) {
	for text, want := range map[string]string{
		"Visit www.a.test/a.b.":               "http://www.a.test/a.b",
		"(www.a.test/q=M+(b)))":               "http://www.a.test/q=M+(b)",
		"https://a.test/q=(b))+ok":            "https://a.test/q=(b))+ok",
		"http://a.test/?q=c&hl=en&hl;":        "http://a.test/?q=c&hl=en",
		"**https://a.test:8080/he**<lp":       "https://a.test:8080/he",
		"http://localhost/ www.a_b.test www.": "",
		"[https://a.test] xhttp://a.test":     "",
	} {
		var o htmlscan.Outline
		err := Scan(&o, []byte(text), "text/markdown", GitHub)
		if err != nil || string(bytes.Join(o.Links, nil)) != want {
			t.Errorf("%s: got %q, %v", text, o.Links, err)
		}
	}
}

func TestWhatIsNeverClosedHidesNoLaterLink(t *testing.T) {
	for _, opener := range []string{
		"[", "[a](", "[a](<", "[a](b (", "![[]()", "a <!--", "a <?", `<a b="`, "www._", "> ", "- ", "*a _", "{", "\\`` ", " a={", "{/* a",
	} {
		text := strings.Repeat(opener, maxBrackets/2)
		for _, dialect := range []Dialect{GitHub, MDX} {
			if got := describe("# Title\n\n# "+text+"\n\n"+text+"\n\n[a](last)", dialect); !strings.Contains(got, `"last"] [`) {
				t.Errorf("%q gave %.100s", opener, got)
			}
		}
	}
}

func TestTheLimitOnBracketsIsForEachBlock(t *testing.T) {
	for _, dialect := range []Dialect{GitHub, MDX} {
		for _, piece := range []string{"![[]()", "[a]\n", "[a](b) ", "[a]: b\n"} {
			if got := describe(strings.Repeat(piece, maxBrackets+1), dialect); got != ErrTooManyLinks.Error() {
				t.Errorf("%q gave %.100s", piece, got)
			}
		}
		if got := describe(strings.Repeat("- [a](b)\n", maxBrackets+1), dialect); strings.Count(got, `"b"`) != maxBrackets+1 {
			t.Errorf("a long list gave %.100s", got)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(sample), false)
	f.Add([]byte(mdxSample), true)
	f.Fuzz(func(t *testing.T, text []byte, isMDX bool) {
		var o htmlscan.Outline
		dialect, original := map[bool]Dialect{true: MDX}[isMDX], string(text)
		if Scan(&o, text, "text/markdown; charset=utf-8", dialect) != nil {
			return
		}
		if string(text) != original {
			t.Fatal("the caller's bytes were changed")
		}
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
