package office

import (
	"errors"
	"strings"
	"testing"
)

func TestNestingLimit(t *testing.T) {
	for depth, want := range map[int]error{maxDepth: nil, maxDepth + 1: errTooDeep} {
		nested := strings.Repeat("<a>", depth) + strings.Repeat("</a>", depth)
		if err := eachToken(strings.NewReader(nested), func(*token) error { return nil }); !errors.Is(err, want) {
			t.Errorf("%d deep: got %v, want %v", depth, err, want)
		}
	}
}
