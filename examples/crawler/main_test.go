package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"crawler": main}) }

// pages holds the bodies of the sample site, in which OTHER is another site.
var pages = map[string]string{
	"/":           `<a href=a></a><a href=gone></a><a href=private></a>`,
	"/a":          `<a href=b></a>`,
	"/b":          `<p>One</p><pre>two  three</pre>`,
	"/private":    ``,
	"/stall":      `<a href=b></a><a href=never></a>`,
	"/limited":    `<a href=b></a><a href=busy></a>`,
	"/closed":     `<meta name=robots content=nofollow><a href=b></a>`,
	"/shell":      `<div id=root></div><script src=app.js></script>`,
	"/build":      `<link rel=canonical href=https://live.test/build>`,
	"/files":      `<a href=down></a><a href=a.zip></a><a href=a.png></a><a href=a.pdf></a>`,
	"/docs/":      `<a href=../a></a><a href=one#gone></a><a href=OTHER/gone></a><img src=/missing.png>`,
	"/docs/one":   ``,
	"/members":    `<a href=b></a><a href=logout></a><a href=OTHER/b></a>`,
	"/robots.txt": "User-agent: *\nDisallow: /private\n\nUser-agent: owner\nAllow: /",
}

// sampleSite serves pages. A request for /never makes the file "stalled" in dir.
func sampleSite(dir, other string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		body, found := pages[path]
		switch loggedIn := r.Header.Get("X-Key") == "secret"; {
		case path == "/never":
			_ = os.WriteFile(dir+"/stalled", nil, 0o600) // if not, await fails
			<-r.Context().Done()
		case path == "/busy":
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		case path == "/down", other == "" && loggedIn:
			w.WriteHeader(http.StatusInternalServerError)
		case path == "/members" && !loggedIn:
			w.WriteHeader(http.StatusForbidden)
		case path == "/sitemap.xml":
			fmt.Fprintf(w, "<urlset><url><loc>http://%s/docs/one</loc></url><url><loc>http://%[1]s/old</loc></url></urlset>", r.Host)
		case strings.HasPrefix(path, "/a."):
			w.Header().Set("Content-Type", map[string]string{"/a.zip": "application/zip", "/a.png": "image/png",
				"/a.pdf": "application/pdf"}[path])
		case strings.HasPrefix(path, "/far/"):
			time.Sleep(50 * time.Millisecond)
			for i := range 50 {
				fmt.Fprintf(w, "<a href=%d></a>", i)
			}
		case found && path == "/robots.txt":
			fmt.Fprint(w, body)
		case found:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, "<title>%s</title>%s", path, strings.ReplaceAll(body, "OTHER", other))
		default:
			http.NotFound(w, r)
		}
	}
}

// Each script finds a sampleSite at $SITE, and another at $OTHER.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			other := httptest.NewServer(sampleSite(env.WorkDir, ""))
			site := httptest.NewServer(sampleSite(env.WorkDir, other.URL))
			env.Defer(other.Close)
			env.Defer(site.Close)
			env.Setenv("SITE", site.URL)
			env.Setenv("OTHER", other.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				for range 3000 {
					if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
						return
					}
					time.Sleep(10 * time.Millisecond)
				}
				ts.Fatalf("%s never appeared", args[0])
			},
			// "expand FILE" replaces the variables in a file.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
			// "exits N program args..." is exec for an exact status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want status %s", err, args[0])
				}
			},
		},
	})
}
