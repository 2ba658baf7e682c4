package transport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var (
	dateToken  = lazy.Regexp(`[0-9A-Za-z:]+`)
	timeToken  = lazy.Regexp(`^(\d\d?):(\d\d?):(\d\d?)(?:\D|$)`)
	dayToken   = lazy.Regexp(`^(\d\d?)(?:\D|$)`)
	monthToken = lazy.Regexp(`(?i)^(` + strings.Join(months, "|") + `)`)
	yearToken  = lazy.Regexp(`^(\d{2,4})(?:\D|$)`)

	months = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
)

// parseCookieDate reads a cookie's Expires by RFC 6265, section 5.1.1, which takes
// the parts in any order and with any separators. It returns the zero time for no date.
func parseCookieDate(text string) time.Time {
	var found [4][]string
	for _, token := range dateToken().FindAllString(text, -1) {
		for i, part := range []*regexp.Regexp{timeToken(), dayToken(), monthToken(), yearToken()} {
			if found[i] != nil {
				continue
			}
			if found[i] = part.FindStringSubmatch(token); found[i] != nil {
				break
			}
		}
	}
	if slices.ContainsFunc(found[:], func(part []string) bool { return part == nil }) {
		return time.Time{}
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	hour, minute, second := number(found[0][1]), number(found[0][2]), number(found[0][3])
	day, month, year := number(found[1][1]), 1+slices.Index(months, strings.ToLower(found[2][1])), number(found[3][1])
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	date := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	if year < 1601 || hour > 23 || minute > 59 || second > 59 || date.Day() != day {
		return time.Time{}
	}
	return date
}
