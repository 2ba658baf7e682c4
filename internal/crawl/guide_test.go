package crawl_test

import (
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testguide"
)

func TestTheGuidesCommands(t *testing.T) {
	t.Parallel()
	testguide.Run(t, "docs/crawling.md", "crawler")
	testguide.Run(t, "docs/checking.md", "crawler")
	testguide.Run(t, "docs/scraping.md", "scrape")
}
