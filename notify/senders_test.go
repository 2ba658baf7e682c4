package notify_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/notify"
)

func ExampleEvents() {
	const price = `re:\$\d+`
	result := urltrack.Result{
		URL: "https://example.com/", Time: time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC),
		Previous: urltrack.Counts{price: 1}, Counts: urltrack.Counts{price: 1},
		TextChanges: map[string]urltrack.TextChange{price: {Before: []string{"$499"}, After: []string{"$299"}}},
		Matches:     map[string][]urltrack.Excerpt{price: {{Text: "$299", Context: "Season ticket $299"}}},
	}
	for _, event := range notify.Events(7, result, 0) {
		fmt.Println(event)
	}
	// Output: 2026-05-04T12:00:00Z changed   https://example.com/: "re:\\$\\d+" 1 -> 1, was "$499", now "$299" in "Season ticket $299"
}

func eventWith(context string) notify.Event {
	e := notify.Sample()[0]
	e.Time, e.Matches[e.Change.Term][0].Context = e.Time.UTC().Round(0), context
	return e
}

type message struct {
	Text, Content   string
	Events          []notify.Event
	AllowedMentions map[string][]string `json:"allowed_mentions"`
}

func post(t *testing.T, events ...notify.Event) (m message) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil || r.Header.Get("Content-Type") != "application/json" {
			t.Error(err, r.Header)
		}
	}))
	defer server.Close()
	if err := (notify.Webhook{URL: server.URL}).Send(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(m.Events, events) {
		t.Errorf("got the events %+v", m.Events)
	}
	return m
}

const hostile = "<!channel> @everyone <@123> [bank](https://evil.example) $(id) `id` \x1b[2J\n~!id"

func TestAPagesTextStaysTextInAWebhook(t *testing.T) {
	m := post(t, eventWith(hostile))
	for _, active := range []string{"<!", "@everyone", "<@", "](", "\x1b", "\n"} {
		if strings.Contains(m.Text+m.Content, active) {
			t.Errorf("%q is in %q or %q", active, m.Text, m.Content)
		}
	}
	if parse := m.AllowedMentions["parse"]; parse == nil || len(parse) > 0 || strings.Contains(m.Text, "<") ||
		!strings.Contains(m.Text, "$(id)") {
		t.Errorf("got %+v", m)
	}
}

func TestAWebhookKeepsToTheServicesLimits(t *testing.T) {
	for _, context := range []string{"a & b", strings.Repeat("😀&", 5000)} {
		events := make([]notify.Event, 300)
		for i := range events {
			events[i] = eventWith(context)
		}
		m := post(t, events...)
		for text, limit := range map[string]int{m.Text: 4000, m.Content: 2000} {
			shown := strings.Count(text, "\n")
			size := len(utf16.Encode([]rune(text)))
			if size > limit || shown == 0 || !strings.HasSuffix(text, fmt.Sprintf("and %d more", 300-shown)) {
				t.Errorf("%d units, of %d: %q", size, limit, text)
			}
		}
	}
}

func TestAWebhooksErrorsHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	check := func(url, want string) {
		err := (notify.Webhook{URL: url}).Send(t.Context(), notify.Sample())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", url, err)
		}
	}
	check(server.URL+"/s3cret", "HTTP 302")
	check(server.URL+"/s3cret%", "not valid")
	server.Close()
	check(server.URL+"/s3cret", "refused")
}

func TestCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	t.Chdir(t.TempDir())
	events := []notify.Event{eventWith(hostile), eventWith("plain")}
	if err := (notify.Command{Line: "cat > got"}).Send(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("got"); strings.Count(string(got), "\n") != 2 || !strings.Contains(string(got), "$(id)") ||
		strings.Contains(string(got), "\x1b") {
		t.Errorf("the command read %q", got)
	}
	for line, want := range map[string]string{"echo s3cret; exit 3": "exit status 3", "./missing s3cret": "not found",
		"sleep 600 | cat": "stopped"} {
		ctx, cancel := context.WithCancel(t.Context())
		if want == "stopped" {
			time.AfterFunc(100*time.Millisecond, cancel)
		}
		err := (notify.Command{Line: line}).Send(ctx, events)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", line, err)
		}
		cancel()
	}
}

func TestALateEditInALongBlockIsShown(t *testing.T) {
	const blocks = `re:[^\n]+`
	start := strings.Repeat("These terms apply to all. ", 21)
	site := web.Serve(t, web.Pages{"/": web.InTurn(web.HTML("<p>"+start+"Return within 30 days."),
		web.HTML("<p>"+start+"Return within 7 days."))})
	counter, err := urltrack.NewTermCounter([]string{blocks}, urltrack.TermOptions{})
	f := &urltrack.PeriodicFetcher{Sites: []string{site.URL}, Counter: counter, Diff: true}
	_, firstErr := f.Fetch(t.Context())
	b, secondErr := f.Fetch(t.Context())
	if err := errors.Join(err, firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	events := notify.Events(b.Number, b.Results[0], 0)
	for _, e := range events {
		const want = `was "… terms apply to all. Return within 30 days.", now "… terms apply to all. Return within 7 days."`
		if !strings.HasSuffix(e.String(), want) {
			t.Errorf("got %s", e)
		}
	}
	if len(events) != 2 {
		t.Errorf("got %v", events)
	}
}
