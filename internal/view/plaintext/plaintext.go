// Package plaintext keeps text from files and pages from acting as anything else.
package plaintext

import (
	"strings"
	"unicode"
)

// Printable replaces the characters with which text could steer a terminal or start a line.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
