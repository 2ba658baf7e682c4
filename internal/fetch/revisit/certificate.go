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

// An urgency says how near a certificate is to its end. Each rise is news once.
type urgency int

const (
	distant urgency = iota
	withinCertDays
	withinADay
)

// Certificate returns when the page's certificate expires, and whether that has just become
// more urgent than m remembers. If no connection could be made, the last one known still counts.
func (p *Page) Certificate(last time.Time, m *Memory) (expires time.Time, isNews bool) {
	if expires = p.certExpires; expires.IsZero() && p.err != nil {
		expires = last
	}
	before, left, days := m.Urgency, time.Until(expires), cmp.Or(p.pipeline.CertDays, defaultCertDays)
	switch {
	case expires.IsZero(), days < 0, left > time.Duration(min(days, 100_000))*day:
		m.Urgency = distant
	case left > day:
		m.Urgency = withinCertDays
	default:
		m.Urgency = withinADay
	}
	return expires, m.Urgency > before && left > 0
}
