// Package urltrack tracks URLs in files and on the web, with four types that
// work alone or together:
//
//   - [Watcher] hands over each new, complete file in a directory.
//   - [HostExtractor] counts the hosts of the URLs in any stream, be it text,
//     mail, an archive, an Office document or a PDF.
//   - [Crawler] crawls a site depth first, to a depth limit, into a tree of [PageNode].
//   - [PeriodicFetcher] watches sites on a schedule: their terms, their text or their status.
//
// # How they fit together
//
// What one type gives is what the next one takes:
//
//	Watcher --File--> HostExtractor --URL--> Crawler --Page--> PeriodicFetcher --> Batch
//	                        |
//	                        +--Counts--> Store
//
// A [File] is an io.Reader, so HostExtractor reads it. Its [Counts] can be kept
// in a [Store] and read back by a [Query]. Its URLs are ready for [Crawler.Crawl],
// whose OnPage hook can give each page to [PeriodicFetcher.AddSites] while the
// fetcher runs. The package example does just that, under one errgroup.
//
// A Crawler and a PeriodicFetcher may share a [Client], which holds the timeouts,
// the limits for each host and the rule on private addresses. Both count in a
// page with a [Counter], such as a [TermCounter] or a HostExtractor.
//
// # Other packages
//
//   - [github.com/urltrack/urltrack/report] writes results as HTML, CSV, JSON, text and sitemap.xml.
//   - [github.com/urltrack/urltrack/notify] tells a webhook or a command what a fetcher found.
//   - [github.com/urltrack/urltrack/metrics] gives a fetcher's results to Prometheus.
//   - [github.com/urltrack/urltrack/render] runs a page's scripts in Chromium.
//   - [github.com/urltrack/urltrack/crawlapi] serves the crawler over HTTP.
//   - [github.com/urltrack/urltrack/config] reads the commands' files and flags.
//
// # Conventions
//
// Options are struct fields, and their zero values are the defaults. A call that
// blocks takes a context, returns its error when cancelled, and leaves no
// goroutine behind but those of a Client's idle connections, which
// [Client.CloseIdleConnections] ends. The failure of one file or page goes into
// its result or to a hook, and the rest goes on. This package prints nothing.
package urltrack
