// Package report writes what urltrack found in forms for people and for other programs.
//
// The tree of a crawl is written by [JSON], [Tree], [Sitemap], [SitemapDir] and
// [CrawlHTML]. Text from the web stays text in every format, and no function
// changes what it is given, so several may write one result at the same time.
package report
