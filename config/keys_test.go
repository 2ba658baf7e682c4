package config

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

func TestRequestAndNoticeKeys(t *testing.T) {
	t.Setenv("TOKEN", "t0ken")
	c, err := Load(folder(t, `
		timeout = 2.5
		USER_AGENT="Mozilla/5.0 (X11; Linux)"
		HEADER=Shop.example Authorization: Bearer ${TOKEN} # for the shop
		HEADER=shop.example Cookie: a=$1; b=2
		HEADER=https://localhost:8000/ x-key:k
		NOTIFY_URL=https://chat.example/hooks/${TOKEN}
		NOTIFY_COMMAND="/opt/my tools/mail" -s "News #1" ; true
		HEADER=
		DOWN_AFTER=3
		KEEP_BATCHES=7`, "", ""))
	if err != nil {
		t.Fatal(err)
	}
	wantHeader := map[string]http.Header{
		"shop.example":   {"Authorization": {"Bearer t0ken"}, "Cookie": {"a=$1; b=2"}},
		"localhost:8000": {"X-Key": {"k"}},
	}
	if client := c.Client(); client.Timeout != 2500*time.Millisecond || client.UserAgent != "Mozilla/5.0 (X11; Linux)" ||
		!reflect.DeepEqual(client.Header, wantHeader) {
		t.Errorf("got the client %+v", client)
	}
	if c.NotifyURL != "https://chat.example/hooks/t0ken" || c.NotifyCommand != `"/opt/my tools/mail" -s "News #1" ; true` ||
		c.DownAfter != 3 || c.KeepBatches != 7 || len(c.Senders()) != 2 {
		t.Errorf("got %+v", c)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	t.Setenv("TOKEN", "s3cret\nmore")
	for line, want := range map[string]string{
		"HEADER=Authorization: Bearer s3cret":       "HEADER: want a host and a header",
		"HEADER=Cookie: a: s3cret":                  "HEADER: want a host and a header",
		"HEADER=a.example X-Key: ${TOKEN}":          "HEADER: want a host and a header",
		"HEADER=a.example X-Key: s3cret${NOT_SET_}": "NOT_SET_ is not set",
		"HEADER a.example Cookie: s3cret=1":         `starts with "HEADER"`,
		"NOTIFY_URL=chat.example/s3cret":            "NOTIFY_URL: want a URL",
		"NOTIFY_URL: https://chat.example/s3cret":   "want KEY=VALUE",
		"NOTIFY_URI=https://chat.example/s3cret":    `unknown key "NOTIFY_URI"`,
	} {
		_, err := Load(folder(t, line, "", ""))
		if err == nil || !strings.Contains(err.Error(), "conf:1: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(strings.ToLower(err.Error()), "s3cret") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestSelectorsInAListOfSites(t *testing.T) {
	c, _ := Load(folder(t, "", "", `
		a.example | #stock
		a.example | main #price .now   # the price
		a.example | a[href="x"]
		"a.example | h1"
		a.example # not | a selector`))
	want := []string{"a.example | #stock", "a.example | main #price .now", `a.example | a[href="x"]`, "a.example | h1", "a.example"}
	if sites, err := c.Sites(); err != nil || !slices.Equal(sites, want) {
		t.Errorf("got %q, %v", sites, err)
	}
	c, _ = Load(folder(t, "", "", "a.example\n\na.example | div["))
	if _, err := c.Sites(); err == nil || !strings.Contains(err.Error(), "Sites.txt:3: ") {
		t.Errorf("a bad selector gave %v", err)
	}
}

func TestWatchKeys(t *testing.T) {
	c, err := Load(folder(t, "watch = Text, status\nIGNORE=\\d\\d:\\d\\d\nIGNORE='Order #\\d+'\nREQUIRE=all well\nREQUIRE=\n"+
		"CERT_DAYS=0\nLISTEN=:8080\nALLOW_PRIVATE=yes\nRENDER_SKIP=/ads/\nRENDER=true", "", "example.com | $.price"))
	if err != nil {
		t.Fatal(err)
	}
	f, err := c.Fetcher(slog.Default())
	if err != nil || f.Before(t.Context()) != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(f.Counter, f.Diff, f.Ignore, f.Require, f.CertDays < 0, c.Listen, f.Client.Reach == urltrack.ReachAny, f.Sites)
	if want := `<nil> true [\d\d:\d\d Order #\d+] [all well] true 127.0.0.1:8080 true [example.com | $.price]` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
	if !c.browser.Skip("https://a.example/ads/1") || c.browser.Skip("https://a.example/") {
		t.Error("RENDER_SKIP does not reach the browser")
	}
	for line, want := range map[string]string{
		"WATCH=words": "want terms, text or status", "IGNORE=a": "add text to WATCH", "IGNORE=(": "missing closing",
		"LISTEN=localhost": "HOST:PORT",
	} {
		if _, err := Load(folder(t, line, "", "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestTLSKeys(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "in") }))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	name := folder(t, "CA_FILE=cert.pem\nCLIENT_CERT=cert.pem\nCLIENT_KEY=key.pem", "", "")
	if _, err := Load(name); err == nil || !strings.Contains(err.Error(), "cert.pem") {
		t.Errorf("without the files, got %v", err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	for file, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: server.Certificate().Raw}, "key.pem": {Type: "PRIVATE KEY", Bytes: key},
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(filepath.Dir(name), file), pem.EncodeToMemory(block), 0o600))
	}
	c, loadErr := Load(name)
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	if page, err := c.Client().Get(t.Context(), server.URL); err != nil || string(page.Body) != "in" {
		t.Error(err)
	}
}
