package revisit

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http/httptrace"
	"sync"
	"time"
)

const (
	day             = 24 * time.Hour
	defaultCertDays = 14
)

// An expiry learns when the certificates of a download's connections expire.
type expiry struct {
	firstOnly bool // as a rendered page's later connections may be to anybody

	mu       sync.Mutex
	earliest time.Time
}

// traced returns a context whose requests tell e of their connections.
func (e *expiry) traced(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if conn, ok := info.Conn.(*tls.Conn); ok {
			e.note(conn.ConnectionState().PeerCertificates)
		}
	}})
}

func (e *expiry) note(chain []*x509.Certificate) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(chain) > 0 && (e.earliest.IsZero() || !e.firstOnly && chain[0].NotAfter.Before(e.earliest)) {
		e.earliest = chain[0].NotAfter.UTC()
	}
}

// after returns the expiry of a download that ended with err, or zero if it met no certificate.
func (e *expiry) after(err error) time.Time {
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.note(refused.UnverifiedCertificates)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.earliest
}

// An Urgency says how near a certificate is to its end. Each rise is news once.
type Urgency int

const (
	distant Urgency = iota
	withinCertDays
	withinADay
)

func (w Watch) urgency(expires time.Time) Urgency {
	switch left, days := time.Until(expires), cmp.Or(w.CertDays, defaultCertDays); {
	case expires.IsZero(), days < 0, left > time.Duration(min(days, 100_000))*day:
		return distant
	case left > day:
		return withinCertDays
	}
	return withinADay
}
