package termscan

import (
	"strings"
	"testing"
)

func TestNumbersAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]float64{
		"$1,299.00": 1299, "1.299,00 €": 1299, "1 299": 1299, "1\u202f299,50": 1299.5, "1'299.95": 1299.95, "1.299": 1299, "1,299": 1299,
		"0.299": 0.299, "1299.000": 1299, "12,5": 12.5, "1.2345": 1.2345, "1,299,000.": 1299000, "12,34,567": 1234567,
		"1,299.123": 1299.123, "299 12": 299, "-5 °C": -5, "is −$5": -5, "item-5": 5, "$.99": 0.99, "Rs.99": 99,
	} {
		if got, ok := numberAt([]byte(text), span{0, len(text)}); !ok || got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestABoundCountsTheMatchesThatPass(t *testing.T) {
	const text = "Was $1,299.00, now $299.99 or $300; 1.450 € or 2\u00a0100 kr"
	for term, want := range map[string]int{
		`below:300:\$[\d,.]+`: 1, `above:300:\$\d+`: 1, `below:300:\$\d+`: 1, `below:1,000:\d+ €`: 0, `above:2000:\d[\d ]* kr`: 1,
		`below:300:was \S+ now \$(\d+)`: 1, `below:300:was \S+ (now|then)`: 0, `above:300:was \S+ (now|then)`: 1, "below: zero": 0,
	} {
		m, err := New([]string{term}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if counts, found := m.Find([]byte(text)); counts[term] != want || found.Texts != nil {
			t.Errorf("%s: got %v and %v, want %d", term, counts, found.Texts, want)
		}
	}
	for _, term := range []string{"below:300", `below:cheap:\d+`, "below:300:", "above:3:(", "below:300:price"} {
		if _, err := New([]string{term}, Options{}); err == nil {
			t.Errorf("%s is taken", term)
		}
	}
}

func FuzzNumber(f *testing.F) {
	f.Add("-$1,299.00", uint8(3), uint8(4))
	f.Fuzz(func(t *testing.T, text string, start, size uint8) {
		at := span{min(int(start), len(text)), min(int(start)+int(size), len(text))}
		if _, ok := numberAt([]byte(text), at); ok && !strings.ContainsAny(text[at.start:at.end], "0123456789") {
			t.Error("a number without digits")
		}
	})
}
