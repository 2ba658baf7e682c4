package pagetext

import (
	"bytes"
	"slices"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var (
	// digitsAfterTags matches, from the last digits of a number, the tags up to the next digits, and the text after those.
	digitsAfterTags = lazy.Regexp(`^(\d+(?:[.,]\d+)*)((?:[\s.,]|&nbsp;|<[^<>]*>)+)(\d+)([^<]{0,9})`)

	anyTag     = lazy.Regexp(`<[^<>]*>`)
	onlyInline = lazy.Regexp(`(?i)^(?:[^<]|<!--[^<>]*>|</?(?:span|sup|sub|small|b|strong|em|i|font|bdi|data)\b[^<>]*>)*$`)
	raised     = lazy.Regexp(`(?i)<(?:sup|small)\b`)
	namesCents = lazy.Regexp(`(?i)<\w[^<>]*(?:[^a-z]cent\b|cents|fraction|decimal)`)
	hasCents   = lazy.Regexp(`[.,]\d\d?$`)
	notCents   = lazy.Regexp(`^(?:\s*%|[.,]\d|.{9})`)
)

// spellPrices returns HTML in which numbers read as they look. Shops leave it to style
// sheets to part one number from the next, and to tell a price from its cents, so the
// text of <b>$299</b><span>99</span> is "$29999".
//
// Two digits that end an element are cents if they touch the number before them, are raised
// or small, follow a point of their own, or have a class that says so. They are moved to
// that number, after a point. Any other digits in another element start a new number,
// unless each element has one digit, as in a counter.
func spellPrices(src []byte) []byte {
	const longestGap = 1000 // bytes
	var out []byte
	copied := 0
	for i := 0; i < len(src); i++ {
		if !isDigit(src[i]) {
			continue
		}
		start := i
		for i < len(src) && (isDigit(src[i]) || src[i] == '.' || src[i] == ',') {
			i++
		}
		if next := bytes.TrimLeft(src[i:], " \t\r\n"); len(next) == 0 || next[0] != '<' && next[0] != '&' {
			continue
		}
		parts := digitsAfterTags().FindSubmatch(src[start:min(len(src), i+longestGap)])
		if parts == nil {
			continue
		}
		whole, gap, digits, rest := parts[1], parts[2], parts[3], parts[4]
		gapStart := start + len(whole)
		gapEnd := gapStart + len(gap)
		between, tags := anyTag().ReplaceAll(gap, nil), bytes.Join(anyTag().FindAll(gap, -1), nil)
		point := bytes.Trim(bytes.ReplaceAll(between, []byte("&nbsp;"), nil), " \t\r\n")
		touches := len(between) == 0 || len(point) == 1 && bytes.HasSuffix(between, point)
		switch {
		case bytes.Count(tags, []byte("<")) == bytes.Count(tags, []byte("<!")): // comments part nothing
		case len(digits) == 2 && len(point) <= 1 && !hasCents().Match(whole) && !notCents().Match(bytes.TrimRight(rest, " \t\r\n")) &&
			(namesCents().Match(tags) || onlyInline().Match(tags) && (touches || raised().Match(tags))):
			if len(point) == 0 {
				point = []byte(".")
			}
			out = append(out, slices.Concat(src[copied:gapStart], point, digits, tags)...)
			copied, i = gapEnd+len(digits), gapEnd+len(digits)-1
		case len(between) == 0 && len(whole)+len(digits) > 2:
			out, copied = append(append(out, src[copied:gapEnd]...), ' '), gapEnd
		}
	}
	if out == nil {
		return src
	}
	return append(out, src[copied:]...)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
