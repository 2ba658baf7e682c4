package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEditsArePairedByLikeness(t *testing.T) {
	got := Blocks([]string{"Terms", "Returns: 30 days", "Old", "End"},
		[]string{"Terms", "New section", "Returns: 7 days", "Older", "End", "More"})
	want := []Edit{{"", "New section"}, {"Returns: 30 days", "Returns: 7 days"}, {"Old", "Older"}, {"", "More"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestManyEditsAreExactlyThose(t *testing.T) {
	var before, after []string
	var want []Edit
	for i := range 3000 {
		name, was, now := fmt.Sprint("Item ", i), "In stock", "In stock"
		if i%7 == 0 {
			was, now = "Sold out", "Sold out"
		}
		if i%10 == 5 { // to a text that the page has elsewhere
			now = map[string]string{"In stock": "Sold out", "Sold out": "In stock"}[was]
			want = append(want, Edit{was, now})
		}
		before, after = append(before, name, was), append(after, name, now)
	}
	if got := Blocks(before, after); !slices.Equal(got, want) {
		t.Errorf("got %d edits, want %d", len(got), len(want))
	}
}

func TestHunksTurnOneListIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := func(kinds int) (items []string) {
		for range random.IntN(150) {
			items = append(items, strconv.Itoa(random.IntN(kinds)))
		}
		return items
	}
	for kinds := 1; kinds < 400; kinds++ {
		a, b := list(kinds), list(kinds)
		got := slices.Clone(a)
		for _, h := range slices.Backward(hunks(a, b)) {
			got = slices.Replace(got, h.Start, h.End, b[h.ReplStart:h.ReplEnd]...)
		}
		if !slices.Equal(got, b) {
			t.Fatalf("from %q to %q: got %q", a, b, got)
		}
	}
}

func TestWordsShowEveryChangeAndLittleElse(t *testing.T) {
	filler := strings.Repeat("word ", 100)
	six, han := strings.Repeat("word ", 6), strings.Repeat("字", 200)
	for _, c := range []struct{ edit, want Edit }{
		{Edit{"$499", "$299"}, Edit{"$499", "$299"}},
		{Edit{"", "All new"}, Edit{"", "All new"}},
		{Edit{filler + "30 days", filler + "7 days"}, Edit{"… " + six + "30 days", "… " + six + "7 days"}},
		{Edit{"a " + filler + "b " + filler, "c " + filler + filler},
			Edit{"a " + six + "… " + six + "b " + six + "…", "c " + six + "… " + six + six + "…"}},
		{Edit{han + "30日", han + "7日"}, Edit{"… 字字字字字字30日", "… 字字字字字字7日"}},
	} {
		if before, after := c.edit.Words(); (Edit{before.String(), after.String()}) != c.want {
			t.Errorf("got %q and %q, want %q", before, after, c.want)
		}
	}
}
