package revisit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func TestARestoredOlderPageIsSeen(t *testing.T) {
	s := newShop(t, "sale")
	s.etags, s.modified = false, time.Unix(1e9, 0)
	f := saleFetcher(t, s.URL)
	fetchBatch(t, f)
	s.modified = s.modified.Add(-time.Hour)
	s.set(http.StatusOK, "over")
	expectResult(t, f, "map[], was map[sale:1], changed [sale]")
}

func TestASiteOffTheListIsRememberedForAHundredBatches(t *testing.T) {
	s := newShop(t, "sale")
	f := saleFetcher(t, s.URL)
	fetchBatch(t, f)
	leaveOut := func(batches int) {
		f.SetSites(nil)
		for range batches {
			fetchBatch(t, f)
		}
		f.AddSites(s.URL)
	}
	leaveOut(99)
	s.set(http.StatusOK, "sale sale")
	expectResult(t, f, "map[sale:2], was map[sale:1], changed [sale]")
	leaveOut(100)
	expectResult(t, f, "map[sale:2]")
}

func TestHostsAndTermsAreNotCompared(t *testing.T) {
	f := saleFetcher(t, newShop(t, "sale at https://example.com/").URL)
	terms := f.Counter
	fetchBatch(t, f)
	f.SetCounter(urltrack.HostExtractor{})
	hosts := expectResult(t, f, "map[example.com:1]")
	f = &urltrack.PeriodicFetcher{Sites: f.Sites, Counter: terms}
	f.Resume(hosts)
	expectResult(t, f, "map[sale:1]")
}

func TestResumeTakesABatchThatTheCallerMade(t *testing.T) {
	s := newShop(t, "sale")
	f := saleFetcher(t, s.URL)
	f.Resume(urltrack.Batch{Number: 7, Results: []urltrack.Result{{URL: s.URL, Counts: urltrack.Counts{"sale": 3}}}})
	expectResult(t, f, "map[sale:1], was map[sale:3], changed [sale]")
}

func TestAnUnchangedPageIsCountedAgainByAnotherCounter(t *testing.T) {
	finding := func(name string) urltrack.Counter {
		return pageCounter(func(*urltrack.Page) (urltrack.Counts, error) { return urltrack.Counts{name: 1}, nil })
	}
	s := newShop(t, "https://web.example.com/ ftp://ftp.example.com/")
	f := &urltrack.PeriodicFetcher{Sites: []string{s.URL}}
	hosts := &urltrack.HostExtractor{}
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() { f.Counter = urltrack.HostExtractor{} }, "web.example.com"},
		{func() { f.Counter = urltrack.HostExtractor{Schemes: []string{"ftp"}} }, "ftp.example.com"},
		{func() { f.Counter = hosts }, "web.example.com"},
		{func() { hosts.Schemes = []string{"ftp"} }, "ftp.example.com"},
		{func() { f.Counter = finding("a") }, "a"},
		{func() { f.SetCounter(finding("b")) }, "b"},
	} {
		step.change()
		for _, conditional := range []bool{false, true} {
			got := fetchBatch(t, f).Results[0].Counts
			if s.askedIfChanged() != conditional || got[step.want] != 1 {
				t.Errorf("got %v, want %q; conditional: %v, want %v", got, step.want, s.askedIfChanged(), conditional)
			}
		}
	}
}

func TestConditionalRequestsGoOnAfterSetCounterAndARestart(t *testing.T) {
	s := newShop(t, "sale")
	f := saleFetcher(t, s.URL)
	f.SetCounter(f.Counter)
	if fetchBatch(t, restarted(t, f, fetchBatch(t, f), urltrack.TermOptions{})); !s.askedIfChanged() {
		t.Error("the page was fetched whole")
	}
}

func TestHostsCountedByOtherRulesAreNotCompared(t *testing.T) {
	s := newShop(t, "https://a.example.com/")
	data, err := json.Marshal(revisited(t, nil, s.URL, urltrack.HostExtractor{}, urltrack.Result{}))
	data = bytes.Replace(data, []byte("a.example.com"), []byte("b.example.com"), 1) // as those rules read it
	var old urltrack.Result
	if err := errors.Join(err, json.Unmarshal(regexp.MustCompile(`hosts/\d+`).ReplaceAll(data, []byte("hosts/1")), &old)); err != nil {
		t.Fatal(err)
	}
	if r := revisited(t, nil, s.URL, urltrack.HostExtractor{}, old); r.Changed() != nil || r.Counts["a.example.com"] != 1 {
		t.Errorf("got %+v", r)
	}
}
