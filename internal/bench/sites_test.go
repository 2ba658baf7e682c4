package bench

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// docSites are real sites, from Debian's documentation packages.
var docSites = []struct{ name, dir string }{
	{"postgresql", "/usr/share/doc/postgresql-doc-15/html"},
	{"python", "/usr/share/doc/python3.11/html"},
	{"sqlite", "/usr/share/doc/sqlite3"},
	{"apache", "/usr/share/doc/apache2-doc/manual"},
}

// serve serves dir with nginx on loopback until the benchmark ends, and returns
// its URL without a final slash. Directives such as "gzip on;" go in the server block.
func serve(b *testing.B, dir string, directives ...string) string {
	b.Helper()
	return "http://" + startNginx(b, dir, "", directives)
}

// serveTLS is serve over TLS and HTTP/2. It also returns the certificate's file,
// for SSL_CERT_FILE.
func serveTLS(b *testing.B, dir string, directives ...string) (url, certFile string) {
	b.Helper()
	donor := httptest.NewTLSServer(nil) // its certificate names 127.0.0.1
	donor.Close()
	cert, tmp := donor.TLS.Certificates[0], b.TempDir()
	write := func(name, kind string, der []byte) string {
		file := filepath.Join(tmp, name)
		if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			b.Fatal(err)
		}
		return file
	}
	certFile = write("cert.pem", "CERTIFICATE", cert.Certificate[0])
	keyFile := write("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(cert.PrivateKey)))
	directives = append(directives, "ssl_certificate "+certFile+";", "ssl_certificate_key "+keyFile+";")
	return "https://" + startNginx(b, dir, "ssl http2", directives), certFile
}

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events { worker_connections 4096; }
http {
	types { text/html html htm; text/plain txt; text/css css; }
	default_type application/octet-stream;
	access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s %s; root %q; %s }
}`

func startNginx(b *testing.B, dir, listenOptions string, directives []string) (address string) {
	b.Helper()
	need(b, "nginx", dir)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address = free.Addr().String()
	free.Close()

	prefix := b.TempDir()
	config := fmt.Appendf(nil, nginxConfig, address, listenOptions, dir, strings.Join(directives, " "))
	if err := os.WriteFile(filepath.Join(prefix, "nginx.conf"), config, 0o600); err != nil {
		b.Fatal(err)
	}
	nginx := exec.Command("nginx", "-p", prefix, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = os.Stderr
	if err := nginx.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return address
		}
		time.Sleep(10 * time.Millisecond)
	}
	b.Fatal("nginx did not start")
	return ""
}
