package main

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	web "github.com/urltrack/urltrack/internal/testweb"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"crawler": main}) }

func samplePages() web.Pages {
	return web.Pages{
		"/":           web.Links("a", "gone", "private"),
		"/a":          web.Links("b"),
		"/b":          web.Links(),
		"/stall":      web.Links("b", "never"),
		"/never":      web.After(time.Hour, web.Links()),
		"/robots.txt": web.File("text/plain", "User-agent: *\nDisallow: /private\n\nUser-agent: owner\nAllow: /"),
	}
}

// Each script finds samplePages at $SITE. A request for /never makes the file "stalled".
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			pages := samplePages()
			never := pages["/never"]
			pages["/never"] = func(w http.ResponseWriter, r *http.Request) {
				_ = os.WriteFile(env.WorkDir+"/stalled", nil, 0o600) // if not, await fails
				never(w, r)
			}
			env.Setenv("SITE", web.Serve(t, pages).URL)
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
		},
	})
}
