package crawlapi

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// fields are the words for the parameters: how to name a limit, how to turn a switch on, and how to refuse one.
type fields map[string]string

var (
	formFields = fields{
		"depth": "“Depth”", "max_pages": "“Most pages”", "check": "Tick “Check every link”", "render": "Tick “Run scripts”",
		"no_parent": "tick “Stay in this folder”", "no url": "The URL is empty.", "bad value": "%s cannot be %s.",
	}
	apiFields = fields{
		"depth": "depth", "max_pages": "max_pages", "check": "Add check=1", "render": "Add render=1",
		"no_parent": "add no_parent=1", "no url": "The url parameter is missing.", "bad value": "The %s parameter cannot be %q.",
	}
)

// remedies returns what the caller can do about each thing that a crawl may leave out.
func (h *Handler) remedies(j job, f fields) map[string]string {
	narrow := "Start from a part of the site, and " + f["no_parent"] + "."
	raise := func(name string, used, most int) string {
		if used == most {
			return fmt.Sprintf("%s is at this server's limit of %s. %s", f[name], webpage.Number(most), narrow)
		}
		return fmt.Sprintf("Raise %s above %s and crawl again.", f[name], webpage.Number(used))
	}
	const ignoreRobots = "If the site and this server are yours, start the server with -ignore-robots."
	remedies := map[string]string{
		"check":                     f["check"] + " to verify those too.",
		urltrack.TruncatedDepth:     raise("depth", clicks(j.crawler.MaxDepth), clicks(h.model.MaxDepth)),
		urltrack.TruncatedMaxPages:  raise("max_pages", j.crawler.MaxPages, h.model.MaxPages),
		urltrack.TruncatedDeadline:  fmt.Sprintf("This server gives a crawl %s. %s", webpage.Duration(h.deadline()), narrow),
		urltrack.TruncatedMemory:    narrow,
		urltrack.TruncatedStopped:   "Crawl again to see the rest.",
		urltrack.TruncatedRateLimit: "Try again later.",
		urltrack.SkippedNoFollow:    ignoreRobots,
		urltrack.SkippedRobots:      ignoreRobots,
		urltrack.SkippedTrap:        "Mend the links that lead into it.",
		urltrack.SkippedUnverified:  "Try such links in a browser.",
		urltrack.SkippedScripts:     "A server that is started with -render can run them.",
	}
	if h.canRender() {
		remedies[urltrack.SkippedScripts] = f["render"] + " to see them."
	}
	return remedies
}

// loweredNotice says which parameters asked for more than the server allows, if any did.
func loweredNotice(j job, f fields) template.HTML {
	var notice strings.Builder
	for _, l := range j.lowered {
		asked := "no limit"
		if l.asked != urltrack.NoLimit {
			asked = webpage.Number(l.asked)
		}
		fmt.Fprintf(&notice, `<p class="notice lowered">You asked for %s in %s, but this server allows at most %s, so the crawl uses that.</p>`,
			asked, f[l.name], webpage.Number(l.allowed))
	}
	return template.HTML(notice.String())
}
