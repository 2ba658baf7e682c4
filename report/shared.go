package report

import (
	_ "embed"
	"strings"
	"unicode"
)

// style is the look that all the HTML reports share.
//
//go:embed style.css
var style string

// printable replaces the characters with which text could steer a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
