// Package view is the wing that builds what people read.
//
//   - webpage is what the HTML pages share.
//   - crawlview puts a crawl into words and into a page.
//   - dashboard builds the pages of a folder of batches, and keeps the history behind them.
//   - hostsview builds the finder's page.
//   - chart draws a count over time.
//   - plaintext makes text safe on a terminal.
package view
