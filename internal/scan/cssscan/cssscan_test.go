package cssscan

import (
	"slices"
	"testing"
)

const sample = `@namespace svg url(http://www.w3.org/2000/svg); @IMPORT "a.css" print; @import url('b.css');
	/* url(no) */ p { content: "url(no)"; top: URL( c\ d.png ), url("e\29 .png"); fill: url(#no); left: url(); right: image-set("g.png" type("image/png")) }
	@supports (top: url(no)) { @font-face { src: url(f.woff2?v=1#x) format("no") } }`

func TestURLs(t *testing.T) {
	var got []string
	for url := range URLs([]byte(sample)) {
		got = append(got, string(url))
	}
	if want := []string{"a.css", "b.css", "c d.png", "e).png", "g.png", "f.woff2?v=1#x"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzURLs(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, sheet []byte) {
		for url, offset := range URLs(sheet) {
			if len(url) == 0 || offset >= len(sheet) {
				t.Errorf("got %q at %d", url, offset)
			}
		}
	})
}
