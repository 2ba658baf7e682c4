// Package revisit fetches the pages on a list of sites, each only if it has
// changed since it was last counted.
package revisit

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"

	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/transport"
	"github.com/urltrack/urltrack/internal/weburl"
)

// A Site is an entry in a list of sites.
type Site struct {
	Name string // for results: as typed, but with a scheme and without a password
	Err  error  // why it cannot be fetched

	typed, url string
}

// Sites reads a list of addresses as people type them, and drops the repeats.
func Sites(list []string) []Site {
	sites, seen := make([]Site, 0, len(list)), make(map[string]bool, len(list))
	for _, typed := range list {
		address, selector, hasSelector := Split(typed)
		s := Site{Name: address, typed: typed}
		s.url, s.Err = weburl.Parse(address)
		key := weburl.Redact(s.url)
		if s.Err != nil {
			s.Name = weburl.HidePassword(s.Name)
			key = s.Name
		} else if key != s.url || !weburl.IsWeb(s.Name) {
			s.Name = key
		}
		if hasSelector {
			s.Name, key = s.Name+" | "+selector, key+" | "+selector
			if _, err := cascadia.ParseGroup(selector); err != nil && s.Err == nil {
				s.Err = fmt.Errorf("bad CSS selector %q: %w", selector, err)
			}
		}
		if !seen[key] {
			sites, seen[key] = append(sites, s), true
		}
	}
	return sites
}

var separator = regexp.MustCompile(`[\s\pZ]\||\|[\s\pZ]`)

// Split cuts a site at the first bar that has a space beside it.
func Split(site string) (address, selector string, found bool) {
	at := separator.FindStringIndex(site)
	if at == nil {
		return strings.TrimSpace(site), "", false
	}
	return strings.TrimSpace(site[:at[0]]), strings.TrimSpace(site[at[1]:]), true
}

// AsTyped returns the addresses that sites were read from.
func AsTyped(sites []Site) []string {
	list := make([]string, len(sites))
	for i, s := range sites {
		list[i] = s.typed
	}
	return list
}

// get fetches the site's page, leaving the body unread if it is not text. It
// returns no response if the page is still the given version, which may be zero.
func (s Site) get(ctx context.Context, client *transport.Client, have Version) (*transport.Response, error) {
	if s.Err != nil {
		return nil, s.Err
	}
	resp, err := client.Visit(s.url).Get(ctx, transport.Request{URL: s.url, Header: have.conditions(), Accept: htmlscan.IsText})
	if err != nil || resp.Status != http.StatusNotModified {
		return resp, transport.Cause(err)
	}
	resp.Release()
	if !have.confirmedBy(resp) {
		return s.get(ctx, client, Version{})
	}
	return nil, nil
}

// A Version identifies the page that some counts came from, and how they were made.
type Version struct {
	URL          string `json:"url,omitempty"` // after redirects
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
	Counter      string `json:"counter"`
}

func versionOf(resp *transport.Response, counter string) Version {
	v := Version{URL: resp.URL, ETag: resp.Header.Get("Etag"), Counter: counter}
	if modified, err := http.ParseTime(resp.Header.Get("Last-Modified")); err == nil {
		// A page could change again, unseen, within the second it was served in
		// (RFC 9110, section 8.8.2.2).
		served, err := http.ParseTime(resp.Header.Get("Date"))
		if err != nil || served.Sub(modified) >= time.Second {
			v.LastModified = resp.Header.Get("Last-Modified")
		}
	}
	if v.ETag == "" && v.LastModified == "" {
		v.URL = "" // it serves only to check a 304
	}
	return v
}

// confirmedBy reports whether a 304 speaks of this version. Servers also give one
// for any page that is older: a restored backup, or the new target of a redirect.
func (v Version) confirmedBy(notModified *transport.Response) bool {
	modified := notModified.Header.Get("Last-Modified")
	return notModified.URL == v.URL && (v.ETag != "" || modified == "" || modified == v.LastModified)
}

func (v Version) conditions() http.Header {
	header := http.Header{}
	if v.ETag != "" {
		header.Set("If-None-Match", v.ETag)
	}
	if v.LastModified != "" {
		header.Set("If-Modified-Since", v.LastModified)
	}
	return header
}
