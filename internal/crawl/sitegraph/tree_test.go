package sitegraph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/urltrack/urltrack/crawlstep"
)

func sampleRecords() []crawlstep.Record {
	return []crawlstep.Record{
		{Key: "/", Links: []string{"/old", "/a", "/cut"}, Refs: []crawlstep.Ref{
			{Href: "old#x", URL: "/old"}, {Href: "cut", URL: "/cut"}, {Href: "s.css", URL: "/s.css", Kind: crawlstep.Resource, Line: 300},
		}},
		{Key: "/old", Redirect: "/a"},
		{Key: "/a", Links: []string{"/", "/busy"}, HasAnchors: true, Refs: []crawlstep.Ref{{Href: "busy", URL: "/busy"}}},
		{Key: "/busy", Error: "HTTP 503", ErrorCause: "unavailable"},
		{Key: crawlstep.Resource.Key("/s.css"), Asset: true, Refs: []crawlstep.Ref{{Href: "p.png", URL: "/p.png", Kind: crawlstep.Resource}}},
		{Key: crawlstep.Resource.Key("/p.png"), Error: "HTTP 404", ErrorCause: "status"},
	}
}

func TestTheTreeDoesNotDependOnTheOrderOfTheRecords(t *testing.T) {
	const want = "/ under 0, 1 in, broken [old#x no_fragment], unverified [cut not_checked]; " +
		"/a under 0, 1 in, broken [], unverified [busy unavailable]; /busy under 1, 1 in, broken [], unverified []; " +
		"/s.css under 0, 0 in, broken [p.png status], unverified []; "
	describe := func(links []Link) (words []string) {
		for _, link := range links {
			words = append(words, link.Href, link.Cause)
		}
		return words
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		graph, records := New(), sampleRecords()
		for _, i := range random.Perm(len(records)) {
			graph.Add(&records[i], math.MaxInt)
		}
		var got string
		options := Options{Limits: crawlstep.Limits{Depth: 9, Pages: 4}, Check: true, Verifies: func(string) bool { return true }}
		for _, p := range graph.Tree("/", options).Pages {
			got += fmt.Sprintf("%s under %d, %d in, broken %v, unverified %v; ", p.URL, p.Parent, p.LinksIn, describe(p.Broken), describe(p.Unverified))
		}
		if got != want {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	}
}
