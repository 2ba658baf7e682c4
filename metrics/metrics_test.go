package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/urltrack/urltrack"
)

func sampleBatch() urltrack.Batch {
	now := time.Now()
	return urltrack.Batch{Number: 1, Start: now, Terms: []string{"sale", `re:"\d`}, Results: []urltrack.Result{
		{URL: "https://example.com/?page=2&api_key=s3cret", Time: now, Counts: urltrack.Counts{"sale": 2}, Elapsed: time.Second / 4,
			CertExpires: time.Unix(2e9, 0)},
		{URL: "https://example.com/?page=2&api_key=s3cret2", Time: now, Err: errors.New("s3cret")},
	}}
}

func get(handler http.Handler, url string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, url, nil))
	return w
}

func TestMetrics(t *testing.T) {
	shop, idle := &Collector{Name: "shop"}, &Collector{Name: "idle"}
	shop.Observe(sampleBatch())
	handler, err := newHandler(nil, []*Collector{shop, idle})
	if err != nil {
		t.Fatal(err)
	}
	text := get(handler, "/metrics").Body.String()
	const site = `{config="shop",site="https://example.com/?page=2&api_key=xxxxx`
	for _, want := range []string{
		"urltrack_up" + site + `"} 1`, "urltrack_up" + site + ` (2)"} 0`, "urltrack_matches" + site + `",term="sale"} 2`,
		`term="re:\"\\d"} 0`,
		"urltrack_response_seconds" + site + `"} 0.25`, "expiry_timestamp_seconds" + site + `"} 2e+09`,
		`last_batch_timestamp_seconds{config="shop"} `,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s", want)
		}
	}
	if strings.Contains(text, "s3cret") || strings.Count(text, "(2)") != 1 || t.Failed() {
		t.Errorf("got:\n%s", text)
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || problems != nil { // as promtool does
		t.Error(problems, err)
	}
}

func TestHealthIsThatOfTheSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Collector{Period: time.Hour}
		handler, _ := newHandler(nil, []*Collector{c})
		statuses := []int{get(handler, "/healthz").Code}
		time.Sleep(3 * time.Hour)
		statuses = append(statuses, get(handler, "/healthz").Code)
		c.Observe(sampleBatch())
		if statuses = append(statuses, get(handler, "/healthz").Code); !slices.Equal(statuses, []int{200, 503, 200}) {
			t.Errorf("got %v", statuses)
		}
	})
}

func TestLoopbackIsNotServedUnderOtherNames(t *testing.T) {
	for host, want := range map[string]int{"localhost:9000": 404, "127.0.0.1": 404, "[::1]:9000": 404, "rebound.example:9000": 403} {
		if got := get(onlyLocalNames(http.NotFoundHandler()), "http://"+host+"/").Code; got != want {
			t.Errorf("%s: got %d", host, got)
		}
	}
}
