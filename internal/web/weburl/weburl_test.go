package weburl

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/web/failure"
)

func TestParse(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/news":          "https://example.com/news",
		" Example.COM \r":           "https://example.com/",
		"example.com:8443?a=1#top":  "https://example.com:8443/?a=1",
		"//example.com":             "https://example.com/",
		"localhost:8000":            "https://localhost:8000/",
		"[::1]:8000/a":              "https://[::1]:8000/a",
		"bücher.example/é":          "https://xn--bcher-kva.example/%C3%A9",
		"example.com/?to=http://x":  "https://example.com/?to=http://x",
		"HTTP://Example.com:80/a/.": "http://example.com/a/",
		"http://a:b@example.com":    "http://a:b@example.com/",
	} {
		if got, err := Parse(typed); got != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
	for _, typed := range []string{
		"", "news", "not a url", "/a", "./a.html", "../a", "http://", "ftp://example.com", "mailto:a@example.com", "a@example.com",
		"file:///etc/hosts", "http://[oops", "http://a:secret@host:port/", "a:secret@example.com", "http://a:se/cret@host:x",
	} {
		if got, err := Parse(typed); !errors.Is(err, failure.InvalidURL) || strings.Contains(err.Error(), "cret") {
			t.Errorf("Parse(%q) = %q, %v", typed, got, err)
		}
	}
}

func TestClean(t *testing.T) {
	for target, want := range map[string]string{
		"/p/#a":                        "/p/",
		"/p?":                          "/p?",
		"/p?utm_source=x&gclid=1":      "/p",
		"/p?b=2&fbclid&a=%zz&x=utm_a":  "/p?b=2&a=%zz&x=utm_a",
		"/50%/a|b%2F%e9?gclid_kept=|1": "/50%25/a%7Cb%2F%e9?gclid_kept=|1",
	} {
		if got := Clean(target); got != want {
			t.Errorf("Clean(%q) = %q, want %q", target, got, want)
		}
	}
}

// FuzzResolve holds the short path to the library, and checks that whatever
// resolves can be requested as it is written.
func FuzzResolve(f *testing.F) {
	for _, ref := range []string{
		"a.html", "../../../a", "./../a?b=/../c#d", "/a//b", "#x", "?q", "//other/", "a:b", "%2e%2e/a", "a?#", "a#b#c", "50%|",
		"http://site.test:8000/a", "https://other.test/a", "https://@other.test/a", "http://1.2.3/", "http://a.0x1/", "http://xn--a/", "http:///a/",
	} {
		f.Add("http://site.test:8000/x/y/z?q=/r#f", ref)
		f.Add("https://u:p@site.test", ref)
	}
	f.Fuzz(func(t *testing.T, base, ref string) {
		base = resolveAny("", base)
		if base != resolveAny("", base) {
			t.Skip("the library does not read its own result back")
		}
		got := Resolve(base, ref)
		if want := resolveAny(base, ref); got != want {
			t.Fatalf("Resolve(%q, %q) = %q, want %q", base, ref, got, want)
		}
		if !IsWeb(got) {
			return
		}
		target := Clean(Split(got).Target)
		sent := Std("http://site.test" + target).RequestURI()
		if _, err := url.ParseRequestURI(sent); err != nil || sent != target {
			t.Errorf("%q is sent as %q: %v", target, sent, err)
		}
	})
}
