package web_test

import (
	"bufio"
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/config"
	"github.com/urltrack/urltrack/internal/testkit/testprog"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/web/failure"
)

func expectBody(t *testing.T, client *urltrack.Client, url, want string) {
	t.Helper()
	defer client.CloseIdleConnections()
	if page, err := client.Get(t.Context(), url); err != nil {
		t.Error(err)
	} else if !strings.Contains(string(page.Body), want) {
		t.Errorf("got %q", page.Body)
	}
}

// trusting returns a Client that trusts a test server, and has no other setting.
func trusting(server *httptest.Server) *urltrack.Client {
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	return &urltrack.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestAServerThatRequiresHTTP1(t *testing.T) {
	server := httptest.NewUnstartedServer(web.HTML("read"))
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		for err := frames.WriteSettings(); err == nil; {
			var frame http2.Frame
			if frame, err = frames.ReadFrame(); err == nil && frame.Header().Type == http2.FrameHeaders {
				err = frames.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeHTTP11Required)
			}
		}
	}}
	server.StartTLS()
	defer server.Close()
	expectBody(t, trusting(server), server.URL, "read")
}

func TestAServerWithOnlyRSAKeyExchange(t *testing.T) {
	server := httptest.NewUnstartedServer(web.HTML("read"))
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	server.StartTLS()
	defer server.Close()
	expectBody(t, trusting(server), server.URL, "read")
}

func TestOddAnswers(t *testing.T) {
	text := strings.Repeat("read ", 100)
	site := web.Serve(t, web.Pages{
		"/long": web.With("Content-Length", fmt.Sprint(len(text)), web.With("Content-Encoding", "gzip", web.HTML(encode(text, "gzip")))),
		"/cut":  web.With("Content-Length", fmt.Sprint(len(text)), web.With("Content-Encoding", "gzip", web.HTML(encode(text, "gzip")[:20]))),
		"/language": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Accept-Language") != "" {
				fmt.Fprint(w, text)
			}
		},
		"/digest":    web.With("WWW-Authenticate", `Digest realm="staff"`, web.Status(http.StatusUnauthorized)),
		"/challenge": web.With("Cf-Mitigated", "challenge", web.Status(http.StatusForbidden)),
	})
	client := new(urltrack.Client)
	expectBody(t, client, site.URL+"/long", text)
	expectBody(t, client, site.URL+"/language", text)
	for path, want := range map[string]string{"/cut": "unexpected EOF", "/digest": "Digest authentication", "/challenge": "only browsers"} {
		if _, err := client.Get(t.Context(), site.URL+path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// makeCertificates has OpenSSL make ca.pem, middle.pem, server.pem and client.pem, each signed by one before it, with their keys.
func makeCertificates(t *testing.T) (openssl string) {
	openssl = testprog.Need(t, "openssl")
	t.Chdir(t.TempDir())
	for _, c := range []struct{ name, issuer, extension string }{
		{"ca", "", "basicConstraints=critical,CA:true"}, {"middle", "ca", "basicConstraints=critical,CA:true"},
		{"server", "middle", "subjectAltName=IP:127.0.0.1"}, {"client", "ca", "extendedKeyUsage=clientAuth"},
	} {
		args := "req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=NAME -keyout NAME.key -out NAME.pem -addext " + c.extension
		if c.issuer != "" {
			args += " -CA " + c.issuer + ".pem -CAkey " + c.issuer + ".key"
		}
		if out, err := exec.Command(openssl, strings.Fields(strings.ReplaceAll(args, "NAME", c.name))...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return openssl
}

// startOpenSSL runs s_server until the test ends, and returns its URL.
func startOpenSSL(t *testing.T, openssl, options string) (url string) {
	server := exec.CommandContext(t.Context(), openssl, strings.Fields("s_server -accept 127.0.0.1:0 -www -cert server.pem -key server.key "+options)...)
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "ACCEPT "); ok {
			return "https://" + address
		}
	}
	t.Fatal("s_server did not start")
	return ""
}

func clientOfFlags(t *testing.T, args string) *urltrack.Client {
	flags := config.NewCrawlFlags(flag.NewFlagSet("", flag.ContinueOnError))
	if err := flags.Parse(strings.Fields(args + " https://127.0.0.1")); err != nil {
		t.Fatal(err)
	}
	return flags.Crawler.Client
}

func TestCertificatesWithOpenSSL(t *testing.T) {
	openssl := makeCertificates(t)
	whole := startOpenSSL(t, openssl, "-cert_chain middle.pem -tls1_2")
	expectBody(t, clientOfFlags(t, "-ca ca.pem"), whole, "Ciphers")
	if _, err := new(urltrack.Client).Get(t.Context(), whole); failure.Of(err).Cause != failure.CertificateUntrusted {
		t.Errorf("without the CA: %v", err)
	}

	strict := startOpenSSL(t, openssl, "-cert_chain middle.pem -Verify 1 -CAfile ca.pem")
	expectBody(t, clientOfFlags(t, "-ca ca.pem -cert client.pem -key client.key"), strict, "CN=client")

	partial := startOpenSSL(t, openssl, "")
	site := web.Serve(t, web.Pages{"/": web.Links(partial)})
	root, err := (&urltrack.Crawler{Check: true, Client: clientOfFlags(t, "-ca ca.pem")}).Crawl(t.Context(), site.URL)
	if err != nil || root.Broken != nil || len(root.Unverified) != 1 || !strings.Contains(root.Unverified[0].Error, "no intermediate certificate") {
		t.Errorf("without the intermediate: %+v, %v", root, err)
	}
}

// Apache asks for a client's certificate only once it has seen the path, in a second handshake.
const renegotiatingApache = `ServerName 127.0.0.1
Listen ADDRESS
PidFile apache.pid
ErrorLog /dev/stderr
LogLevel crit
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule ssl_module /usr/lib/apache2/modules/mod_ssl.so
SSLEngine on
SSLProtocol TLSv1.2
SSLCertificateFile server.pem
SSLCertificateKeyFile server.key
SSLCertificateChainFile middle.pem
SSLCACertificateFile ca.pem
DocumentRoot /usr/share/common-licenses
<Location /GPL-3>
  SSLVerifyClient require
</Location>
`

func TestApacheRenegotiates(t *testing.T) {
	makeCertificates(t)
	address := testprog.FreeAddress(t)
	dir, _ := os.Getwd()
	if err := os.WriteFile("apache.conf", []byte(strings.Replace(renegotiatingApache, "ADDRESS", address, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	testprog.StartServer(t, "tcp", address, "apache2", "-X", "-d", dir, "-f", "apache.conf")
	expectBody(t, clientOfFlags(t, "-ca ca.pem -cert client.pem -key client.key"), "https://"+address+"/GPL-3", "GENERAL PUBLIC")
}
