package webpage_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/view/webpage"
)

func TestCause(t *testing.T) {
	for text, want := range map[string]webpage.Failure{
		`Get "http://a.test/": fetching robots.txt: dial tcp 127.0.0.1:1: connect: connection refused`:     webpage.Refused,
		"dial tcp: connectex: No connection could be made because the target machine actively refused it.": webpage.Refused,
		"dial tcp: lookup a.test on 127.0.0.1:53: no such host":                                            webpage.NoSuchHost,
		"dial tcp: lookup a.test: i/o timeout":                                                             webpage.LookupFailed,
		"timed out after 30s: context deadline exceeded":                                                   webpage.TimedOut,
		"tls: failed to verify certificate: x509: certificate is valid for b.test, not a.test":             webpage.CertificateName,
		"tls: failed to verify certificate: x509: certificate has expired or is not yet valid":             webpage.CertificateExpired,
		"EOF": webpage.HungUp,
		`Get "http://a.test/x509: \"EOF": HTTP 404 Not Found`: "HTTP 404 Not Found",
	} {
		if got := webpage.Cause(text); got != string(want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 batches", 1: "1 batch", 1000: "1,000 batches", 12_003_456: "12,003,456 batches"} {
		if got := webpage.Count(n, "batch"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
