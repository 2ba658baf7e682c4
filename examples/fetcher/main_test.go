package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fetcher": main}) }

// Each script's folder www is served at $SITE.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(site(env.WorkDir))
			env.Defer(server.Close)
			env.Setenv("SITE", server.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"sites": writeSites, "await": await, "listen": listen, "get": get},
	})
}

// site serves a file's text, or the status that it holds. It never answers /hang,
// and adds what is posted to the file posts, if there is one.
func site(work string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts, err := os.OpenFile(filepath.Join(work, "posts"), os.O_WRONLY|os.O_APPEND, 0)
			if err != nil {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			defer posts.Close()
			_, _ = io.Copy(posts, r.Body) // checked by the script
			return
		}
		if r.URL.Path == "/hang" {
			_ = os.WriteFile(filepath.Join(work, "hanging"), nil, 0o666) // awaited by the script
			<-r.Context().Done()
			return
		}
		body, err := os.ReadFile(filepath.Join(work, "www", r.URL.Path))
		if err != nil {
			http.NotFound(w, r)
		} else if status, err := strconv.Atoi(string(body[:3])); err == nil {
			w.WriteHeader(status)
		} else {
			fmt.Fprint(w, string(body))
		}
	}
}

// writeSites replaces Sites.txt with its arguments, one a line.
func writeSites(ts *testscript.TestScript, _ bool, sites []string) {
	var list []byte
	for _, site := range sites {
		list = append(list, site+"\n"...)
	}
	ts.Check(os.WriteFile(ts.MkAbs("new"), list, 0o666))
	ts.Check(os.Rename(ts.MkAbs("new"), ts.MkAbs("Sites.txt")))
}

// await waits until a file matches the pattern or, given a number too, until
// that many more files do.
func await(ts *testscript.TestScript, _ bool, args []string) {
	matches := func() int {
		names, err := filepath.Glob(ts.MkAbs(args[0]))
		ts.Check(err)
		return len(names)
	}
	want := 1
	if len(args) > 1 {
		more, err := strconv.Atoi(args[1])
		ts.Check(err)
		want = matches() + more
	}
	for deadline := time.Now().Add(time.Minute); matches() < want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("still waiting for %s", args[0])
		}
	}
}

// listen adds a free port to a config file.
func listen(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Check(listener.Close())
	ts.Setenv("LISTEN", listener.Addr().String())
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+"LISTEN=:"+port+"\n"), 0o666))
}

// get prints the status and body of a path on that port.
func get(ts *testscript.TestScript, _ bool, args []string) {
	resp, err := http.Get("http://" + ts.Getenv("LISTEN") + args[0])
	ts.Check(err)
	defer resp.Body.Close()
	fmt.Fprintln(ts.Stdout(), resp.StatusCode)
	_, err = io.Copy(ts.Stdout(), resp.Body)
	ts.Check(err)
}
