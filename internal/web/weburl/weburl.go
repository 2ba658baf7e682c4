// Package weburl reads URLs as browsers do. It keeps them as strings in the
// normal form of the WHATWG URL standard, so that equal URLs are equal strings.
package weburl

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/failure"
)

var (
	schemeless = lazy.Regexp(`(?i)^(//)?(localhost|\[[\da-f:.]+\]|[^\s:/?#@]+\.[^\s:/?#@]+|[\w-]+:\d+)(:\d+)?([/?#]|$)`)
	password   = lazy.Regexp(`(?s)^((?:[^:/]*:/+)?[^:/]*:).*@`)
)

// Parse returns the normal form, without a fragment, of a URL as people type
// it: "example.com/news" is https. Its error shows no password.
func Parse(typed string) (string, error) {
	ref := strings.TrimSpace(typed)
	if !IsWeb(ref) && schemeless().MatchString(ref) {
		ref = "https://" + strings.TrimPrefix(ref, "//")
	}
	u := Resolve("", ref)
	if !IsWeb(u) {
		return "", fmt.Errorf("%q is %w", HidePassword(typed), failure.InvalidURL)
	}
	return WithoutFragment(u), nil
}

// HidePassword masks what may be a password in text that Parse rejects.
func HidePassword(typed string) string { return password().ReplaceAllString(typed, "${1}xxxxx@") }

// IsWeb reports whether a normal URL is http or https.
func IsWeb(u string) bool {
	return strings.HasPrefix(u, "https://") || strings.HasPrefix(u, "http://")
}

// WithoutFragment returns u up to its "#".
func WithoutFragment(u string) string {
	u, _, _ = strings.Cut(u, "#")
	return u
}

// Parts are the pieces of a normal http or https URL.
type Parts struct {
	Scheme string
	User   string // "name:password", escaped
	Host   string // with the port, unless that is the scheme's own
	Target string // from the path's first slash on
}

// Split takes a normal http or https URL apart.
func Split(u string) (p Parts) {
	p.Scheme, u, _ = strings.Cut(u, "://")
	slash := max(strings.IndexByte(u, '/'), 0)
	p.Host, p.Target = u[:slash], u[slash:]
	if user, host, ok := strings.Cut(p.Host, "@"); ok {
		p.User, p.Host = user, host
	}
	return p
}

// Origin returns the scheme, host and port.
func (p Parts) Origin() string { return p.Scheme + "://" + p.Host }

// String returns the URL without its user name and password.
func (p Parts) String() string { return p.Scheme + "://" + p.Host + p.Target }

// Redact returns a normal URL without its user name and password.
func Redact(u string) string {
	if p := Split(u); p.User != "" {
		return p.String()
	}
	return u
}

// Twins reports whether two hosts differ only by a leading "www.".
func Twins(a, b string) bool {
	return strings.TrimPrefix(a, "www.") == strings.TrimPrefix(b, "www.")
}

// Clean returns the target (path and query) by which a crawl knows a page: it
// has no fragment and no tracking parameters, and its path is as it is sent.
func Clean(target string) string {
	target = WithoutFragment(target)
	path, query, hasQuery := strings.Cut(target, "?")
	if !hasQuery {
		return Escape(path)
	}
	var kept []string
	for param := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(param, "="); !strings.HasPrefix(name, "utm_") && name != "gclid" && name != "fbclid" {
			kept = append(kept, param)
		}
	}
	if kept == nil {
		return Escape(path)
	}
	return Escape(path) + "?" + strings.Join(kept, "&")
}

var unescaped = lazy.Regexp("%[[:xdigit:]]{2}|[%|^`{}\\\\]")

// Escape escapes what browsers leave in a URL but RFC 3986 forbids, such as "|"
// and a bare "%".
func Escape(s string) string {
	if !strings.ContainsAny(s, "%|^`{}\\") {
		return s
	}
	return unescaped().ReplaceAllStringFunc(s, func(m string) string {
		if len(m) > 1 {
			return m
		}
		return fmt.Sprintf("%%%02X", m[0])
	})
}

// EscapeName returns the path of a file as a relative link to it would have it.
func EscapeName(name string) string { return nameEscaper.Replace(name) }

var nameEscaper = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23", `\`, "%5C")

// StdWithFragment is [Std], but keeps a fragment.
func StdWithFragment(u string) *url.URL {
	std := Std(u)
	if _, written, ok := strings.Cut(u, "#"); ok {
		fragment, _ := url.PathUnescape(written)
		std.Fragment, std.RawFragment = cmp.Or(fragment, written), written
	}
	return std
}

// Std returns a normal URL as net/url has it, without its user name and password.
func Std(u string) *url.URL {
	p := Split(WithoutFragment(u))
	path, query, hasQuery := strings.Cut(p.Target, "?")
	std := &url.URL{Scheme: p.Scheme, Host: p.Host, RawPath: Escape(path), RawQuery: query, ForceQuery: hasQuery && query == ""}
	std.Path, _ = url.PathUnescape(std.RawPath) // Escape left no bad escape
	return std
}
