package site

import (
	"bytes"
	"net/url"
)

// hasOtherScheme reports whether a link starts with a scheme that is not the web's, such as "mailto:".
func hasOtherScheme(href []byte) bool {
	href = bytes.TrimSpace(href)
	end := 0
	for end < len(href) && ((href[end]|0x20)-'a' < 26 || end > 0 && (href[end]-'0' < 10 || href[end] == '+' || href[end] == '-')) {
		end++
	}
	if end == 0 || end == len(href) || href[end] != ':' {
		return false
	}
	return !bytes.EqualFold(href[:end], []byte("http")) && !bytes.EqualFold(href[:end], []byte("https"))
}

// wantsOtherScheme reports whether a link of another scheme is one that the caller wants verified, which it cannot be.
// Only one with a path leads to a place, as do file:///a, ftp://a and C:\a; mailto:, tel: and data: lead to none.
func (s *Site) wantsOtherScheme(href []byte) bool {
	scheme, rest, _ := bytes.Cut(bytes.TrimSpace(href), []byte(":"))
	hasPath := bytes.HasPrefix(rest, []byte("/")) || bytes.HasPrefix(rest, []byte(`\`)) || bytes.HasPrefix(rest, []byte("%5C"))
	if !hasPath || bytes.EqualFold(scheme, []byte("javascript")) {
		return false
	}
	u, err := url.Parse(string(bytes.TrimSpace(href)))
	return err != nil || s.verifier() == nil || s.verifier()(u)
}
