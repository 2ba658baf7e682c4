package transport

import (
	"testing"
	"time"
)

func TestParseCookieDate(t *testing.T) {
	for text, want := range map[string]string{
		"Thu, 01-Jan-70 00:00:01 GMT":        "1970-01-01 00:00:01",
		"Thursday, 01-Jan-1970 00:00:01 GMT": "1970-01-01 00:00:01",
		"1 Jan 1970 0:0:1":                   "1970-01-01 00:00:01",
		"Sun Nov  6 08:49:37 69":             "2069-11-06 08:49:37",
		"30 February 2027 10:00:00":          "0001-01-01 00:00:00",
		"1 Jan 1970":                         "0001-01-01 00:00:00",
	} {
		if got := parseCookieDate(text).Format(time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzParseCookie(f *testing.F) {
	f.Add(`a="b"; Expires=Thu, 01-Jan-70 00:00:01 GMT`)
	f.Fuzz(func(t *testing.T, line string) {
		if cookie := parseCookie(line); cookie != nil && !cookie.Expires.IsZero() && cookie.Expires.Year() < 1601 {
			t.Errorf("%q expires in %v", line, cookie.Expires)
		}
	})
}
