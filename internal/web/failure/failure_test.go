package failure_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/web/failure"
)

func answering(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, text)
			conn.Close()
		}
	}
}

func TestKindsOfRealFailures(t *testing.T) {
	site := web.Serve(t, web.Pages{"/hangs": web.After(time.Hour, nil), "/quits": answering(""), "/smtp": answering("220 ready\r\n\r\n")})
	secure := httptest.NewTLSServer(nil)
	t.Cleanup(secure.Close)
	trusting := secure.Client().Transport.(*http.Transport)
	later := trusting.Clone()
	later.TLSClientConfig.Time = func() time.Time { return time.Now().AddDate(200, 0, 0) }
	for want, c := range map[failure.Kind]struct {
		url    string
		client *urltrack.Client
	}{
		failure.InvalidURL:           {url: "ftp://127.0.0.1/"},
		failure.Status:               {url: site.URL + "/gone"},
		failure.Refused:              {url: "http://127.0.0.1:1/"},
		failure.HungUp:               {url: site.URL + "/quits"},
		failure.NotHTTP:              {url: site.URL + "/smtp"},
		failure.NotHTTPS:             {url: strings.Replace(site.URL, "http", "https", 1)},
		failure.CertificateUntrusted: {url: secure.URL},
		failure.CertificateExpired:   {secure.URL, &urltrack.Client{Transport: later}},
		failure.CertificateName:      {strings.Replace(secure.URL, "127.0.0.1", "localhost", 1), &urltrack.Client{Transport: trusting}},
		failure.Timeout:              {site.URL + "/hangs", &urltrack.Client{Timeout: 10 * time.Millisecond}},
		failure.PrivateAddress:       {site.URL, &urltrack.Client{Reach: urltrack.ReachPublic}},
	} {
		t.Run(string(want), func(t *testing.T) {
			t.Parallel()
			if _, err := c.client.Get(t.Context(), c.url); failure.Of(err).Cause != want {
				t.Errorf("got %+v", failure.Of(err))
			}
		})
	}
}

func TestAFailureComesBackAsItWent(t *testing.T) {
	newStatusError := func(status int) error { return &urltrack.StatusError{Status: status} }
	for err, want := range map[error]failure.Failure{
		errors.New("odd"): {Error: "odd", Cause: failure.Other},
		&net.DNSError{Err: "none", IsNotFound: true}:  {Error: "lookup : none", Cause: failure.NoSuchHost},
		context.DeadlineExceeded:                      {Error: "context deadline exceeded", Cause: failure.Timeout},
		failure.Unavailable.Mark(newStatusError(429)): {Error: "HTTP 429 Too Many Requests", Cause: failure.Unavailable, Status: 429},
		failure.Render.Mark(newStatusError(404)):      {Error: "HTTP 404 Not Found", Cause: failure.Render},
	} {
		if got, again := failure.Of(err), failure.Of(want.Err(newStatusError)); got != want || again != want {
			t.Errorf("%v gave %+v, and then %+v", err, got, again)
		}
	}
}
