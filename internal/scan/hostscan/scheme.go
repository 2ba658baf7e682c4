package hostscan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxScheme = 32

var validScheme = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`^[a-z][a-z0-9+.-]{1,%d}$`, maxScheme-1))
})

func normalScheme(typed string) string {
	return strings.ToLower(strings.TrimRight(strings.TrimSpace(typed), ":/"))
}

// NormalSchemes returns the schemes in lower case, in order, each once. None means http and https.
func NormalSchemes(typed []string) []string {
	if len(typed) == 0 {
		return []string{"http", "https"}
	}
	var schemes []string
	for _, scheme := range typed {
		schemes = append(schemes, normalScheme(scheme))
	}
	slices.Sort(schemes)
	return slices.Compact(schemes)
}

// A scheme is one way to write a URL scheme.
type scheme struct {
	written, name string
	defanged      bool
	last          uint16 // the last two bytes of written, as lastTwo gives them
}

// lastTwo packs the end of a scheme, ignoring case. Most text fails on it at once.
func lastTwo(text []byte) uint16 {
	n := len(text)
	return uint16(text[n-1]) | uint16(text[n-2])<<8 | 0x2020
}

// A schemeList is in lower case: the real schemes, longest first, and then their defanged forms.
type schemeList []scheme

var (
	webSchemes    = listSchemes(NormalSchemes(nil))
	webSchemeEnds = webSchemes.ends()
)

// listSchemes adds to the names their defanged forms, such as hxxp.
func listSchemes(names []string) (list schemeList) {
	for _, name := range names {
		list = append(list, scheme{name, name, false, lastTwo([]byte(name))})
	}
	for _, name := range names {
		if slices.Contains([]string{"http", "https", "ftp", "ftps"}, name) {
			for _, written := range defangedSchemes(name) {
				list = append(list, scheme{written, name, true, lastTwo([]byte(written))})
			}
		}
	}
	slices.SortStableFunc(list[:len(names)], func(a, b scheme) int { return cmp.Compare(len(b.written), len(a.written)) })
	return list
}

// defangedSchemes returns the ways in which reports write a scheme. Those of
// http keep a doubled letter after the h, which is what the anchor finds.
func defangedSchemes(name string) []string {
	masked := strings.ReplaceAll(name, "t", "x")
	forms := []string{masked}
	if strings.HasPrefix(name, "http") {
		forms = append(forms, strings.ReplaceAll(name, "t", "_"), strings.ReplaceAll(name, "t", "*"), "["+name+"]", "["+masked+"]")
	}
	if name == "https" {
		forms = append(forms, "http[s]", "hxxp[s]", "hxxp(s)")
	}
	return forms
}

func (list schemeList) webOnly() bool {
	return !slices.ContainsFunc(list, func(s scheme) bool { return s.name != "http" && s.name != "https" })
}

// ends returns the bytes that may stand before a scheme's colon.
func (list schemeList) ends() *charSet {
	set := setOf(openingBrackets + colourEnds + "\\\x00")
	for _, s := range list {
		last := s.written[len(s.written)-1:]
		set[last[0]], set[strings.ToUpper(last)[0]] = true, true
	}
	return &set
}

// ending returns the scheme that text ends with, in any case, or nil.
func (list schemeList) ending(text []byte) *scheme {
	if len(text) < len("s3") {
		return nil
	}
	last := lastTwo(text)
schemes:
	for i := range list {
		written := list[i].written
		if last != list[i].last || len(text) < len(written) {
			continue
		}
		for j, c := range text[len(text)-len(written):] {
			if c != written[j] && lower(c) != written[j] {
				continue schemes
			}
		}
		return &list[i]
	}
	return nil
}

// maxSchemeGap is how far colour codes and brackets may part "http" from its colon.
const maxSchemeGap = 64

var disguiseEnds = setOf(openingBrackets + colourEnds + `\`)

// mayBeDisguised is a quick test of whether endingDisguised may find what ending does not.
func mayBeDisguised(text []byte) bool {
	return disguiseEnds.ends(text) || hasSuffix(text, "ms") || hasSuffix(text, "Ks")
}

// endingDisguised is like ending, for a scheme that colour codes, a backslash or an
// opening bracket follow. It also returns where the scheme starts.
func (list schemeList) endingDisguised(text []byte) (s *scheme, start int, bracketed bool) {
	end := len(text)
	if bracketed = openers.ends(text); bracketed {
		text = text[:len(text)-1]
	}
	if hasSuffix(text, `\`) { // as Java's properties files and Markdown write it
		text = text[:len(text)-1]
	}
	text = trimColours(text)
	if s = list.ending(text); s != nil {
		start = len(text) - len(s.written)
	} else if hasSuffix(text, "s") { // grep has coloured the "http" of "https"
		var joined [maxScheme + 1]byte
		text = trimColours(text[:len(text)-1])
		if s = list.ending(append(append(joined[:0], lastBytes(text, maxScheme)...), 's')); s != nil {
			start = len(text) + 1 - len(s.written)
		}
	}
	if s == nil || end-start >= maxSchemeGap {
		return nil, 0, false
	}
	return s, start, bracketed
}

// cutSeparator removes "://" from the start of text. Its slashes may be escaped, and it may be
// defanged with brackets, of which the first stood before text if bracketed is set.
func cutSeparator(text []byte, bracketed bool) (after []byte, defanged, ok bool) {
	open, defanged := bracketed, bracketed
	for _, want := range "://" {
		for range len("][") {
			text = skipColours(text)
			if n := bracketLength(text, open); n > 0 {
				text, open, defanged = text[n:], !open, true
			}
		}
		r, size := decodeText(text)
		if r != want && (r != '\\' || want != '/' || !defanged) {
			return nil, false, false
		}
		text = text[size:]
	}
	if open {
		n := bracketLength(text, open)
		return text[n:], defanged, n > 0
	}
	return text, defanged, true
}
