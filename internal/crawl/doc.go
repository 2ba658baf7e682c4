// Package crawl is the wing that crawls a site.
//
//   - starts runs one crawl for each scope among the start URLs.
//   - site makes one request of a crawl, and its record.
//   - frontier decides which request comes next, and runs the workers.
//   - sitegraph builds the tree from the records, with its broken links and what it left out.
//   - trap knows the URLs that loop, hold a session id, or change something.
package crawl
