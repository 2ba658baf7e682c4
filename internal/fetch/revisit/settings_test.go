package revisit_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/notify"
)

// A script is a Renderer that adds its text to a page.
type script string

func (s script) Fingerprint() string { return string(s) }

func (s script) Render(_ context.Context, p *urltrack.Page, _ urltrack.Network) (*urltrack.Page, error) {
	return &urltrack.Page{URL: p.URL, Header: p.Header, Body: []byte(string(p.Body) + "<p>" + string(s))}, nil
}

// settingsOf reads words such as "terms" and "ignore=x".
func settingsOf(t *testing.T, site, words string) *urltrack.PeriodicFetcher {
	f, terms := &urltrack.PeriodicFetcher{Sites: []string{site}, Client: new(urltrack.Client)}, []string{"sale", `re:\$\d+`}
	t.Cleanup(f.Client.CloseIdleConnections)
	for word := range strings.FieldsSeq(words) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "terms":
			f.Counter = termCounter(t, urltrack.TermOptions{
				WholeWord: value == "whole", CaseSensitive: value == "cased", RawHTML: value == "raw",
			}, terms...)
		case "term":
			terms = append(terms, value)
		case "part":
			f.Sites[0] += " | " + value
		case "text":
			f.Diff = true
		case "ignore":
			f.Ignore = append(f.Ignore, regexp.MustCompile(value))
		case "require":
			f.Require = append(f.Require, value)
		case "render":
			f.Client.Render = script(value)
		}
	}
	return f
}

func TestOnlyThePageMakesAChange(t *testing.T) {
	t.Parallel()
	page := long("boots") + `<p class=sale title=$1>Sale, wholesale<p>At 10:00 aabb<p>For $499`
	edited := strings.Replace(page, "$499", "$299<p>a sale", 1)
	all := []string{
		"terms text", "terms=whole text", "terms=cased text", "terms=raw text", "term=boots terms text", "term=boots terms=whole text",
		`terms text ignore=\d\d:\d\d`, `terms text ignore=10 ignore=At`, "terms text ignore=ab", "terms text ignore=ab require=boots",
		"terms text render=sale", "terms=whole text render=$5", "terms", "text",
		"terms text part=p", "terms text part=body",
	}
	s := newShop(t, "")
	for _, before := range all {
		for _, after := range all {
			s.set(http.StatusOK, page)
			first, f := again(t, settingsOf(t, s.URL, before), urltrack.Result{}), settingsOf(t, s.URL, after)
			same := again(t, f, first)
			for _, e := range append(notify.Events(2, same, 1), notify.Events(3, again(t, f, same), 1)...) {
				if e.Kind != notify.Found || first.Counts["sale"] > 0 {
					t.Errorf("%s, then %s: %v", before, after, e)
				}
			}

			if strings.Contains(before, "render") && !strings.HasSuffix(after, before[strings.Index(before, "render"):]) {
				continue // without that renderer, nothing can be compared
			}
			s.set(http.StatusOK, edited)
			r := again(t, f, first)
			both := func(word string) bool { return strings.Contains(before, word) && strings.Contains(after, word) }
			gain := r.Counts["sale"] - r.Previous["sale"]
			if both("terms") && (gain != 1 || fmt.Sprint(r.TextChanges) != `map[re:\$\d+:{[$499] [$299]}]`) ||
				both("text") && fmt.Sprint(r.Diff) != "[{For $499 For $299} { a sale}]" {
				t.Errorf("%s, then %s with an edit: got %v after %v, %v and %v", before, after, r.Counts, r.Previous, r.TextChanges, r.Diff)
			}
		}
	}
}

func TestANewSelectorTakesOverFromTheOneThatLeft(t *testing.T) {
	s := newShop(t, "")
	f := saleFetcher(t)
	for i, step := range []struct{ page, selectors, want string }{
		{"<b>sale</b> <i>sale</i>", "b", "[found]"},
		{"<b>sale</b> <i>sale</i>", "b i", "[found]"}, // a second site on the page is a new one
		{"<b>sale</b> <i>sale sale</i>", "b body", "[changed]"},
		{"<b>sale</b> <i>sale sale</i>", "b i", "[]"}, // its own past has been told
		{"<b>sale</b> <u>sale</u>", "b i", "[down]"},
		{"<b>sale</b> <u>sale</u>", "b u", "[found]"},
	} {
		s.set(http.StatusOK, step.page)
		f.Sites = nil
		for selector := range strings.FieldsSeq(step.selectors) {
			f.Sites = append(f.Sites, s.URL+" | "+selector)
		}
		var kinds []notify.Kind
		for _, r := range fetchBatch(t, f).Results {
			for _, e := range notify.Events(i+1, r, 1) {
				kinds = append(kinds, e.Kind)
			}
		}
		if fmt.Sprint(kinds) != step.want {
			t.Errorf("batch %d: got %v, want %s", i+1, kinds, step.want)
		}
	}
}

func TestAPageMayBeRenewedRoundAPartThatStays(t *testing.T) {
	s := newShop(t, long("boots")+"<b>In stock</b>")
	f := settingsOf(t, s.URL, "text part=b")
	r := again(t, f, urltrack.Result{})
	s.set(http.StatusOK, long("hats")+"<b>In stock</b>")
	r = again(t, f, r)
	s.set(http.StatusOK, long("hats")+"<b>Sold out</b>")
	if r = again(t, f, r); r.Err != nil || len(r.Diff) != 1 {
		t.Errorf("got %v and error %v", r.Diff, r.Err)
	}
}

func TestNewSettingsDuringASoftFailure(t *testing.T) {
	s := newShop(t, long("boots")+"sale")
	r := again(t, settingsOf(t, s.URL, "terms"), urltrack.Result{})
	s.set(http.StatusOK, "<p>Loading")
	for _, words := range []string{"terms", "term=loading terms", "terms=whole"} {
		if r = again(t, settingsOf(t, s.URL, words), r); r.Err == nil {
			t.Fatalf("%s: the wall is taken for the page, with %v", words, r.Counts)
		}
	}
	if r = again(t, settingsOf(t, s.URL, "terms render=sale"), r); r.Err != nil || r.Changed() != nil {
		t.Errorf("once it is rendered, got %v after %v, and error %v", r.Counts, r.Previous, r.Err)
	}
}

func TestACounterWithoutAFingerprintFindsNoChangeInTheSamePage(t *testing.T) {
	counting := func(word string) urltrack.Counter {
		return pageCounter(func(p *urltrack.Page) (urltrack.Counts, error) {
			return urltrack.Counts{"n": strings.Count(p.Text(), word)}, nil
		})
	}
	s := newShop(t, "a b b")
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}, Counter: counting("a")}
	fetchBatch(t, f)
	f.SetCounter(counting("b"))
	expectResult(t, f, "map[n:2], was map[n:2]")
	s.set(http.StatusOK, "b b b")
	f.SetCounter(counting("b"))
	expectResult(t, f, "map[n:3], was map[n:2], changed [n]")
}
