// Package report writes what urltrack found in forms for people and for other programs.
//
// The tree of a crawl is written by [CrawlJSON], [CrawlText], [CrawlHTML], [CrawlCSV],
// [Sitemap] and [SitemapDir], and its broken links by [CrawlLinks]. A [MarkdownWriter] keeps its pages.
//
// A batch of a periodic fetch is written by [BatchCSV], [BatchText] and [BatchHTML], and a [Folder]
// keeps those reports with their history. An [Overview] shows several folders, and [FileServer] serves them.
//
// A [WatchConsole] prints what a Store saves, and a [Finder] answers questions about it.
//
// Text from the web stays text in every format. No function changes the result
// it is given, so several may write one result at the same time.
package report
