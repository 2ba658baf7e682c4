// Package revisit decides when a page may be asked for conditionally, so that
// "304 Not Modified" can stand for the counts of the last fetch.
package revisit

import (
	"net/http"
	"time"
)

// A Version identifies the page that some counts came from, and how they were made.
type Version struct {
	URL          string `json:"url"` // after redirects
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
	Counter      string `json:"counter"`
}

// Of returns the version of a response, which is zero if it cannot be validated.
func Of(url string, header http.Header, counter string) Version {
	v := Version{URL: url, ETag: header.Get("Etag"), Counter: counter}
	if modified, err := http.ParseTime(header.Get("Last-Modified")); err == nil {
		// A page could change again, unseen, within the second it was served in
		// (RFC 9110, section 8.8.2.2).
		served, err := http.ParseTime(header.Get("Date"))
		if err != nil || served.Sub(modified) >= time.Second {
			v.LastModified = header.Get("Last-Modified")
		}
	}
	if v.ETag == "" && v.LastModified == "" {
		return Version{}
	}
	return v
}

// Conditions returns the headers that ask for the page only if it has changed.
// They are nil if the page is needed anyway, to be counted by another counter.
func (v Version) Conditions(counter string) http.Header {
	if v.Counter != counter {
		return nil
	}
	header := http.Header{}
	if v.ETag != "" {
		header.Set("If-None-Match", v.ETag)
	}
	if v.LastModified != "" {
		header.Set("If-Modified-Since", v.LastModified)
	}
	return header
}
