package hostscan

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A charSet is a set of bytes.
type charSet [256]bool

func setOf(chars string) (set charSet) {
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return set
}

func (set charSet) withNonASCII() charSet {
	for c := utf8.RuneSelf; c < len(set); c++ {
		set[c] = true
	}
	return set
}

// span returns the length of the longest prefix of text that is all in the set.
func (set *charSet) span(text []byte) int {
	for i, c := range text {
		if !set[c] {
			return i
		}
	}
	return len(text)
}

// starts reports whether the first byte of text is in the set.
func (set *charSet) starts(text []byte) bool { return len(text) > 0 && set[text[0]] }

const (
	digitChars        = "0123456789"
	alphanumericChars = digitChars + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	joinerChars       = ".-_"
	softHyphen        = '\u00ad'
)

var (
	digits       = setOf(digitChars)
	hexDigits    = setOf(digitChars + "abcdefABCDEF")
	alphanumeric = setOf(alphanumericChars)
	joiners      = setOf(joinerChars)
	hostChars    = setOf(alphanumericChars + joinerChars)
	userChars    = setOf(alphanumericChars + "-._~%:+=!$*")
	// plainEnds end a host whatever comes after them.
	plainEnds = setOf("/ \t\r\n\x00\"'`>)]},;?|")
)

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + ('a' - 'A')
	}
	return c
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func oneOf(r rune, chars string) bool { return strings.ContainsRune(chars, r) }

// isWordRune reports whether r is a letter, digit or accent of any script.
func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 0 && alphanumeric[r]
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) ||
		unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// isUnspaced reports whether r is of a script whose prose runs on after a URL with no space.
func isUnspaced(r rune) bool {
	const firstThai, prolongedSound = '\u0e00', 'ー'
	return r >= firstThai && (r == prolongedSound || unicode.In(r, unicode.Han, unicode.Hiragana,
		unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer))
}
