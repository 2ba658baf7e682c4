package store_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testguide"
)

func TestGuide(t *testing.T) {
	t.Parallel()
	testguide.Run(t, "docs/watching.md", "sniffer", "finder")
}
