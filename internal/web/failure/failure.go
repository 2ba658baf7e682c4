// Package failure says why a request or a page failed, as a value that is the same
// in memory, in JSON and in a database. Nobody has to read an error's text.
package failure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/url"
	"syscall"
)

// A Failure is an error in a form that can be stored. The zero value is no failure.
type Failure struct {
	Error  string `json:"error,omitempty"`  // for people, without the URL
	Cause  Kind   `json:"cause,omitempty"`  // for programs
	Status int    `json:"status,omitempty"` // of the page's own answer, if that is the failure
}

// A statusError is a urltrack.StatusError.
type statusError interface {
	error
	StatusCode() int
}

// Of returns the Failure that err is. Its kind is the outermost Kind that err
// wraps, or else that of the answer or network error in it.
func Of(err error) Failure {
	if err == nil {
		return Failure{}
	}
	f := Failure{Error: WithoutURL(err).Error()}
	f.Cause, _ = errors.AsType[Kind](err)
	// Under any other kind, a status is that of robots.txt or of a script.
	if answer, ok := errors.AsType[statusError](err); ok && (f.Cause == "" || f.Cause == Status || f.Cause == Unavailable) {
		f.Cause, f.Status = cmp.Or(f.Cause, Status), answer.StatusCode()
	}
	if f.Cause == "" {
		f.Cause = networkKind(err)
	}
	return f
}

// WithoutURL returns the reason in a *url.Error, or any other error as it is.
func WithoutURL(err error) error {
	if failed, ok := err.(*url.Error); ok { //nolint:errorlint // a wrapper would have said more
		return failed.Err
	}
	return err
}

// Err is the reverse of [Of]: its error matches the kind, and the error that
// newStatusError makes of a status. It is nil if f is no failure.
func (f Failure) Err(newStatusError func(status int) error) error {
	if f.Error == "" {
		return nil
	}
	matches := []error{cmp.Or(f.Cause, Other)}
	switch {
	case f.Cause == Timeout:
		matches = append(matches, context.DeadlineExceeded)
	case f.Status != 0 && (f.Cause == Status || f.Cause == Unavailable):
		matches = append(matches, newStatusError(f.Status))
	}
	return &marked{f.Error, matches}
}

// refusedOnWindows is WSAECONNREFUSED, which does not match syscall.ECONNREFUSED.
const refusedOnWindows = syscall.Errno(10061)

func networkKind(err error) Kind {
	op, _ := errors.AsType[*net.OpError](err)
	if op != nil && op.Op == "proxyconnect" {
		return Proxy
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return NoSuchHost
		}
		return Lookup
	}
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateKind(unverified)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return NotHTTPS
	}
	timed, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), timed != nil && timed.Timeout():
		return Timeout
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, refusedOnWindows):
		return Refused
	case op != nil && op.Op == "dial":
		return Unreachable
	case op != nil && (op.Op == "read" || op.Op == "write"), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return HungUp
	}
	return Other
}

func certificateKind(err *tls.CertificateVerificationError) Kind {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return CertificateExpired
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return CertificateName
	}
	_, unknownIssuer := errors.AsType[x509.UnknownAuthorityError](err)
	if sent := err.UnverifiedCertificates; unknownIssuer && len(sent) == 1 && !bytes.Equal(sent[0].RawIssuer, sent[0].RawSubject) {
		return CertificateIncomplete
	}
	return CertificateUntrusted
}
