package webpage

import (
	"regexp"
	"strings"
)

// A Failure is a kind of network error, in plain words.
type Failure string

// The failures that [Recognize] knows.
const (
	Refused            Failure = "The server refused the connection"
	NoSuchHost         Failure = "No server has that name"
	LookupFailed       Failure = "The name could not be looked up"
	Unreachable        Failure = "The server cannot be reached"
	TimedOut           Failure = "The server did not answer in time"
	HungUp             Failure = "The server closed the connection before it had answered"
	NotHTTPS           Failure = "The server does not speak https"
	NotHTTP            Failure = "The server's answer is not HTTP"
	CertificateExpired Failure = "The server's certificate has expired, or is not valid yet"
	CertificateName    Failure = "The server's certificate is for another name"
	CertificateUnknown Failure = "The server's certificate is not trusted"
)

// failures are tried in order. They match text, as that is all a stored result has.
var failures = []struct {
	Failure
	signs []string
}{
	{NotHTTPS, []string{"does not speak https", "does not look like a TLS handshake"}},
	{CertificateExpired, []string{"x509: certificate has expired"}},
	{CertificateName, []string{"x509: certificate is valid for", "x509: certificate is not valid for any", "x509: cannot validate certificate for"}},
	{CertificateUnknown, []string{"x509: "}},
	{NoSuchHost, []string{": no such host"}},
	{LookupFailed, []string{": lookup "}},
	{Refused, []string{": connection refused", "actively refused it"}},
	{Unreachable, []string{": no route to host", ": network is unreachable", "an unreachable network"}},
	{TimedOut, []string{": timed out after ", ": i/o timeout", ": connection timed out", "context deadline exceeded", "TLS handshake timeout"}},
	{HungUp, []string{": connection reset", "forcibly closed", ": broken pipe", ": unexpected EOF", ": EOF"}},
	{NotHTTP, []string{": malformed HTTP "}},
}

// request is how an error names the request that failed.
var request = regexp.MustCompile(`^(?:Get|Head) "(?:[^"\\]|\\.)*": `)

// Recognize returns the kind of network error that text describes, or "".
func Recognize(text string) Failure {
	text = ": " + request.ReplaceAllString(text, "")
	for _, f := range failures {
		for _, sign := range f.signs {
			if strings.Contains(text, sign) {
				return f.Failure
			}
		}
	}
	return ""
}

// Cause returns an error's text for people: a [Failure], or else the text itself
// without the request that it names.
func Cause(text string) string {
	if f := Recognize(text); f != "" {
		return string(f)
	}
	return request.ReplaceAllString(text, "")
}
