// Package codepage turns the text of Microsoft's formats into UTF-8.
package codepage

import (
	"encoding/binary"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// Windows1252 is the code page of a file that names none.
const Windows1252 = 1252

// Append appends text, which is in the code page with this number, as UTF-8.
func Append(dst, text []byte, number int) []byte {
	if isPlainASCII(text) {
		return append(dst, text...)
	}
	enc, err := htmlindex.Get(label(number))
	if err != nil {
		enc, _ = htmlindex.Get(label(Windows1252))
	}
	decoded, _ := enc.NewDecoder().Bytes(text) // it replaces what it cannot decode
	return append(dst, decoded...)
}

func isPlainASCII(text []byte) bool {
	const escape = 0x1b // as ISO-2022-JP has
	for _, c := range text {
		if c >= utf8.RuneSelf || c == escape {
			return false
		}
	}
	return true
}

func label(number int) string {
	switch number {
	case 866:
		return "ibm866"
	case 932:
		return "shift_jis"
	case 936, 54936:
		return "gb18030"
	case 949, 51949:
		return "euc-kr"
	case 950:
		return "big5"
	case 10000:
		return "macintosh"
	case 20866:
		return "koi8-r"
	case 50220, 50221, 50222:
		return "iso-2022-jp"
	case 51932:
		return "euc-jp"
	case 65001:
		return "utf-8"
	}
	if 28591 <= number && number <= 28606 {
		return "iso-8859-" + strconv.Itoa(number-28590)
	}
	return "windows-" + strconv.Itoa(number)
}

// AppendLatin1 appends UTF-16 whose high bytes were left out.
func AppendLatin1(dst, text []byte) []byte {
	for _, c := range text {
		dst = utf8.AppendRune(dst, rune(c))
	}
	return dst
}

// AppendUTF16 appends little-endian UTF-16.
func AppendUTF16(dst, text []byte) []byte {
	for ; len(text) >= 2; text = text[2:] {
		r := rune(binary.LittleEndian.Uint16(text))
		if utf16.IsSurrogate(r) && len(text) >= 4 {
			if pair := utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(text[2:]))); pair != utf8.RuneError {
				r, text = pair, text[2:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// UTF16 returns little-endian UTF-16 up to its first NUL.
func UTF16(text []byte) string {
	end := 0
	for end+1 < len(text) && text[end]|text[end+1] != 0 {
		end += 2
	}
	return string(AppendUTF16(nil, text[:end]))
}
