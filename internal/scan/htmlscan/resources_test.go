package htmlscan

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzExtrasChangeNoLink(f *testing.F) {
	f.Add(`<a href=a rel=nofollow><a id=x href=b><img srcset=",a,b 1x,, c,"><link rel=preload imagesrcset="d 1w" href=e>`)
	f.Add(`<p title="<a href=no>"><b a=b="><a href=a>"></b x="><a href=no>"><i ="><a href=b>"><span a="1"="><a href=c>"><div='><a href=d>'>`)
	f.Fuzz(func(t *testing.T, page string) {
		plain, full := Outline{}, Outline{Want: Extras{Actions: true, Resources: true}}
		plain.Scan([]byte(page), "")
		full.Scan([]byte(page), "")
		for _, link := range plain.Links {
			if !slices.ContainsFunc(slices.Concat(full.Links, full.Actions), func(l []byte) bool { return bytes.Equal(l, link) }) {
				t.Errorf("%q is lost", link)
			}
		}
		if len(plain.Links) != len(full.Links)+len(full.Actions) || plain.Title != full.Title {
			t.Errorf("%q in the quick walk, but %q and %q", plain.Links, full.Links, full.Actions)
		}
		if slices.ContainsFunc(full.Resources, func(r []byte) bool { return len(r) == 0 }) {
			t.Errorf("an empty URL in %q", full.Resources)
		}
	})
}
