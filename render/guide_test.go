package render_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
	"github.com/urltrack/urltrack/internal/testkit/testguide"
)

func TestGuide(t *testing.T) {
	t.Parallel()
	testbrowser.Path(t)
	testguide.Run(t, "docs/rendering.md", "crawler")
}
