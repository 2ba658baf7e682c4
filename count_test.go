package urltrack_test

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/urltrack/urltrack"
)

// The answers in hosts.json are model-labelled.
func TestHostCases(t *testing.T) {
	data, err := os.ReadFile("testdata/hosts.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Text string
		Want       urltrack.Counts
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for _, r := range []io.Reader{strings.NewReader(c.Text), iotest.OneByteReader(strings.NewReader(c.Text))} {
				if got, err := (urltrack.HostExtractor{}).Count(r); err != nil || !maps.Equal(got, c.Want) {
					t.Errorf("%q: got %v, %v; want %v", c.Text, got, err, c.Want)
				}
			}
		})
	}
}

func TestHostExtractorFailures(t *testing.T) {
	errDisk := errors.New("disk")
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader("http://example.com/\n"), iotest.ErrReader(errDisk))
	}
	var e urltrack.HostExtractor
	if counts, err := e.Count(broken()); counts != nil || !errors.Is(err, errDisk) || errors.Is(err, urltrack.ErrUnreadable) {
		t.Errorf("a failing reader: got %v, %v", counts, err)
	}
	var last error
	for _, err := range e.URLs(broken()) {
		last = err
	}
	if !errors.Is(last, errDisk) {
		t.Errorf("URLs ended with %v", last)
	}
	if _, err := (urltrack.HostExtractor{Schemes: []string{"a b"}}).Count(broken()); err == nil || errors.Is(err, errDisk) {
		t.Errorf("a bad scheme: got %v", err)
	}
}

func TestURLsStopsWhenTheLoopDoes(t *testing.T) {
	r := strings.NewReader(strings.Repeat("http://example.com/\n", 100_000))
	for url, err := range (urltrack.HostExtractor{}).URLs(r) {
		if url != "http://example.com/" || err != nil {
			t.Errorf("got %q, %v", url, err)
		}
		break
	}
	if r.Len() == 0 {
		t.Error("the whole input was read")
	}
}

func TestHostsOfAPageInItsOwnCharset(t *testing.T) {
	page := &urltrack.Page{Body: []byte("<meta charset=latin1><a href='http://www.b\xfccher.example/'>")}
	if got, err := (urltrack.HostExtractor{}).CountPage(page); err != nil || got["www.xn--bcher-kva.example"] != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDomain(t *testing.T) {
	counts := urltrack.Counts{
		"example.com": 1, "www.example.com": 2, "notexample.com": 4, "shop.example.co.uk": 8,
		"xn--bcher-kva.example": 16, "192.0.2.1": 32, "2001:db8::7": 64, "telecom": 128,
	}
	for name, want := range map[string]int{
		"com": 7, ".COM": 7, "example.com": 3, "https://example.com/": 3, "co.uk": 8, "bücher.example": 16,
		"192.0.2.1": 32, "1": 0, "2.1": 0, "[2001:DB8:0::7]": 64, "": 0, "org": 0,
	} {
		if got := counts.Domain(name); got != want {
			t.Errorf("Domain(%q) = %d, want %d", name, got, want)
		}
	}
}
