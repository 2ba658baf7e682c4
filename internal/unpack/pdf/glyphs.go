package pdf

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// unknown is the text of a glyph that the file does not explain. It is invalid
// UTF-8, so a host that it cuts is dropped.
const unknown = "\xff"

// asciiNames are the names of the glyphs from " " to "~", apart from the letters.
const asciiNames = "space exclam quotedbl numbersign dollar percent ampersand quotesingle parenleft parenright " +
	"asterisk plus comma hyphen period slash zero one two three four five six seven eight nine colon semicolon " +
	"less equal greater question at bracketleft backslash bracketright asciicircum underscore grave " +
	"braceleft bar braceright asciitilde"

// The tables are built on first use, and by no initialiser, so that a program that reads no PDF does not link them.
var tables struct {
	once  sync.Once
	names map[string]string
	typed *strings.Replacer
}

func buildTables() { tables.names, tables.typed = glyphNames(), typedForms() }

func glyphNames() map[string]string {
	const ascii = " !\"#$%&'()*+,-./0123456789:;<=>?@[\\]^_`{|}~"
	names := map[string]string{
		"ff": "ff", "fi": "fi", "fl": "fl", "ffi": "ffi", "ffl": "ffl", "minus": "-", "tilde": "~",
		"germandbls": "ß", "ae": "æ", "oe": "œ", "oslash": "ø", "lslash": "ł", "dotlessi": "ı",
		"quoteleft": "‘", "quoteright": "’", "quotedblleft": "“", "quotedblright": "”", "quotedblbase": "„",
		"guillemotleft": "«", "guillemotright": "»", "angbracketleft": "⟨", "angbracketright": "⟩",
		"endash": "–", "emdash": "—", "bullet": "•", "ellipsis": "…", "dagger": "†", "nbspace": " ",
	}
	for i, name := range strings.Fields(asciiNames) {
		names[name] = ascii[i : i+1]
	}
	return names
}

// accentNamed returns the combining accent with this name, or 0.
func accentNamed(name string) rune {
	names := []string{"grave", "acute", "circumflex", "tilde", "dieresis", "ring", "caron", "cedilla", "ogonek"}
	return [...]rune{0, 0x300, 0x301, 0x302, 0x303, 0x308, 0x30a, 0x30c, 0x327, 0x328}[slices.Index(names, name)+1]
}

// namedText returns the text of the glyph with this name, or "" if the name says nothing.
func namedText(name string) string {
	name, _, _ = strings.Cut(name, ".") // a variant, such as "one.oldstyle"
	if len(name) <= 1 {
		return name
	}
	tables.once.Do(buildTables)
	if text, ok := tables.names[name]; ok {
		return text
	}
	if accent := accentNamed(name[1:]); accent != 0 {
		return norm.NFC.String(name[:1] + string(accent))
	}
	if digits, ok := strings.CutPrefix(name, "uni"); ok && len(digits) == 4 {
		return utf16Text(unhex([]byte(digits)))
	}
	var ligature strings.Builder // such as "f_f_i"
	if parts := strings.Split(name, "_"); len(parts) > 1 {
		for _, part := range parts {
			ligature.WriteString(namedText(part))
		}
	}
	return ligature.String()
}

// texLigatures are where TeX's fonts keep them when a file names no glyphs.
var texLigatures = [256]string{11: "ff", 12: "fi", 13: "fl", 14: "ffi", 15: "ffl", 27: "ff", 28: "fi", 29: "fl", 30: "ffi", 31: "ffl"}

// utf16Text decodes big-endian UTF-16, with ligatures and hyphens as one types them.
func utf16Text(data []byte) string {
	if len(data) == 1 {
		return string(rune(data[0]))
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = uint16(code(data[2*i : 2*i+2]))
	}
	return typed(string(utf16.Decode(units)))
}

func typed(s string) string {
	tables.once.Do(buildTables)
	return tables.typed.Replace(s)
}

func typedForms() *strings.Replacer {
	return strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st",
		"\u00ad", "-", "\u2010", "-", "\u2011", "-", "\u2212", "-", "\u00a0", " ", "\u200b", "", "\ufeff", "", "\x00", unknown)
}

// textString decodes a string that is meant for people, or a link's target.
func textString(s []byte) string {
	if len(s) >= 2 && string(s[:2]) == "\xfe\xff" {
		return utf16Text(s)
	}
	return string(s)
}

// standardWidth returns the width of a code in a font that a file need not
// describe, in thousandths of its size.
func standardWidth(font string, code int) float64 {
	widths := &helvetica
	switch isTimes, isBold := strings.Contains(font, "Times"), strings.Contains(font, "Bold"); {
	case strings.Contains(font, "Courier"):
		return 600
	case code < ' ' || code > '~':
		return 556
	case isTimes && isBold:
		widths = &timesBold
	case isTimes && strings.Contains(font, "Italic"):
		widths = &timesItalic
	case isTimes:
		widths = &times
	case isBold:
		widths = &helveticaBold
	}
	return float64(widths[code-' '])
}

// The widths of " " to "~".
var (
	helvetica = [...]uint16{
		278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556, 556,
		556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
		667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556,
		556, 222, 222, 500, 222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
	}
	helveticaBold = [...]uint16{
		278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556, 556,
		556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667, 611, 778, 722, 278, 556, 722, 611, 833, 722, 778,
		667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611,
		611, 278, 278, 556, 278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
	}
	times = [...]uint16{
		250, 333, 408, 500, 500, 833, 778, 180, 333, 333, 500, 564, 250, 333, 250, 278, 500, 500, 500, 500, 500, 500, 500, 500,
		500, 500, 278, 278, 564, 564, 564, 444, 921, 722, 667, 667, 722, 611, 556, 722, 722, 333, 389, 722, 611, 889, 722, 722,
		556, 722, 667, 556, 611, 722, 722, 944, 722, 722, 611, 333, 278, 333, 469, 500, 333, 444, 500, 444, 500, 444, 333, 500,
		500, 278, 278, 500, 278, 778, 500, 500, 500, 500, 333, 389, 278, 500, 500, 722, 500, 500, 444, 480, 200, 480, 541,
	}
	timesBold = [...]uint16{
		250, 333, 555, 500, 500, 1000, 833, 278, 333, 333, 500, 570, 250, 333, 250, 278, 500, 500, 500, 500, 500, 500, 500, 500,
		500, 500, 333, 333, 570, 570, 570, 500, 930, 722, 667, 722, 722, 667, 611, 778, 778, 389, 500, 778, 667, 944, 722, 778,
		611, 778, 722, 556, 667, 722, 722, 1000, 722, 722, 667, 333, 278, 333, 581, 500, 333, 500, 556, 444, 556, 444, 333, 500,
		556, 278, 333, 556, 278, 833, 556, 500, 556, 556, 444, 389, 333, 556, 500, 722, 500, 500, 444, 394, 220, 394, 520,
	}
	timesItalic = [...]uint16{
		250, 333, 420, 500, 500, 833, 778, 214, 333, 333, 500, 675, 250, 333, 250, 278, 500, 500, 500, 500, 500, 500, 500, 500,
		500, 500, 333, 333, 675, 675, 675, 500, 920, 611, 611, 667, 722, 611, 611, 722, 722, 333, 444, 667, 556, 833, 667, 722,
		611, 722, 611, 500, 556, 722, 611, 833, 611, 556, 556, 389, 278, 389, 422, 500, 333, 500, 500, 444, 500, 444, 278, 500,
		500, 278, 278, 444, 278, 722, 500, 500, 500, 500, 389, 389, 278, 500, 444, 667, 444, 444, 389, 400, 275, 400, 541,
	}
)
