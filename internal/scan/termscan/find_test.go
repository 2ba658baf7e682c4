package termscan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestBlocks(t *testing.T) {
	const text = "\fPrice \f\u00a0\u00ad 12，a\f"
	for term, want := range map[string]int{
		"price 12": 0, "re:price 12": 0, `re:price\s12`: 1, `re:price\n12`: 1, `re:price.12`: 1, `re:price\W+12`: 1,
		`re:^price`: 1, `re:a$`: 1, `re:(?m)^12`: 1, `re:[^ ]+`: 2, `re:[^\n]+`: 2, `re:[^，]+`: 2, `re:[０-９]{2}`: 1,
	} {
		m, err := New([]string{term}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Count([]byte(text))[term]; got != want {
			t.Errorf("%s: got %d, want %d", term, got, want)
		}
	}
}

// An expression that is run only round its literals must find what it would in the whole text.
func TestWindowsLoseNoMatch(t *testing.T) {
	atoms := strings.Split(`a|b|ab|abc|é|1| |[ab]|[^a]|[aé]|\d|\w|\s|\S|.|\b|\B|^|$|(?m:^)|(?m:$)|(?i:a)`, "|")
	var exprOf func(t *rapid.T, depth int) string
	exprOf = func(t *rapid.T, depth int) (expr string) {
		for range rapid.IntRange(1, 4).Draw(t, "parts") {
			part := rapid.SampledFrom(atoms).Draw(t, "atom")
			if depth > 0 && rapid.IntRange(0, 3).Draw(t, "nest") == 0 {
				part = exprOf(t, depth-1) + "|" + exprOf(t, depth-1)
			}
			repeat := rapid.SampledFrom([]string{"", "", "", "?", "*", "+", "+?", "{2}", "{0,2}", "{1,3}"}).Draw(t, "repeat")
			expr += "(?:" + part + ")" + repeat
		}
		return expr
	}
	rapid.Check(t, func(t *rapid.T) {
		term := "re:" + exprOf(t, 2)
		opts := rapid.SampledFrom([]Options{{}, {CaseSensitive: true}, {WholeWord: true}, {Verbatim: true}}).Draw(t, "options")
		m, err := New([]string{term}, opts)
		if err != nil {
			t.Fatal(err)
		}
		whole, _ := New([]string{term}, opts)
		whole.needles, whole.clueless = nil, []int{0}
		words := rapid.SampledFrom([]string{"a", "b", "abc", "A", "é", "日", "1", " ", "\f", "-", "xxxxx", "-----"})
		for range 10 {
			text := []byte(strings.Join(rapid.SliceOfN(words, 0, 40).Draw(t, "text"), ""))
			if got, want := fmt.Sprint(m.Find(text)), fmt.Sprint(whole.Find(text)); got != want {
				t.Fatalf("%s in %q: got %s, want %s", term, text, got, want)
			}
		}
	})
}

func TestAMatchHoldsItsTerm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom(slices.Concat(awkward, []rune("xxyy\f…Ａ㎏\x00"))), 0, 300, -1).Draw(t, "text")
		m, _ := New([]string{"x", "xy", "é", "ss", "한", "が", "a", "...", "e s"}, Options{})
		counts, found := m.Find([]byte(text))
		for term, matches := range Unpack[Match](found.Matches) {
			if len(matches) != min(counts[term], maxMatches) {
				t.Fatalf("%q: %d matches of %d", term, len(matches), counts[term])
			}
			for _, match := range matches {
				isWhole := strings.Contains(foldedForm.of(match.Text), term) || term == "ss" // which may end inside ß
				if !isWhole || !strings.Contains(match.Context, match.Text) || !utf8.ValidString(match.Context) ||
					strings.ContainsAny(match.Context, "\n\f\x00") {
					t.Fatalf("got %+q", match)
				}
			}
		}
	})
}

func TestAChangeAmongManyTextsIsSeen(t *testing.T) {
	m, _ := New([]string{`re:\d+`}, Options{})
	setOf := func(n int, last string) TextSet {
		var text []byte
		for i := range n {
			text = fmt.Appendln(text, i)
		}
		_, found := m.Find(append(text, last...))
		return found.Texts[`re:\d+`]
	}
	for n, want := range map[int]string{maxTexts - 1: "{[8888] [9999]} true", maxTexts: "{[] []} true"} {
		if got := fmt.Sprint(setOf(n, "9999").Since(setOf(n, "8888"))); got != want {
			t.Errorf("after %d others: got %s, want %s", n, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`re:\w+ß|é.`, "Straße \xff e\u0301\f…", false)
	f.Add("a\xe2", "a\xe2\x80\x80\x80\x80\x80", true)
	f.Fuzz(func(t *testing.T, term, text string, verbatim bool) {
		m, err := New([]string{term}, Options{Verbatim: verbatim})
		if err != nil {
			return
		}
		counts, found := m.Find([]byte(text))
		if len(found.Matches.places) != min(counts[term], maxMatches) {
			t.Errorf("%d matches of %d", len(found.Matches.places), counts[term])
		}
		for _, match := range Unpack[Match](found.Matches)[term] {
			if !utf8.ValidString(match.Text) || !utf8.ValidString(match.Context) {
				t.Errorf("got %+q", match)
			}
		}
	})
}

func TestManyTermsNeedTheWideTable(t *testing.T) {
	var terms []string
	for i := range 10_000 {
		terms = append(terms, fmt.Sprint("<", i, " long>"))
	}
	m, _ := New(terms, Options{})
	if got := m.Count([]byte(strings.Join(terms, ""))); m.automaton.table == nil || len(got) != len(terms) {
		t.Errorf("found %d terms", len(got))
	}
}

func TestCollapsingAgreesWithRegexp(t *testing.T) {
	run := regexp.MustCompile("[ \t-\r]+")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("aaaaé    \n\n\t\r\v\f\b\x0e\x00\u00a0\u008a")), 0, 80, -1).Draw(t, "text")
		want := run.ReplaceAllStringFunc(text, func(spaces string) string {
			if strings.ContainsRune(spaces, inputBreak) {
				return string(normalBreak)
			}
			return " "
		})
		if got := string(appendCollapsed(nil, []byte(text))); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
