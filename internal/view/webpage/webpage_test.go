package webpage_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/view/webpage"
)

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 batches", 1: "1 batch", 1000: "1,000 batches", 12_003_456: "12,003,456 batches"} {
		if got := webpage.Count(n, "batch"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
