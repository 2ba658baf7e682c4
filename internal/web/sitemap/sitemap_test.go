package sitemap

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const list = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i"><url><loc>
	http://h/a?b&amp;c </loc><image:image><image:loc>http://h/no.png</image:loc></image:image></url><url><loc><![CDATA[http://h/ö]]></loc></url></urlset>`

var wide, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + list)

var samples = map[string]string{
	"plain":                 list,
	"as saved":              "\uFEFF\r\n" + `<?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="s.xsl"?>` + list + "<!-- cached -->junk",
	"XML 1.1":               `<?xml version="1.1"?>` + list,
	"gzip, with a line end": packed(list) + "\r\n",
	"UTF-16":                wide,
	"Latin-1":               `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(list, "ö", "\xf6"),
	"unescaped &":           strings.ReplaceAll(list, "&amp;", "&"),
	"text":                  "http://h/a?b&c\r\n\r\n http://h/ö",
	"RSS":                   `<rss><channel><link>http://h/no</link><item><link>http://h/a?b&amp;c</link></item><item><link>http://h/ö</link></item></channel></rss>`,
	"Atom":                  `<feed><entry><link href="http://h/a?b&amp;c"/><link rel="edit" href="http://h/no"/></entry><entry><link rel="alternate" href="http://h/ö"/></entry></feed>`,
}

func packed(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	fmt.Fprint(w, text)
	w.Close()
	return file.String()
}

func TestEntriesWithoutAURLAreCounted(t *testing.T) {
	if file, err := Parse([]byte(`<sitemapindex><sitemap>http://h/a.xml</sitemap></sitemapindex>`)); err != nil || file.Entries != 1 || file.URLs != nil {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestParse(t *testing.T) {
	for name, body := range samples {
		if file, err := Parse([]byte(body)); err != nil || !slices.Equal(file.URLs, []string{"http://h/a?b&c", "http://h/ö"}) {
			t.Errorf("%s: %q, %v", name, file.URLs, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := packed("<urlset>" + strings.Repeat(" ", MaxBytes))
	for body, want := range map[string]string{
		"": "not a sitemap", "<!doctype html><html>": "not a sitemap", "Not found": "not a sitemap", "<urlset>" + strings.Repeat("<a>", 100): "not a sitemap",
		list[:len(list)-20]: "damaged", "\x1f\x8bjunk": "damaged", bomb: "50 MB",
	} {
		if file, err := Parse([]byte(body)); !strings.Contains(fmt.Sprint(err), want) || file.URLs != nil {
			t.Errorf("%.30q: %v, want %s", body, err, want)
		}
	}
}

func TestParseKeepsToTheLimit(t *testing.T) {
	for _, n := range []int{MaxURLs, MaxURLs + 1} {
		if file, err := Parse(bytes.Repeat([]byte("http://h/\n"), n)); err != nil || len(file.URLs) != MaxURLs || file.IsCut != (n > MaxURLs) {
			t.Errorf("of %d: %d URLs, cut: %v, %v", n, len(file.URLs), file.IsCut, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, body := range samples {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if file, err := Parse(body); err != nil && file.URLs != nil || slices.Contains(file.URLs, "") {
			t.Errorf("%q, %v", file.URLs, err)
		}
	})
}
