package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/urltrack/urltrack/notify"
)

// A receiver is a webhook that passes on each event as "file host count url:line...".
type receiver struct {
	*testing.T
	url    string
	events chan string
	down   atomic.Bool
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{T: t, events: make(chan string, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var message struct{ Events []notify.Event }
		if err := json.NewDecoder(request.Body).Decode(&message); err != nil || r.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			r.events <- "refused"
			return
		}
		for _, e := range message.Events {
			text := fmt.Sprint(e.File, " ", e.Host, " ", e.Count)
			for _, u := range e.URLs {
				text += fmt.Sprintf(" %s:%d", strings.TrimPrefix(u.URL, "http://"+e.Host), u.Line)
			}
			r.events <- text
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) expect(want string) {
	r.Helper()
	select {
	case got := <-r.events:
		if got != want {
			r.Fatalf("got %q, want %q", got, want)
		}
	case <-time.After(25 * time.Second):
		r.Fatalf("never got %q", want)
	}
}

func addText(t *testing.T, path, text string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	ok(t, err)
	_, err = f.WriteString(text)
	ok(t, err)
	ok(t, f.Close())
}

// Each step ends in an event, so one that should not have come shows in the next.
func TestAlertsWhileWatching(t *testing.T) {
	slow(t)
	for name, filler := range map[string]int{"a small log": 10, "a large log": 40_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, in, out, list := newReceiver(t), t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "list")
			log := filepath.Join(in, "log")
			addText(t, list, "evil.example\n")
			start := func() *exec.Cmd { return startSniffer(t, in, out, "-watchlist", list, "-notify-url", r.url) }
			sniffer := start()
			addText(t, log, "http://evil.example/1\n"+strings.Repeat("GET http://fine.example/ 200 Mozilla\n", filler))
			r.expect("log evil.example 1 /1:1")
			addText(t, log, "http://evil.example/2 http://evil.example/3\nhttp://evil.example/4 http://evil.example/5\n")
			r.expect(fmt.Sprintf("log evil.example 4 /2:%[1]d /3:%[1]d /4:%d", filler+2, filler+3))

			ok(t, os.Rename(log, log+".1"))
			ok(t, exec.Command("gzip", "-k", log+".1").Run())
			ok(t, os.Remove(log+".1"))
			addText(t, list, "later.example\n")
			addText(t, log, "http://later.example/6\n")
			r.expect("log later.example 1 /6:1")

			r.down.Store(true)
			addText(t, filepath.Join(in, "mail"), "http://evil.example/7\n")
			r.expect("refused")
			ok(t, sniffer.Process.Kill())
			_ = sniffer.Wait()
			for r.down.Store(false); len(r.events) > 0; {
				r.expect("refused")
			}
			sniffer = start()
			r.expect("mail evil.example 1 /7:1")
			addText(t, log, "http://evil.example/8\n")
			r.expect("log evil.example 1 /8:2")
			ok(t, sniffer.Process.Signal(os.Interrupt))
			ok(t, sniffer.Wait())
		})
	}
}

func TestLineThatCouldNotBePrintedComesAtTheNextStart(t *testing.T) {
	t.Parallel()
	in, out := t.TempDir(), t.TempDir()
	addText(t, filepath.Join(in, "first"), "http://a.example/\n")
	sniffer := exec.CommandContext(t.Context(), "sniffer", "-p", in, "-o", out, "-json")
	pipe, err := sniffer.StdoutPipe()
	ok(t, err)
	ok(t, sniffer.Start())
	_, err = bufio.NewReader(pipe).ReadString('\n')
	ok(t, err)
	ok(t, pipe.Close()) // as "head -1" does
	addText(t, filepath.Join(in, "second"), "http://b.example/\n")
	if sniffer.Wait() == nil {
		t.Fatal("it went on with nobody to print to")
	}
	for _, want := range []int{1, 0} {
		lines, err := exec.Command("sniffer", "-p", in, "-o", out, "-json", "-once").Output()
		const line = `"name":"second","hosts":{"b.example":1},"added":{"b.example":1},"new":["b.example"]}`
		if ok(t, err); strings.Count(string(lines), line) != want {
			t.Errorf("got %q, want the line %d times", lines, want)
		}
	}
}
