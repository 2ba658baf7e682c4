package crawl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

func TestASessionIDIsRequestedAsItWasWritten(t *testing.T) {
	const opaque = "5f3a9c1e77b04d21a6c8e0f2"
	for _, c := range []struct{ link, shown string }{
		{"/talk?session=spring-meeting-2027&id=%d", "/talk?session=spring-meeting-2027&id=%d"},
		{"/talk?session=" + opaque + "&id=%d", "/talk?session=" + opaque + "&id=%d"},
		{"/talk?PHPSESSID=" + opaque + "&id=%d", "/talk?id=%d"},
		{"/talk;jsessionid=" + opaque + "?id=%d", "/talk?id=%d"},
	} {
		synctest.Test(t, func(t *testing.T) {
			pages := web.Pages{}
			var links, shown []string
			for id := range 4 {
				links, shown = append(links, fmt.Sprintf(c.link, id)), append(shown, fmt.Sprintf(c.shown, id))
				pages[links[id]] = web.Links()
			}
			pages["/"] = web.Links(links...)
			for _, depth := range []int{0, urltrack.StartPageOnly} {
				crawler, site := checkerInMemory(t, pages)
				crawler.MaxDepth = depth
				root := mustCrawl(t, crawler, site.URL)
				if brokenHrefs(root) != "" || depth == 0 && shapeOf(root) != "/("+strings.Join(shown, " ")+")" {
					t.Errorf("%s: tree %s, broken %s", c.link, shapeOf(root), brokenHrefs(root))
				}
			}
		})
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func wrapping(change func(*http.Request)) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(req *http.Request) (*http.Response, error) {
			req = req.Clone(req.Context())
			change(req)
			return next.RoundTrip(req)
		})
	}
}

func TestActionsAreSkippedWheneverCredentialsAreSent(t *testing.T) {
	const pages, actions = "/ /sql-delete.html /sql-rollback/", " /edit.php /logout /post/3/delete"
	for name, c := range map[string]struct {
		user   string
		wrap   func(*http.Request)
		follow bool
		skips  bool
	}{
		"none":             {},
		"a password":       {user: "ann:secret@", skips: true},
		"FollowActions":    {user: "ann:secret@", follow: true},
		"a wrapped cookie": {wrap: func(r *http.Request) { r.AddCookie(&http.Cookie{Name: "sid", Value: "1"}) }, skips: true},
		"a wrapped token":  {wrap: func(r *http.Request) { r.Header.Set("X-Api-Key", "1") }, skips: true},
		"a wrapped query":  {wrap: func(r *http.Request) { r.URL.RawQuery += "&key=1" }, skips: true},
		"tracing":          {wrap: func(r *http.Request) { r.Header.Set("Traceparent", "1") }},
	} {
		synctest.Test(t, func(t *testing.T) {
			crawler, site := crawlerInMemory(t, web.Pages{
				"/robots.txt": web.With("Set-Cookie", "visitor=1", web.Status(404)), "*": web.Links(),
				"/": web.Links("sql-delete.html", "sql-rollback/", "logout", "post/3/delete", "edit.php?action=trash"),
			})
			if crawler.FollowActions = c.follow; c.wrap != nil {
				crawler.Client.Wrap = wrapping(c.wrap)
			}
			mustCrawl(t, crawler, "http://"+c.user+"site.test/")
			var paths []string
			for _, target := range site.Targets() {
				if path, _, _ := strings.Cut(target, "?"); path != "/robots.txt" {
					paths = append(paths, path)
				}
			}
			want := pages
			if !c.skips {
				want += actions
			}
			if got := sortedWords(paths); got != sortedWords(strings.Fields(want)) {
				t.Errorf("%s: requested %s", name, got)
			}
		})
	}
}

func TestASitesCookieReplacesTheUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := crawlerInMemory(t, web.Pages{"/": web.With("Set-Cookie", "sid=new", web.Links("a")),
			"/a": web.With("Set-Cookie", "sid=; Expires=Thu, 01-Jan-70 00:00:01 GMT", web.Links("b"))})
		crawler.Client.Header = map[string]http.Header{"site.test": {"Cookie": {"sid=old; theme=dark"}}}
		mustCrawl(t, crawler, site.URL)
		if got := site.Requests()[2].Header["Cookie"]; !slices.Equal(got, []string{"theme=dark; sid=new"}) {
			t.Errorf("sent %q", got)
		}
		if got := site.Requests()[3].Header["Cookie"]; !slices.Equal(got, []string{"theme=dark"}) {
			t.Errorf("after the deletion, sent %q", got)
		}
	})
}

func TestDeletedCookiesTakeNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var links []string
		for i := range 310 {
			links = append(links, fmt.Sprintf("/folder%d/page", i))
		}
		crawler, site := crawlerInMemory(t, web.Pages{
			"/": web.Links(append(links, "/members")...), "*": web.With("Set-Cookie", "flash=; Max-Age=0", web.Links()),
			"/members": func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Cookie") != "seen=1" {
					web.With("Set-Cookie", "seen=1", web.Redirect("/members"))(w, r)
				}
			},
		})
		crawler.Client.PerHost = 1
		if last := mustCrawl(t, crawler, site.URL).Nodes[310]; last.Error != "" {
			t.Errorf("%s: %s", last.URL, last.Error)
		}
	})
}

func TestAPageThatAlwaysAnswers503IsNotBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := checkerInMemory(t, web.Pages{"/": web.Links("down", "//other.test/down"), "/down": web.Status(503)})
		root := mustCrawl(t, crawler, site.URL)
		if page := root.Nodes[0]; brokenHrefs(root) != "" || page.Failed() || page.Cause != "unavailable" || root.Skipped["unverified"] != 2 {
			t.Errorf("got %+v, with %+v", root, page)
		}
	})
}

func TestAPagesErrorSurvivesJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := crawlerInMemory(t, web.Pages{
			"/": web.Links("gone", "busy", "large", "loop"), "/busy": web.Status(503),
			"/large": web.HTML(strings.Repeat("a", 2000)), "/loop": web.Redirect("loop"),
		})
		crawler.Client.MaxBodyBytes = 1000
		text, _ := json.Marshal(mustCrawl(t, crawler, site.URL))
		var root urltrack.PageNode
		if err := json.Unmarshal(text, &root); err != nil {
			t.Fatal(err)
		}
		gone, _ := errors.AsType[*urltrack.StatusError](root.Nodes[0].Err())
		busy, _ := errors.AsType[*urltrack.StatusError](root.Nodes[1].Err())
		if root.Err() != nil || gone == nil || gone.Status != 404 || busy == nil || busy.Status != 503 ||
			!errors.Is(root.Nodes[1].Err(), urltrack.ErrRateLimited) || !errors.Is(root.Nodes[2].Err(), urltrack.ErrTooLarge) ||
			root.Nodes[3].Cause != "redirects" {
			t.Errorf("got %s", text)
		}
	})
}
