package crawlapi_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// submit starts a crawl as the form does, and returns the address of its page.
func submit(t *testing.T, h http.Handler, query string) string {
	t.Helper()
	answer := get(t.Context(), h, "/?"+query)
	if answer.Code != http.StatusSeeOther {
		t.Fatalf("%s gave %d", query, answer.Code)
	}
	return "/" + answer.Header().Get("Location")
}

func TestAFormCrawlEndsOnceNobodyLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, samplePages())
		h := handlerWith(&urltrack.Client{Transport: pipes, Timeout: time.Hour})
		h.Deadline, h.MaxCrawls = urltrack.NoLimit, 1
		page := submit(t, h, "url="+site.URL+"/stall")
		for range 5 {
			time.Sleep(time.Minute)
			if !strings.Contains(get(t.Context(), h, page).Body.String(), "Crawling…") {
				t.Fatal("a crawl that is watched has ended")
			}
		}
		if answer := get(t.Context(), h, "/?url="+site.URL); answer.Code != http.StatusTooManyRequests {
			t.Errorf("a second crawl at once gave %d", answer.Code)
		}
		time.Sleep(3 * time.Minute)
		if !strings.Contains(get(t.Context(), h, page).Body.String(), "It was stopped") {
			t.Error("the crawl goes on with nobody watching")
		}

		// A new crawl from a crawl's page takes its place, and Close ends that one.
		_, id, _ := strings.Cut(submit(t, h, "url="+site.URL+"/stall"), "crawl=")
		id, _, _ = strings.Cut(id, "&")
		page = submit(t, h, "url="+site.URL+"/never&replace="+id)
		h.Close()
		if !strings.Contains(get(t.Context(), h, page).Body.String(), "stopped before the start page") {
			t.Error("the crawl goes on after Close")
		}
	})
}

func TestAForgottenResultIsCrawledAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, pipes := web.InMemory(t, samplePages())
		h := handlerWith(&urltrack.Client{Transport: pipes})
		h.KeepPages = 2000
		var pages []string
		for range 3 {
			pages = append(pages, submit(t, h, "depth=0&url="+site.URL))
			synctest.Wait()
		}
		if kept, gone := get(t.Context(), h, pages[1]+"&download=json"), get(t.Context(), h, pages[0]+"&download=json"); kept.Code != 200 || gone.Code != 404 {
			t.Errorf("the downloads gave %d and %d", kept.Code, gone.Code)
		}
		edited := submit(t, h, strings.Replace(pages[2][2:], "depth=0", "depth=1", 1))
		if page := get(t.Context(), h, edited).Body.String(); !strings.Contains(page, "<b>2</b> pages") || strings.Contains(page, "no longer kept") {
			t.Errorf("a result's address with another depth gave %s", page)
		}
		again := get(t.Context(), h, submit(t, h, pages[0][2:])).Body.String()
		if !strings.Contains(again, "no longer kept, so this one is new") || !strings.Contains(again, "<b>1</b> page<") {
			t.Errorf("the bookmark gave %s", again)
		}
	})
}
