package site

import (
	"cmp"
	"testing"
)

func TestLocate(t *testing.T) {
	s := newScope("https://www.site.test/", &Options{Subdomains: true})
	for link, want := range map[string]struct{ key, request string }{
		"https://www.site.test/a":                {key: "https://www.site.test/a"},
		"http://ann:pw@site.test/a?utm_id=1#top": {key: "https://www.site.test/a"},
		"http://docs.site.test/a|b":              {key: "http://docs.site.test/a%7Cb"},
		"https://site.test/a;jsessionid=1?b":     {"https://www.site.test/a?b", "https://www.site.test/a;jsessionid=1?b"},
		"https://site.test:8443/":                {},
		"https://othersite.test/":                {},
		"mailto:ann@site.test":                   {},
	} {
		if key, request := s.locate(link); key != want.key || request != cmp.Or(want.request, want.key) {
			t.Errorf("%s is known as %q, and requested as %q", link, key, request)
		}
	}
}

func TestTheNeighboursOfAPublicSuffixAreNoSubdomains(t *testing.T) {
	s := newScope("https://www.gov.uk/", &Options{Subdomains: true})
	if key := s.fold("https://other.gov.uk/"); key != "" {
		t.Errorf("got %s", key)
	}
}
