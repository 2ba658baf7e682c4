// Package urltrack tracks URLs in files and on the web, with four types that
// work alone or together:
//
//   - [Watcher] hands over each new, complete file in a directory.
//   - [HostExtractor] counts the hosts of the URLs in any stream, be it text,
//     mail, an archive, an Office document or a PDF.
//   - [Crawler] crawls a site depth first, to a depth limit, into a tree of [PageNode].
//   - [PeriodicFetcher] watches sites on a schedule: their terms, their text or their status.
//
// # Count the hosts in files
//
// [HostExtractor.Count] counts those of one stream, and [HostExtractor.Matches] says
// where each URL was. HostExtractor.MaxMemory says what memory a call may take.
//
// [Watcher.Run] calls a handler with each [File] that is complete, and [NewFile] makes
// one for that handler's tests. A [Store] keeps the [Counts], so that each line counts
// once through rotation and restarts, and a [Query] reads them back.
//
// # Scrape a site
//
// [Client.Get] fetches one [Page], and [Crawler.Pages] yields a site's pages to a for
// loop, with Crawler.Links to choose the way. Read a page with [Page.Select],
// [Page.Anchors] or [Page.Markdown]. To sign in, set Client.Jar and call [Client.Submit].
// To make the next crawl cheap, set Client.CacheDir.
//
// For each page, a crawl calls Links, Counter and OnPage in that order, and then yields
// it. Different pages are handled at once. A crawl holds Client.PerHost bodies for each
// host, each of up to Client.MaxBodyBytes, and about 2 KB for each page that it has read.
//
// A crawl with credentials skips links that might log out or change something.
// Credentials are a password in the URL, a client certificate, cookies that the site did
// not set during that crawl, and any header or query that Client.Header or Client.Wrap
// adds, unless it is known to be harmless, as Accept-Language is.
//
// # Map a site and check its links
//
// [Crawler.Crawl] returns a tree of [PageNode]. With Crawler.Check, each node lists its
// broken and unverified links. With Client.Mount, the site is a folder of HTML or Markdown.
//
// # Watch pages for changes
//
// [PeriodicFetcher.Run] hands over a [Batch] of [Result] on a schedule. It counts with a
// [Counter], such as a [TermCounter] or a HostExtractor. A Crawler and a PeriodicFetcher
// may share a [Client], and so its limits for each host. The package example joins all
// four types under one errgroup.
//
// # Failures
//
// Errors work with [errors.Is] and [errors.As], also from a PageNode or a Result that
// has been through JSON. There, "cause" is the kind of the error, from this list:
//
//   - No answer: invalid_url, private_address, no_such_host, lookup, refused, unreachable,
//     timeout, hung_up, not_https, not_http, proxy, certificate_expired, certificate_name,
//     certificate_untrusted, certificate_incomplete.
//   - Not the page: status, unavailable (429 or 503), redirects, too_large, robots_file,
//     no_fragment.
//   - Not requested: disallowed (by robots.txt), action, outside_folder, not_checked.
//   - Not read or counted: render, counter, not_text, unreadable, empty, needs_scripts,
//     no_charset, no_element, diverted, incomplete, phrase_missing.
//   - Any other: other.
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
