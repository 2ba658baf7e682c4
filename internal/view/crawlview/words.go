package crawlview

import "github.com/urltrack/urltrack"

// limitReasons say what each value of Truncated means.
var limitReasons = map[string]string{
	urltrack.TruncatedStopped:   "It was stopped before its end.",
	urltrack.TruncatedDeadline:  "It ran out of time.",
	urltrack.TruncatedRateLimit: "The site went on refusing requests, or asked for a long wait.",
	urltrack.TruncatedMaxPages:  "It reached its limit of pages.",
	urltrack.TruncatedMemory:    "It had more URLs to remember than its memory allows.",
	urltrack.TruncatedDepth:     "Some links lie deeper than it was allowed to go.",
	urltrack.TruncatedURLLength: "Some links are too long to follow.",
}

var flagRemedies = map[string]string{
	"check":                     "Crawl with -check to verify those too.",
	urltrack.TruncatedDeadline:  "Raise -deadline.",
	urltrack.TruncatedRateLimit: "Try again later, or with a -delay.",
	urltrack.TruncatedMaxPages:  "Raise -max-pages, or lift it with -max-pages -1.",
	urltrack.TruncatedMemory:    "Raise -max-pages, or narrow the crawl with -exclude.",
	urltrack.TruncatedDepth:     "Raise -depth, or lift it with -depth -1.",
}

// SkipCauses holds, for each key of PageNode.Skipped, its meaning and what the
// user of a command can do about it.
var SkipCauses = map[string]struct{ Reason, Remedy string }{
	urltrack.SkippedNoFollow:       {"on pages that say nofollow", "if the site is yours, use -ignore-robots"},
	urltrack.SkippedRobots:         {"forbidden by robots.txt", "if the site is yours, use -ignore-robots"},
	urltrack.SkippedRedirectedAway: {"redirected out of the crawl", "if that is to a sign-in page, send your cookie with -header"},
	urltrack.SkippedAction:         {"might log out or change something", "if that is safe, use -follow-actions"},
	urltrack.SkippedTrap:           {"in a series that seems endless", "mend the links, or leave them out with -exclude"},
	urltrack.SkippedScripts:        {"empty until scripts run", "use -render"},
	urltrack.SkippedUnverified:     {"neither broken nor known to be sound", "try them in a browser"},
}
