package hostscan

import (
	"slices"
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

// spanBack returns the length of the longest suffix of text that is all in the set.
func (set *charSet) spanBack(text []byte) int {
	n := 0
	for n < len(text) && set[text[len(text)-1-n]] {
		n++
	}
	return n
}

// any reports whether a byte of text is in the set.
func (set *charSet) any(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return set[c] })
}

// trimEnd returns text without its longest suffix that is all in the set.
func (set *charSet) trimEnd(text []byte) []byte { return text[:len(text)-set.spanBack(text)] }

// ends reports whether the last byte of text is in the set.
func (set *charSet) ends(text []byte) bool { return len(text) > 0 && set[text[len(text)-1]] }

// starts reports whether the first byte of text is in the set.
func (set *charSet) starts(text []byte) bool { return len(text) > 0 && set[text[0]] }

const (
	digitChars        = "0123456789"
	lowerCaseChars    = "abcdefghijklmnopqrstuvwxyz"
	upperCaseChars    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumericChars = digitChars + lowerCaseChars + upperCaseChars
	joinerChars       = ".-_"
	softHyphen        = '\u00ad'
)

var (
	digits       = setOf(digitChars)
	lowerCase    = setOf(lowerCaseChars)
	upperCase    = setOf(upperCaseChars)
	hexDigits    = setOf(digitChars + "abcdefABCDEF")
	alphanumeric = setOf(alphanumericChars)
	joiners      = setOf(joinerChars)
	hostChars    = setOf(alphanumericChars + joinerChars)
	userChars    = setOf(alphanumericChars + "-._~%:+=!$*")
	// wideUserChars also has what may as well part a URL from the next field or from prose.
	wideUserChars = setOf(alphanumericChars + "-._~%:+=!$*,;&").withNonASCII()
	// plainEnds end a host whatever comes after them.
	plainEnds = setOf("/ \t\r\n\"'`>)]},;?|")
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

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func firstBytes(text []byte, n int) []byte { return text[:min(len(text), n)] }
func lastBytes(text []byte, n int) []byte  { return text[max(len(text)-n, 0):] }

func oneOf(r rune, chars string) bool { return strings.ContainsRune(chars, r) }

// isWordRune reports whether r is a letter, digit or accent of any script.
func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 0 && alphanumeric[r]
	}
	return isCommonLetter(r) || unicode.IsLetter(r) || unicode.IsDigit(r) ||
		unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// isCommonLetter knows the letters of a few widely used scripts, faster than Unicode's tables.
func isCommonLetter(r rune) bool {
	return 'ø' <= r && r <= 'ɏ' || 'Ѐ' <= r && r <= 'ҁ' || '\u4e00' <= r && r <= '\u9fff' || '\uac00' <= r && r <= '\ud7a3'
}

// isUnspaced reports whether r is of a script whose prose runs on after a URL with no space.
func isUnspaced(r rune) bool {
	const firstThai, prolongedSound = '\u0e00', 'ー'
	return r >= firstThai && (r == prolongedSound || unicode.In(r, unicode.Han, unicode.Hiragana,
		unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer))
}

// isEmoji reports whether r is a pictorial symbol, or the mark that asks for one in colour. Browsers allow them in a name.
func isEmoji(r rune) bool {
	const firstPicture, inColour = '\u2190', '\ufe0f'
	return r >= firstPicture && r != utf8.RuneError && (r == inColour || unicode.Is(unicode.So, r))
}
