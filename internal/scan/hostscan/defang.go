package hostscan

import "bytes"

// This file knows the brackets with which threat reports keep a URL from being followed.

var (
	openers = setOf(openingBrackets)
	closers = setOf(closingBrackets)
	// bracketStarts has the first byte of each way to write an opening bracket.
	bracketStarts = setOf(openingBrackets + "\\&%\xe3\xef")
)

// bracketLength returns the length of the opening or closing bracket that starts text, or 0.
// It may be escaped, as in Markdown, HTML or a query, or be a full-width one.
func bracketLength(text []byte, closing bool) int {
	n := 0
	if hasPrefix(text, `\`) && (openers.starts(text[1:]) || closers.starts(text[1:])) {
		n++
	}
	brackets := openingBrackets + "【［（"
	if closing {
		brackets = closingBrackets + "】］）"
	}
	if r, size := decodeHost(text[n:]); oneOf(r, brackets) {
		return n + size
	}
	return 0
}

// defangedLength returns the length of one of the words in brackets at the start
// of text, or 0. The brackets may be doubled, or have a space inside each.
func defangedLength(text []byte, words ...string) int {
	if !bracketStarts.starts(text) {
		return 0
	}
	n, depth := bracketLength(text, false), 1
	if n == 0 {
		return 0
	}
	if second := bracketLength(text[n:], false); second > 0 {
		n, depth = n+second, 2
	}
	n += spaceLength(text[n:])
	word := wordLength(text[n:], words)
	if word == 0 {
		return 0
	}
	n += word + spaceLength(text[n+word:])
	for range depth {
		closer := bracketLength(text[n:], true)
		if closer == 0 {
			return 0
		}
		n += closer
	}
	return n
}

func spaceLength(text []byte) int {
	if hasPrefix(text, " ") {
		return 1
	}
	return 0
}

// wordLength returns the length of the first of the words that starts text, in any case, or 0.
func wordLength(text []byte, words []string) int {
	for _, word := range words {
		if bytes.EqualFold(firstBytes(text, len(word)), []byte(word)) {
			return len(word)
		}
	}
	return 0
}

// defangedDotLength returns the length of the "[.]", "(dot)" or "[." that starts text, or 0.
// A space before it is part of it if more of a name follows, and then so is one after it.
func defangedDotLength(text []byte) int {
	before := spaceLength(text)
	inner := text[before:]
	if !bracketStarts.starts(inner) {
		return 0
	}
	n := defangedLength(inner, ".", "dot")
	switch {
	case n == 0 && before == 0 && hasPrefix(text, "[.") && lowerCase.starts(text[2:]):
		return len("[.")
	case n == 0 || before == 0:
		return n
	}
	if n += spaceLength(inner[n:]); alphanumeric.starts(inner[n:]) {
		return before + n
	}
	return 0
}

// afterDefangedDot returns how much more of a defanged dot starts text: the bracket of ".]", or
// the space of "[.] " where that leads to the rest of a name, and not to the next sentence.
func afterDefangedDot(name, text []byte, defanged bool) int {
	if !defanged || !hasSuffix(name, ".") || !hasPrefix(text, "]") && !hasPrefix(text, " ") {
		return 0
	}
	label := text[1:][:hostChars.span(firstBytes(text[1:], maxName))]
	goesOn := defangedDotLength(text[1+len(label):]) > 0 || text[0] == ']' && lowerCase.starts(label)
	if len(label) > 0 && (goesOn || !HasCommonTLD(string(name[:len(name)-1])) && HasCommonTLD(string(label))) {
		return 1
	}
	return 0
}

// defangedUserLength returns the length of the user part that starts text,
// where its dots or its @ may be in brackets, or 0.
func defangedUserLength(text []byte) (length int) {
	text = firstBytes(text, maxUser)
	for n := 0; ; {
		n += userChars.span(text[n:])
		at := defangedLength(text[n:], "@", "at")
		if hasPrefix(text[n:], "@") {
			at = 1
		}
		mark := max(at, defangedLength(text[n:], ".", "dot", ":"))
		if mark == 0 {
			return length
		}
		if n += mark; at > 0 {
			length = n
		}
	}
}

// withoutBrackets returns a defanged user part as it was meant.
func withoutBrackets(user []byte) (plain []byte) {
	for len(user) > 0 {
		c, size := user[0], 1
		if n := defangedLength(user, "@", "at"); n > 0 {
			c, size = '@', n
		} else if n = defangedLength(user, ".", "dot"); n > 0 {
			c, size = '.', n
		} else if n = defangedLength(user, ":"); n > 0 {
			c, size = ':', n
		}
		plain, user = append(plain, c), user[size:]
	}
	return plain
}

// startsDefangedName reports whether text starts with a name that has a dot in brackets.
func startsDefangedName(text []byte) bool {
	n := hostChars.span(firstBytes(text, maxName))
	return n > 0 && defangedDotLength(text[n:]) > 0
}
