package report_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	"github.com/urltrack/urltrack/report"
)

// monthOfResults returns a folder with a result for each of 30 days, and a file that cannot be read.
func monthOfResults(t *testing.T) string {
	in, out := t.TempDir(), t.TempDir()
	err := os.WriteFile(filepath.Join(in, "broken.rar"), []byte("Rar!\x1a\x07\x00 and no more"), 0o666)
	store, openErr := urltrack.OpenStore(out, in, urltrack.StoreOptions{})
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	w := urltrack.Watcher{Dir: in, OnError: func(string, error) {}}
	err = errors.Join(w.Scan(t.Context(), store.Track(&w, urltrack.HostExtractor{})), store.Close())
	if !errors.Is(err, urltrack.ErrUnreadable) {
		t.Fatal(err)
	}
	for day := range 30 {
		lines := fmt.Appendf(nil, "www.example.com %d\nshop.example.co.uk %d\n", 900+day%7*130, 10*day+1)
		for i := range 10 * day {
			lines = fmt.Appendf(lines, "cdn.site%d.org 1\n", i)
		}
		if day%10 == 8 {
			lines = fmt.Appendf(lines, "login.evil.example 2\n<b>%s.evil.example 1\n", strings.Repeat("long", 15))
		}
		path, date := filepath.Join(out, fmt.Sprintf("day-%d.log.out", day)), time.Now().AddDate(0, 0, day-29).Add(-time.Minute)
		if err := errors.Join(os.WriteFile(path, lines, 0o666), os.Chtimes(path, date, date)); err != nil {
			t.Fatal(err)
		}
	}
	return out
}

func TestFinderPageInABrowser(t *testing.T) {
	tab := testpage.New(t)
	open := func(query urltrack.Query, want error) {
		var page bytes.Buffer
		path := filepath.Join(t.TempDir(), "hosts.html")
		if err := (report.Finder{Query: query}).HTML(t.Context(), &page, 5); !errors.Is(err, want) {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, page.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
		tab.Open(path)
	}
	list, err := urltrack.ReadHostList(strings.NewReader("evil.example"), nil)
	if err != nil {
		t.Fatal(err)
	}
	open(urltrack.Query{Out: monthOfResults(t), List: list}, report.ErrListed)
	tab.InEveryLook("hosts")
	tab.Shows(".figures", "294 hosts", "70 new", "2 listed", "1 file not read in full")
	tab.Shows("#listed", "login.evil.example", "6 URLs", "day-28.log", "day-8.log", "<b>longlong")
	tab.Shows("#sites", "example.com", "example.co.uk", "And 288 more")
	tab.Shows("#new", "cdn.site289.org in day-29.log")
	tab.Shows("#unreadable", "broken.rar", "damaged rar")
	if charts, links := tab.Count("li > svg"), tab.Count("a[href^=http]"); charts != 3+5 || links > 0 {
		t.Errorf("%d charts, and %d links to hosts", charts, links)
	}
	tab.Type("#filter", "site289")
	tab.Shows("#matches", "1 found")

	open(urltrack.Query{Out: t.TempDir()}, nil)
	tab.Shows(".notice", "No URLs have been counted yet")
}
