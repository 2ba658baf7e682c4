package pdf

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// A glyph is what one code of a string shows.
type glyph struct {
	text  string
	width float64 // as a share of the font's size
}

// A font turns the codes in strings into glyphs.
type font struct {
	simple *[256]glyph // of a font with one-byte codes; the rest is for composite fonts

	encoding     string // the name of the map from codes to glyph numbers
	collection   string // of characters that the numbers follow
	mixed        bool   // ASCII takes one byte, and the rest two
	texts        []textRange
	widths       []widthRange
	defaultWidth float64
	met          map[int]glyph
}

type codeRange struct{ first, last int }

func (r codeRange) codes() codeRange { return r }

// A textRange gives the text of its first code. Its last character counts up from there.
type textRange struct {
	codeRange
	text []byte
}

type widthRange struct {
	codeRange
	width float64
}

type ranged interface{ codes() codeRange }

func sortRanges[R ranged](ranges []R) []R {
	slices.SortStableFunc(ranges, func(a, b R) int { return cmp.Compare(a.codes().first, b.codes().first) })
	return ranges
}

// findRange returns the last of the sorted ranges to start at or before code, if it holds code.
func findRange[R ranged](ranges []R, code int) (r R, ok bool) {
	i, _ := slices.BinarySearchFunc(ranges, code+1, func(r R, code int) int { return cmp.Compare(r.codes().first, code) })
	if i == 0 || ranges[i-1].codes().last < code {
		return r, false
	}
	return ranges[i-1], true
}

// code reads a big-endian number.
func code(s []byte) (n int) {
	for _, b := range s[:min(len(s), 3)] {
		n = n<<8 | int(b)
	}
	return n
}

// next returns the glyph that s starts with, and the length of its code.
func (ft *font) next(s []byte) (glyph, int) {
	if ft.simple != nil {
		return ft.simple[s[0]], 1
	}
	size := min(2, len(s))
	if ft.mixed && s[0] < 0x80 {
		size = 1
	}
	c := code(s[:size])
	g, ok := ft.met[c]
	if !ok {
		g = ft.composite(c)
		ft.met[c] = g
	}
	return g, size
}

func (ft *font) composite(c int) glyph {
	const asciiShift, japaneseHalfWidth = ' ' - 1, 230 // Adobe's collections start with ASCII
	g, number := glyph{text: unknown, width: ft.defaultWidth}, c
	switch {
	case ft.mixed && c < 0x80, strings.HasPrefix(ft.encoding, "Uni"):
		g.text, number = utf16Text([]byte{byte(c >> 8), byte(c)}), c-asciiShift
	case ft.collection == "Japan1" && c > japaneseHalfWidth && c-japaneseHalfWidth+asciiShift <= '~':
		g.text = string(rune(c - japaneseHalfWidth + asciiShift))
	case !slices.Contains([]string{"Japan1", "GB1", "CNS1", "Korea1", "KR"}, ft.collection):
	case c+asciiShift <= '~':
		g.text = string(rune(c + asciiShift))
	default:
		g.text = " " // East Asian text, which ends a host
	}
	if r, ok := findRange(ft.widths, number); ok {
		g.width = r.width
	}
	g.text = cmp.Or(ft.mapped(c), g.text)
	return g
}

// mapped returns the text that the font's own map gives for a code, or "".
func (ft *font) mapped(c int) string {
	r, ok := findRange(ft.texts, c)
	if !ok || len(r.text) == 0 {
		return ""
	}
	text := bytes.Clone(r.text[:min(len(r.text), maxGlyphText)])
	for i, carry := len(text)-1, c-r.first; i >= 0; i, carry = i-1, carry>>8 {
		carry += int(text[i])
		text[i] = byte(carry)
	}
	return utf16Text(text)
}

const (
	maxGlyphText = 64       // bytes of text for one glyph
	fontSize     = 16 << 10 // about the memory that a font takes beside its ranges
)

func (f *file) loadFont(v value) *font {
	if v.kind != dict {
		f.fail(errMissing)
	}
	ft := &font{}
	if toUnicode := f.get(v, "ToUnicode"); toUnicode.kind == stream {
		ft.texts = sortRanges(textRanges(f.briefData(toUnicode)))
	}
	if descendants := f.get(v, "DescendantFonts").list(); len(descendants) > 0 {
		f.loadComposite(ft, f.get(v, "Encoding"), f.resolve(descendants[0]))
	} else {
		f.loadSimple(ft, v)
	}
	f.work(ft.size())
	return ft
}

// size is about the memory that the font takes.
func (ft *font) size() int { return fontSize + 48*(len(ft.texts)+len(ft.widths)) }

func (f *file) loadComposite(ft *font, encoding, descendant value) {
	ft.met = map[int]glyph{}
	ft.collection = string(f.get(descendant, "CIDSystemInfo", "Ordering").text)
	switch encoding.kind {
	case name:
		ft.encoding = string(encoding.text)
		ft.mixed = !strings.HasPrefix(ft.encoding, "Identity") && !strings.HasPrefix(ft.encoding, "Uni")
	case stream:
		_, codeSpace, _ := bytes.Cut(f.briefData(encoding), []byte("begincodespacerange"))
		ft.mixed = len((&lexer{data: codeSpace}).next().text) == 1
	}
	ft.defaultWidth = 1
	if width := f.get(descendant, "DW"); width.kind == number {
		ft.defaultWidth = width.num / 1000
	}
	// The list holds "first [width...]" and "first last width".
	for list := f.get(descendant, "W").items; len(list) >= 2 && len(ft.widths) < maxValues; list = list[2:] {
		first, second := int(f.resolve(list[0]).num), f.resolve(list[1])
		for i, width := range second.items {
			ft.widths = append(ft.widths, widthRange{codeRange{first + i, first + i}, f.resolve(width).num / 1000})
		}
		if second.kind == number && len(list) >= 3 {
			ft.widths = append(ft.widths, widthRange{codeRange{first, int(second.num)}, f.resolve(list[2]).num / 1000})
			list = list[1:]
		}
	}
	sortRanges(ft.widths)
}

func (f *file) loadSimple(ft *font, v value) {
	encoding := f.get(v, "Encoding")
	var names [256]string
	c := 0
	for _, item := range f.get(encoding, "Differences").items {
		if item.kind == number {
			c = int(item.num)
		} else if c++; 0 < c && c <= len(names) {
			names[c-1] = string(item.text)
		}
	}
	if encoding.kind == dict {
		encoding = f.get(encoding, "BaseEncoding")
	}
	scale := 0.001
	if matrix := f.numbers(f.get(v, "FontMatrix"), 1); matrix != nil {
		scale = matrix[0]
	}
	widths, first, family := f.get(v, "Widths").items, int(f.get(v, "FirstChar").num), string(f.get(v, "BaseFont").text)
	ft.simple = new([256]glyph)
	for c := range ft.simple {
		g := &ft.simple[c]
		if g.text = ft.mapped(c); g.text == "" {
			g.text = cmp.Or(namedText(names[c]), encodedText(encoding, c))
		}
		if i := c - first; 0 <= i && i < len(widths) {
			g.width = f.resolve(widths[i]).num * scale
		} else if len(widths) == 0 {
			g.width = standardWidth(family, c) * scale
		}
	}
	ft.texts = nil
}

// encodedText returns the text of a code in one of the named encodings, or a font's own.
func encodedText(encoding value, c int) string {
	switch {
	case ' ' <= c && c <= '~':
		return string(rune(c))
	case c < ' ':
		return cmp.Or(texLigatures[c], unknown)
	case encoding.isName("WinAnsiEncoding"):
		return typed(string(charmap.Windows1252.DecodeByte(byte(c))))
	case encoding.isName("MacRomanEncoding"):
		return typed(string(charmap.Macintosh.DecodeByte(byte(c))))
	case c == 0xae:
		return "fi"
	case c == 0xaf:
		return "fl"
	}
	return " " // the rest of the standard encoding is nearly all punctuation
}

// textRanges parses a ToUnicode map.
func textRanges(cmap []byte) (ranges []textRange) {
	p := parser{lexer: lexer{data: cmap}}
	add := func(first, last int, text []byte) { ranges = append(ranges, textRange{codeRange{first, last}, text}) }
	for t := p.next(); t.kind != null; t = p.next() {
		single := t.is("beginbfchar")
		if !single && !t.is("beginbfrange") {
			continue
		}
		for t = p.next(); t.kind == str && len(ranges) < maxValues; t = p.next() {
			first, second := code(t.text), p.next().text
			if single {
				add(first, first, second)
				continue
			}
			texts := p.value()
			if texts.kind == str {
				add(first, code(second), texts.text)
			}
			for i, text := range texts.items {
				add(first+i, first+i, text.text)
			}
		}
	}
	return ranges
}
