package termscan

import (
	"errors"
	"flag"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

func TestCount(t *testing.T) {
	var (
		plain    = Options{}
		cased    = Options{CaseSensitive: true}
		words    = Options{WholeWord: true}
		verbatim = Options{Verbatim: true}
	)
	for _, c := range []struct {
		opts       Options
		term, text string
		want       int
	}{
		{plain, "cooperate", "co\u00adop\u200berate", 1},
		{plain, "a  b", "a \u00ad\u3000\r\n b", 1},
		{plain, "„so“", `"so" “so”`, 2},
		{plain, "ΟΔΟΣ", "οδος οδοσ", 2},
		{plain, "office", "oﬃce", 1},
		{plain, "cafe", "café cafe\u0301", 0},
		{plain, "한", "\u1112\u1161\u11ab", 1},
		{plain, "𐐨", "𐐀", 1},
		{plain, "ok", "\xffok\xe2\x80", 1},
		{cased, "Café x", "Cafe\u0301\n x café x", 1},
		{verbatim, "a  b", "a  b a b A  b", 1},

		{words, "cat", "cat cats concat cat's (cat) cat_1 caté", 3},
		{words, "a a", "ba a a", 1},
		{words, "c++", "c++, abc++", 1},
		{words, "音乐", "音乐新闻", 1},
		{words, "mac", "新しいMacを サーバーmac ❤️mac", 3},
		{words, "कम", "कमी कम", 1},
		{words, "re:cat|category", "category cat cats", 2},
		{words, "re:a.*?z", "abz acz", 2},
		{words, `re:\wat`, "cat scat", 1},

		{plain, "re:STRAẞE \\d", "Strasse 1, Straße 2", 2},
		{plain, "re:gro[ßx]e", "Große", 1},
		{plain, "re:[A-Z]{2}\\d", "AB1 cd2", 2},
		{plain, `re:\D\S\W`, "ab!", 1},
		{plain, "re:caf[e\u0301]", "café cafe", 1},
		{plain, "re:“[^”]*”", "“a” and “b”", 2},
		{plain, "re:don’t\u00a0 go", "Don't go", 1},
		{plain, `re:a[\t\n]b`, "a\nb", 1},
		{plain, "re:co\u00ad?op", "coop cop", 1},
		{plain, "re:x*", "axxbx", 2},
		{plain, "re:(ab)?c", "c", 1},
		{cased, "re:(?i)sale", "SALE sale", 2},
		{cased, "re:Sale", "SALE Sale", 1},
		{verbatim, `re:(?m)^a$`, "a\na\nA", 2},
	} {
		m, err := New([]string{c.term}, c.opts)
		if err != nil {
			t.Errorf("%q: %v", c.term, err)
		} else if got := m.Count([]byte(c.text)); got[c.term] != c.want || len(got) != min(c.want, 1) {
			t.Errorf("%+v: %q in %q: got %v, want %d", c.opts, c.term, c.text, got, c.want)
		}
	}
}

func TestBadTerms(t *testing.T) {
	for want, terms := range map[string][]string{
		"no terms":            nil,
		`term "": nothing`:    {"a", ""},
		`term "re:": nothing`: {"re:"},
		"nothing to search":   {"\u200b "},
		"missing closing )":   {"re:(a"},
		"over 4 MiB":          {strings.Repeat("a", maxTermBytes+1)},
	} {
		if _, err := New(terms, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// awkward holds characters that fold, compose, reorder, expand or vanish.
var awkward = []rune("aAbeEsS \n\u00a0\u00ad\u0301\u0323\u030céÉßẞİǰΣς’\u1112\u1161\u11ab\u212bか\u3099😀")

var spaces = regexp.MustCompile(" +")

func byDefinition(f *form, s string) string { return spaces.ReplaceAllString(f.slow(s), " ") }

func TestAgreesWithStringsCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alphabet := rapid.SampledFrom(awkward[:rapid.IntRange(3, len(awkward)).Draw(t, "alphabet")])
		term := rapid.StringOfN(alphabet, 1, 4, -1).Filter(func(s string) bool { return byDefinition(casedForm, " "+s) != " " })
		terms := rapid.SliceOfN(term, 1, 12).Draw(t, "terms")
		text := rapid.StringOfN(alphabet, 0, 60, -1).Draw(t, "text")
		opts := rapid.SampledFrom([]Options{{}, {CaseSensitive: true}, {Verbatim: true}}).Draw(t, "options")
		m, err := New(terms, opts)
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]int{}
		for _, term := range terms {
			n := strings.Count(text, term)
			if !opts.Verbatim {
				n = strings.Count(byDefinition(m.form, text), byDefinition(m.form, term))
			}
			if n > 0 {
				want[term] = n
			}
		}
		if got := m.Count([]byte(text)); !maps.Equal(got, want) {
			t.Fatalf("Count: got %v, want %v", got, want)
		}
		if got, _ := m.CountReader(iotest.OneByteReader(strings.NewReader(text))); !maps.Equal(got, want) {
			t.Fatalf("CountReader: got %v, want %v", got, want)
		}
	})
}

func TestAgreesWithRegexp(t *testing.T) {
	parts := strings.Fields(`a B ab 1 [ab] [^a] [A-C] \d \w \S . \b ^ $ ( ( ) ) | * + ? {2} {0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 6).Draw(t, "expr"), "")
		text := rapid.StringOfN(rapid.SampledFrom([]rune("aAbBc1-")), 0, 30, -1).Draw(t, "text")
		re, wantErr := regexp.Compile("(?i)(?:)" + expr)
		m, err := New([]string{"re:(?:)" + expr}, Options{})
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got error %v, want %v", err, wantErr)
		} else if err != nil {
			return
		}
		want := slices.DeleteFunc(re.FindAllString(text, -1), func(s string) bool { return s == "" })
		if got := m.Count([]byte(text))[m.terms[0]]; got != len(want) {
			t.Fatalf("got %d, want %q", got, want)
		}
	})
}

func TestFormOfEveryCharacter(t *testing.T) {
	for r := range rune(1 << 16) {
		if !unicode.IsGraphic(r) || unicode.Is(unicode.Unified_Ideograph, r) {
			continue
		}
		s := "E" + string(r) + "\u0301"
		if got, want := foldedForm.of(s), byDefinition(foldedForm, s); got != want {
			t.Errorf("%+q: got %+q, want %+q", s, got, want)
		}
	}
}

func TestCountReaderAcrossChunks(t *testing.T) {
	text := strings.Repeat("Cafe\u0301  aaa cafés ", 30_000)
	for _, opts := range []Options{{}, {WholeWord: true}, {Verbatim: true}} {
		m, _ := New([]string{"café aaa", "aa", "café", text[:5000]}, opts)
		got, err := m.CountReader(strings.NewReader(text))
		if want := m.Count([]byte(text)); err != nil || !maps.Equal(got, want) {
			t.Errorf("%+v: the stream's counts differ (error %v)", opts, err)
		}
		broken := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe))
		if got, err := m.CountReader(broken); got != nil || !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%+v: a broken stream gave %d counts and error %v", opts, len(got), err)
		}
	}
}

// FuzzQuotedRegexp checks that a term counts the same when written as a regular expression.
func FuzzQuotedRegexp(f *testing.F) {
	f.Add("Straße  (1)", "STRASSE\n(1) \xff")
	f.Add("e\u0301", "É e\u00ad\u0301")
	f.Fuzz(func(t *testing.T, term, text string) {
		// Simple folding, which regexp does, turns the mark U+0345 into a letter. And a line
		// end in an expression crosses blocks.
		if !utf8.ValidString(term) || strings.HasPrefix(term, "re:") || strings.ContainsAny(term, "\nιΙ\u1fbe\u0345") {
			return
		}
		expr := "re:" + regexp.QuoteMeta(term)
		if m, err := New([]string{term, expr}, Options{}); err == nil {
			if got := m.Count([]byte("|" + text + "|")); got[term] != got[expr] {
				t.Errorf("%+q in %+q: %v", term, text, got)
			}
		}
	})
}
