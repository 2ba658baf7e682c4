package crawldb

import (
	"math"
	"slices"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/transport"
)

// withRedirects returns a graph of pages, and of as much as is known of the
// chains that those among them redirect to.
func (c *Crawl) withRedirects(tx *store.Tx, pages map[string]sitegraph.Record) *sitegraph.Graph {
	graph, have := sitegraph.New(), map[string]bool{}
	for range transport.MaxRedirects + 1 {
		var targets []string
		for url, record := range pages {
			graph.Add(record, math.MaxInt)
			if have[url] = true; record.Redirect != "" {
				targets = append(targets, record.Redirect)
			}
		}
		pages = c.records(tx, slices.DeleteFunc(targets, func(url string) bool { return have[url] }))
	}
	return graph
}

// retryLoops finds the redirects that would close a loop with those of other jobs.
// The site may only have wanted a cookie that the one set and the other lacked. So
// each is taken out of saved, and gets one more job, which may go round the loop.
func (c *Crawl) retryLoops(tx *store.Tx, outcomes []Outcome, saved map[string]sitegraph.Record) (retries []Job) {
	for _, o := range outcomes {
		last := o.Records[len(o.Records)-1]
		if o.Retried || slices.ContainsFunc(o.Records, func(r sitegraph.Record) bool { return r.URL == last.Redirect }) {
			continue // this job has been all the way round
		}
		if loop := c.wayBack(tx, last, saved); loop != nil {
			delete(saved, last.URL)
			retries = append(retries, Job{URL: last.URL, Loop: loop})
		}
	}
	return retries
}

// wayBack returns the URLs by which redirects lead from a record back to it, or nil.
func (c *Crawl) wayBack(tx *store.Tx, from sitegraph.Record, saved map[string]sitegraph.Record) (way []string) {
	for url := from.Redirect; url != "" && len(way) < transport.MaxRedirects; {
		if url == from.URL {
			return way
		}
		record, ok := saved[url]
		if !ok {
			record = c.records(tx, []string{url})[url]
		}
		way, url = append(way, url), record.Redirect
	}
	return nil
}
