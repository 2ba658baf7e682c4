package fetch_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testguide"
)

// The commands are for GNU sed.
func TestGuides(t *testing.T) {
	t.Parallel()
	testguide.Run(t, "docs/fetching.md", "fetcher")
	testguide.Run(t, "docs/counting.md", "fetcher")
}
