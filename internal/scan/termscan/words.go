package termscan

import (
	"unicode"
	"unicode/utf8"
)

// splitsWord reports whether whole words are wanted and text[start:end] is not that.
func (m *Matcher) splitsWord(text []byte, start, end int) bool {
	return m.opts.WholeWord && (insideWord(text, start) || insideWord(text, end))
}

func insideWord(text []byte, i int) bool {
	before, _ := utf8.DecodeLastRune(text[:i])
	after, _ := utf8.DecodeRune(text[i:])
	return isWordRune(before) && isWordRune(after)
}

// unspaced are the scripts that put no spaces between words, so that a word may
// end after any of their characters.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	{R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}}, // shared by both kana
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unspaced...) && !unicode.Is(unicode.Variation_Selector, r)
}
