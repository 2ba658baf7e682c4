package pagetext_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/urltrack/urltrack"
)

func termCounter(t *testing.T, opts urltrack.TermOptions, terms ...string) *urltrack.TermCounter {
	t.Helper()
	counter, err := urltrack.NewTermCounter(terms, opts)
	if err != nil {
		t.Fatal(err)
	}
	return counter
}

func pageOfType(contentType, body string) *urltrack.Page {
	return &urltrack.Page{Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

// The cases in terms.json are model-labelled.
func TestTermCases(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/terms.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Encoding, Body, Term string
		ContentType                string          `json:"content_type"`
		Want                       json.RawMessage // a count, or "error"
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			encoding, err := htmlindex.Get(strings.Replace(c.Encoding, "-le", "le", 1))
			if err != nil {
				t.Fatal(err)
			}
			body, err := encoding.NewEncoder().String(c.Body)
			if err != nil {
				t.Fatal(err)
			}
			got, err := termCounter(t, urltrack.TermOptions{}, c.Term).CountPage(pageOfType(c.ContentType, body))
			outcome := fmt.Sprint(got[c.Term])
			if err != nil {
				outcome = `"error"`
			}
			if outcome != string(c.Want) || len(got) != min(got[c.Term], 1) {
				t.Errorf("got %v and error %v, want %s", got, err, c.Want)
			}
		})
	}
}

func TestTermsInPages(t *testing.T) {
	var (
		plain   = urltrack.TermOptions{}
		raw     = urltrack.TermOptions{RawHTML: true}
		classic = urltrack.TermOptions{RawHTML: true, CaseSensitive: true}
	)
	for _, c := range []struct {
		opts                    urltrack.TermOptions
		contentType, body, term string
		want                    int
	}{
		{plain, "text/html", "<template>a</template><noscript>a</noscript>a", "a", 1},
		{plain, "text/html", "<table><td>a<td>b</table>a<br>b<i>a</i>b", "ab", 1},
		{plain, "text/html", "co&shy;op &ldquo;x&rdquo; &amp; y", `coop "x" & y`, 1},
		{plain, "text/html", "<p>In stock</p>", "re:^in stock$", 1},
		{plain, "text/plain", "OK\r\n", "re:^ok$", 1},
		{plain, "text/plain", strings.Repeat("x", 2000) + "é", "é", 1},
		{plain, "text/plain; charset=latin1", "caf\xe9", "café", 1},
		{plain, "application/rss+xml", `<?xml version="1.0" encoding="ISO-8859-1"?><a>caf` + "\xe9", "<a>café", 1},
		{raw, "text/html", "<A  HREF=x><!-- <a href -->", "<a href", 2},
		{classic, "text/html", "<a  href><a href><A href>", "<a href", 1},
		{classic, "text/html; charset=latin1", "caf\xe9", "café", 1},
	} {
		got, err := termCounter(t, c.opts, c.term).CountPage(pageOfType(c.contentType, c.body))
		if err != nil || got[c.term] != c.want {
			t.Errorf("%+v: %q in %q: got %v and error %v, want %d", c.opts, c.term, c.body, got, err, c.want)
		}
	}
}

func TestTermCounterRefusesWhatIsNotText(t *testing.T) {
	if _, err := termCounter(t, urltrack.TermOptions{}, "a").CountPage(pageOfType("image/png", "a")); !errors.Is(err, urltrack.ErrNotText) {
		t.Errorf("got %v", err)
	}
}

func TestTermCounterReadsUTF16(t *testing.T) {
	got, err := termCounter(t, urltrack.TermOptions{}, "é").Count(strings.NewReader("\xff\xfe\xc9\x00"))
	if err != nil || got["é"] != 1 {
		t.Errorf("got %v and error %v", got, err)
	}
}

func TestTermCounterIsSharedAndKeysByTheTermAsGiven(t *testing.T) {
	counter := termCounter(t, urltrack.TermOptions{}, "Sale", "sale", "Sale", "re:s.le", "none")
	if got := counter.Terms(); !slices.Equal(got, []string{"Sale", "sale", "re:s.le", "none"}) {
		t.Errorf("got the terms %q", got)
	}
	var wg sync.WaitGroup
	for n := 1; n <= 16; n++ {
		wg.Go(func() {
			got, _ := counter.CountPage(pageOfType("text/html", strings.Repeat("<p>SALE é", 100*n)))
			if want := (urltrack.Counts{"Sale": 100 * n, "sale": 100 * n, "re:s.le": 100 * n}); !maps.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	wg.Wait()
}
