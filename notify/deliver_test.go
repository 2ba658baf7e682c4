package notify_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/urltrack/urltrack/notify"
)

// A receiver is a webhook that notes the events that it takes.
type receiver struct {
	status func(body []byte) int // nil or 0 takes the message
	header http.Header

	mu    sync.Mutex
	taken []string // the hosts
	times []time.Time
}

func (r *receiver) RoundTrip(req *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	body, err := io.ReadAll(req.Body)
	var m message
	if err := errors.Join(err, json.Unmarshal(body, &m)); err != nil {
		return nil, err
	}
	r.times = append(r.times, time.Now())
	status := http.StatusOK
	if r.status != nil {
		status = cmp.Or(r.status(body), status)
	}
	for _, e := range m.Events {
		if status == http.StatusOK {
			r.taken = append(r.taken, e.Host)
		}
	}
	return &http.Response{StatusCode: status, Header: r.header, Body: http.NoBody}, nil
}

func (r *receiver) sender() notify.Sender {
	return notify.Webhook{URL: "https://hook.test/", Transport: r}
}

func always(status int) func([]byte) int { return func([]byte) int { return status } }

// numbered returns events of about 1 KB, and their hosts.
func numbered(n int) (events []notify.Event, hosts []string) {
	for i := range n {
		hosts = append(hosts, fmt.Sprintf("h%dx", i))
		events = append(events, notify.Event{Kind: notify.Listed, Host: hosts[i], File: strings.Repeat("f", 1000)})
	}
	return events, hosts
}

// sendFor runs an outbox for some time, and returns what it logged.
func sendFor(t *testing.T, d time.Duration, file string, senders map[string]notify.Sender, events ...notify.Event) string {
	t.Helper()
	var logged strings.Builder
	box, err := (&notify.Notifier{Senders: senders, File: file, Logger: slog.New(slog.NewTextHandler(&logged, nil))}).Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	box.Add(events...)
	time.Sleep(d)
	if err := box.Close(); err != nil {
		t.Fatal(err)
	}
	return logged.String()
}

func TestMessagesAreMadeSmallEnough(t *testing.T) {
	for limit, mostRequests := range map[int]int{300_000: 5, 20_000: 130} {
		synctest.Test(t, func(t *testing.T) {
			r := &receiver{status: func(body []byte) int { return map[bool]int{true: http.StatusRequestEntityTooLarge}[len(body) > limit] }}
			events, hosts := numbered(800)
			sendFor(t, time.Second, "", map[string]notify.Sender{"": r.sender()}, events...)
			if !slices.Equal(r.taken, hosts) || len(r.times) > mostRequests {
				t.Errorf("under %d bytes: %d events came in %d requests", limit, len(r.taken), len(r.times))
			}
		})
	}
}

// A wholeQueue is a Queue that cannot remove a part.
type wholeQueue struct{ events []notify.Event }

func (q *wholeQueue) Next(context.Context) ([]notify.Event, error) {
	if len(q.events) == 0 {
		return nil, io.EOF
	}
	return q.events, nil
}

func (q *wholeQueue) Done(context.Context) error { q.events = nil; return nil }

func TestARefusedEventIsSetAside(t *testing.T) {
	for _, bad := range [][]string{{"h0x"}, {"h7x", "h8x", "h30x"}, {"h39x"}} {
		synctest.Test(t, func(t *testing.T) {
			refuse := func(body []byte) int {
				if slices.ContainsFunc(bad, func(host string) bool { return bytes.Contains(body, []byte(host)) }) {
					return http.StatusBadRequest
				}
				return 0
			}
			events, hosts := numbered(40)
			hosts = slices.DeleteFunc(hosts, func(host string) bool { return slices.Contains(bad, host) })
			r, other := &receiver{status: refuse}, &receiver{status: refuse}
			logged := sendFor(t, time.Second, "", map[string]notify.Sender{"": r.sender()}, events...)
			if !slices.Equal(r.taken, hosts) || strings.Count(logged, "set aside") != len(bad) || !strings.Contains(logged, bad[0]) {
				t.Errorf("without %q: took %q, and logged %.300q", bad, r.taken, logged)
			}
			err := notify.Deliver(t.Context(), &wholeQueue{events}, other.sender(), nil)
			if !errors.Is(err, io.EOF) || !slices.Equal(other.taken, hosts) {
				t.Errorf("from a plain Queue: took %q, with the error %v", other.taken, err)
			}
		})
	}
}

func TestAReceiverThatRefusesEverythingLosesNothing(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge} {
		synctest.Test(t, func(t *testing.T) {
			file, wrong, right := filepath.Join(t.TempDir(), "outbox.json"), &receiver{status: always(status)}, &receiver{}
			events, hosts := numbered(50)
			sendFor(t, 10*time.Minute, file, map[string]notify.Sender{"": wrong.sender()}, events...)
			sendFor(t, time.Second, file, map[string]notify.Sender{"": right.sender()})
			if !slices.Equal(right.taken, hosts) || len(wrong.times) > 100 {
				t.Errorf("after %d answers of %d, got %q", len(wrong.times), status, right.taken)
			}
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &receiver{status: always(http.StatusTooManyRequests), header: http.Header{"Retry-After": {"60"}}}
		sendFor(t, 90*time.Second, "", map[string]notify.Sender{"": r.sender()}, notify.Sample()...)
		if len(r.times) != 2 || r.times[1].Sub(r.times[0]) != time.Minute {
			t.Errorf("it was tried at %v", r.times)
		}
	})
}

func TestTheOutboxIsAppendedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, dead, well := filepath.Join(t.TempDir(), "outbox.json"), &receiver{status: always(http.StatusBadGateway)}, &receiver{}
		senders := map[string]notify.Sender{"a": dead.sender(), "b": well.sender()}
		events, hosts := numbered(1200)
		sendFor(t, time.Second, file, senders, events[:600]...)
		before, err := os.ReadFile(file)
		if err := errors.Join(err, os.WriteFile(file, append(before, `{"event":{"kind":"torn by a ki`...), 0o666)); err != nil {
			t.Fatal(err)
		}
		sendFor(t, time.Second, file, senders, events[600:]...)
		if after, _ := os.ReadFile(file); !bytes.HasPrefix(after, before) || bytes.Count(after, []byte(`"listed"`)) != len(events) {
			t.Error("the file was rewritten, or does not have each event once")
		}
		dead.status = nil
		sendFor(t, time.Second, file, senders)
		if left, _ := os.ReadFile(file); !slices.Equal(dead.taken, hosts) || !slices.Equal(well.taken, hosts) || len(left) > 200 {
			t.Errorf("%d and %d events came, and %d bytes are left", len(dead.taken), len(well.taken), len(left))
		}
	})
}

func TestADeletedOutboxIsWrittenAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	synctest.Test(t, func(t *testing.T) {
		dir, dead, back := filepath.Join(t.TempDir(), "reports"), &receiver{status: always(http.StatusBadGateway)}, &receiver{}
		n := &notify.Notifier{Senders: map[string]notify.Sender{"": dead.sender()}, File: filepath.Join(dir, "outbox.json")}
		box, err := n.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		events, hosts := numbered(2)
		box.Add(events[0])
		err = os.RemoveAll(dir)
		box.Add(events[1])
		err = errors.Join(err, box.Close())
		if sendFor(t, time.Second, n.File, map[string]notify.Sender{"": back.sender()}); err != nil || !slices.Equal(back.taken, hosts) {
			t.Errorf("got %q and the error %v", back.taken, err)
		}
	})
}

// The second release's fetcher made the file. Its webhook missed two events, and its command the last.
func TestAnOutboxOfTheSecondReleaseOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
			t.Fatal(err)
		}
		var webhook, command inbox
		for range 2 {
			sendFor(t, time.Second, filepath.Join(dir, "outbox-v2.json"),
				map[string]notify.Sender{"webhook": &webhook, "command": &command})
		}
		webhook.want(t, "found http://127.0.0.1:18431/a.txt, changed http://127.0.0.1:18431/a.txt 2")
		command.want(t, "changed http://127.0.0.1:18431/a.txt 2")
	})
}

func TestABurstOfHostsIsOneDefangedMessage(t *testing.T) {
	e := notify.Event{Kind: notify.Listed, File: "mail.zip", Host: "bad.example", Count: 7, URLs: []notify.Sighting{
		{URL: "https://bad.example/a.exe?to=http://worse.example", Member: "a.eml", Line: 3},
	}}
	const want = `listed bad[.]example 7 in "mail.zip", hxxps://bad[.]example/a.exe?to=hxxp://worse[.]example ("a.eml", line 3)`
	if m := post(t, e); m.Text != want {
		t.Errorf("got %s", m.Text)
	}
	synctest.Test(t, func(t *testing.T) {
		var r receiver
		box, err := (&notify.Notifier{Senders: map[string]notify.Sender{"": r.sender()}}).Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		for range 5 {
			time.Sleep(50 * time.Millisecond)
			box.Add(e)
		}
		time.Sleep(time.Minute)
		if box.Close(); len(r.taken) != 5 || len(r.times) != 1 || r.times[0].Sub(start) > time.Second {
			t.Errorf("%d events came at %v", len(r.taken), r.times)
		}
	})
}
