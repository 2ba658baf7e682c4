package weburl

import "testing"

func TestParseWithRoute(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/#/guide":          "https://example.com/#/guide",
		" http://example.com#!/a b ":   "http://example.com/#!/a%20b",
		"http://example.com/#/a?n=1#x": "http://example.com/#/a?n=1",
		"http://example.com/#/":        "http://example.com/",
		"http://example.com/#!/":       "http://example.com/",
		"http://example.com/?q#top":    "http://example.com/?q",
		"http://example.com/#top#/a":   "http://example.com/",
	} {
		if got, err := ParseWithRoute(typed); got != want || WithoutAnchor(got) != want {
			t.Errorf("ParseWithRoute(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}
