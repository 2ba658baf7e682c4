package unpack_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testguide"
	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

func TestGuides(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"tar", "xz", "sqlite3"} {
		testprog.Need(t, program)
	}
	testguide.Run(t, "docs/hosts.md", "urls")
	testguide.Run(t, "docs/formats.md", "urls")
}
