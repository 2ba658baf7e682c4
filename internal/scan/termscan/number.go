package termscan

import (
	"bytes"
	"errors"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// A bound keeps the matches of an expression whose number is below a limit, or above it.
type bound struct {
	limit   float64
	isBelow bool
}

var boundedTerm = lazy.Regexp(`(?is)^(below|above):(?:\s*(-?\d[\d.,' ]*?)\s*:(?:re:)?(.*)|\S.*)$`)

// cutBound returns the parts of a term such as "below:300:EXPR". Any other has no bound.
func cutBound(term string) (_ *bound, expr string, err error) {
	parts := boundedTerm().FindStringSubmatch(term)
	if parts == nil {
		return nil, "", nil
	}
	limit, ok := numberAt([]byte(parts[2]), span{0, len(parts[2])})
	if !ok {
		return nil, "", errors.New(`want a number and an expression, as in below:300:\$[\d,.]+`)
	}
	if tree, err := syntax.Parse(parts[3], syntax.Perl); err == nil && !mayMatchDigit(tree) { // a bad one is reported when it is compiled
		return nil, "", errors.New(`the expression must match the number too, as in below:300:price: \$([\d,.]+)`)
	}
	return &bound{limit, strings.EqualFold(parts[1], "below")}, parts[3], nil
}

func mayMatchDigit(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return strings.ContainsAny(string(re.Rune), "0123456789")
	case syntax.OpCharClass:
		for span := range slices.Chunk(re.Rune, 2) {
			if span[0] <= '9' && span[1] >= '0' {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, mayMatchDigit)
}

func (b *bound) passes(text []byte, at span) bool {
	n, ok := numberAt(text, at)
	return ok && (b.isBelow && n < b.limit || !b.isBelow && n > b.limit)
}

// number matches digits in groups of three (or of two, as in India), or any digits, and then a fraction.
var number = lazy.Regexp(`^([1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?:'\d{3})+|(?:\pZ\d{3})+)\b|\d*)(?:[.,](\d+))?`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// spelledCents matches 299€99, as the French write it, and 299⁹⁹. In €10€20 and 10€20€ there are two prices.
var spelledCents = lazy.Regexp(`(€ ?)?([1-9]\d{0,2}(?:[ .,]\d{3})+|\d+)(?: ?€(\d\d)\b( ?€|[.,]\d)?|([⁰¹²³⁴-⁹]{2}))`)

var plainDigits = strings.NewReplacer(
	"⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9", " ", "", ".", "", ",", "")

// priceAround returns the price with spelledCents that the digit at i is a part of, if any.
func priceAround(text []byte, i int) (float64, bool) {
	from := max(0, i-longestNumber)
	near := text[from:min(len(text), i+longestNumber)]
	for _, at := range spelledCents().FindAllIndex(near, -1) {
		parts := spelledCents().FindSubmatch(near[at[0]:at[1]])
		if at[0] <= i-from && i-from < at[1] && (parts[5] != nil || parts[1] == nil && parts[4] == nil) {
			cents, err := strconv.ParseFloat(plainDigits.Replace(string(slices.Concat(parts[2], parts[3], parts[5]))), 64)
			return cents / 100, err == nil
		}
	}
	return 0, false
}

const longestNumber = 40 // bytes

// numberAt reads the first number of a match. A match that has only a part of one, as
// \$\d+ has of "$1,299.00", is widened to the whole, but never across a space.
//
// A lone "." or "," before exactly three digits parts thousands, unless it follows
// a zero or over three digits. So 1.299 and 1,299 are both 1299, and 0.299 is a fraction.
func numberAt(text []byte, at span) (float64, bool) {
	start, end := at.start, at.end
	for start < end && !isDigit(text[start]) {
		start++
	}
	if start == end {
		return 0, false
	}
	if n, ok := priceAround(text, start); ok {
		return n, true
	}
	isInNumber := func(i int) bool {
		isSeparator := text[i] == '.' || text[i] == ',' || text[i] == '\''
		return isDigit(text[i]) || isSeparator && i > 0 && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])
	}
	for start > max(0, at.start-longestNumber) && isInNumber(start-1) {
		start--
	}
	for end < min(len(text), at.end+longestNumber) && isInNumber(end) {
		end++
	}
	if before, ok := bytes.CutSuffix(text[:start], []byte(".")); ok {
		if sign, _ := utf8.DecodeLastRune(before); unicode.Is(unicode.Sc, sign) { // as in $.99
			start--
		}
	}
	parts := number().FindSubmatch(text[start:end])
	whole := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, string(parts[1]))
	n, err := strconv.ParseFloat(whole+"."+string(parts[2]), 64)
	before := strings.TrimRight(string(text[at.start:max(start, at.start)]), "$€£¥")
	if sign, ok := strings.CutSuffix(strings.ReplaceAll(before, "−", "-"), "-"); ok && (sign == "" || strings.HasSuffix(sign, " ")) {
		n = -n
	}
	return n, err == nil
}
