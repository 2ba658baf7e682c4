package ranking

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAgreesWithAPlainSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"www.site", "a", "b", ".", "\x00", "\xff", "é", strings.Repeat("x", 150)}
	totals := []int{1, 1, 1, 1, 2, 300, 70000, 0, -1, math.MaxInt, math.MinInt}
	for _, size := range []int{0, 1, 9, 300, 20000} {
		counts := map[string]int{}
		for len(counts) < size {
			var name strings.Builder
			for range random.IntN(8) {
				name.WriteString(pieces[random.IntN(len(pieces))])
			}
			counts[name.String()] = totals[random.IntN(len(totals))]
		}
		want := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
			return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
		})
		var got []string
		for name, count := range Sorted(counts) {
			if got = append(got, name); count != counts[name] {
				t.Fatalf("%q came with %d, want %d", name, count, counts[name])
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d names are out of order", size)
		}
	}
}
