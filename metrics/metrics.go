// Package metrics gives a fetcher's results to Prometheus. A [Collector] suits a
// registry of your own, and [Serve] is the server of the fetch commands.
//
// All the metrics are gauges, of the last batch:
//
//	urltrack_up{site}                                    1 if the fetch was good, else 0
//	urltrack_matches{site,term}                          absent while the site is down
//	urltrack_response_seconds{site}                      absent without an answer
//	urltrack_certificate_expiry_timestamp_seconds{site}
//	urltrack_last_batch_timestamp_seconds                when it ended
//
// A site's label has no password, and no value of its query that looks like a secret.
package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// A Collector is a [prometheus.Collector] of the last batch that it was given.
// The zero value is ready to use, and it is safe for concurrent use. Set its fields first.
type Collector struct {
	// Name, if set, is the label "config" of every metric. It tells several collectors apart.
	Name string

	// Period is the time between batches, by which [Serve] knows that they have
	// stopped coming. The default is 3 minutes.
	Period time.Duration

	last atomic.Pointer[snapshot] // nil before the first batch
}

// A snapshot is what a Collector needs of a batch. It is never changed.
type snapshot struct {
	start, end time.Time
	terms      []string
	sites      []site
}

type site struct {
	label        string
	counts       urltrack.Counts
	up, answered bool
	elapsed      time.Duration
	certExpires  time.Time
}

// Observe makes b the last batch. It keeps no part of b.
func (c *Collector) Observe(b urltrack.Batch) {
	last, labels := snapshot{start: b.Start, end: b.Start, terms: slices.Clone(b.Terms)}, map[string]int{}
	for _, r := range b.Results {
		label := siteLabel(r.URL)
		if labels[label]++; labels[label] > 1 { // they differ only in a secret
			label = fmt.Sprintf("%s (%d)", label, labels[label])
		}
		last.sites = append(last.sites, site{
			label: label, counts: maps.Clone(r.Counts), up: r.Err == nil, answered: r.Status != 0 || r.Err == nil,
			elapsed: r.Elapsed, certExpires: r.CertExpires,
		})
		if r.Time.After(last.end) {
			last.end = r.Time
		}
	}
	c.last.Store(&last)
}

var (
	parameter  = lazy.Regexp(`[?&;#][^?&;#=\s]*=[^&;#\s]*`)
	secretName = lazy.Regexp(`(?i)key|token|secret|pass|pwd|auth|sig|credential|session|code`)
	secretWord = lazy.Regexp(`\w{20}`)
)

func siteLabel(site string) string {
	url, selector := urltrack.SplitSite(strings.ToValidUTF8(site, "\uFFFD"))
	url = parameter().ReplaceAllStringFunc(url, func(pair string) string {
		if name, value, _ := strings.Cut(pair, "="); secretName().MatchString(name) || secretWord().MatchString(value) {
			return name + "=xxxxx"
		}
		return pair
	})
	if selector != "" {
		return url + " | " + selector
	}
	return url
}

type descriptions struct{ up, matches, response, expiry, lastBatch *prometheus.Desc }

func (c *Collector) descriptions() descriptions {
	labels := prometheus.Labels{}
	if c.Name != "" {
		labels["config"] = strings.ToValidUTF8(c.Name, "\uFFFD")
	}
	describe := func(name, help string, by ...string) *prometheus.Desc {
		return prometheus.NewDesc("urltrack_"+name, help, by, labels)
	}
	return descriptions{
		up:        describe("up", "Whether the last fetch of the site was good.", "site"),
		matches:   describe("matches", "How often the term is in the page.", "site", "term"),
		response:  describe("response_seconds", "How long the last download took.", "site"),
		expiry:    describe("certificate_expiry_timestamp_seconds", "When the site's certificate expires.", "site"),
		lastBatch: describe("last_batch_timestamp_seconds", "When the last batch ended."),
	}
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	d := c.descriptions()
	for _, desc := range []*prometheus.Desc{d.up, d.matches, d.response, d.expiry, d.lastBatch} {
		out <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	last, d := cmp.Or(c.last.Load(), &snapshot{}), c.descriptions()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	if !last.end.IsZero() {
		gauge(d.lastBatch, float64(last.end.UnixMilli())/1000)
	}
	for _, s := range last.sites {
		if s.answered {
			gauge(d.response, s.elapsed.Seconds(), s.label)
		}
		if !s.certExpires.IsZero() {
			gauge(d.expiry, float64(s.certExpires.Unix()), s.label)
		}
		if !s.up {
			gauge(d.up, 0, s.label)
			continue
		}
		gauge(d.up, 1, s.label)
		terms := last.terms
		if len(terms) == 0 { // as for hosts
			terms = slices.Collect(maps.Keys(s.counts))
		}
		for _, term := range terms {
			gauge(d.matches, float64(s.counts[term]), s.label, strings.ToValidUTF8(term, "\uFFFD"))
		}
	}
}

// grace is how much longer than the last one a batch may take, as when sites begin to hang.
const grace = 5 * time.Minute

// isOverdue reports whether a batch should have ended by now, given a time when all was well.
func (c *Collector) isOverdue(since time.Time) bool {
	last := cmp.Or(c.last.Load(), &snapshot{})
	if last.end.After(since) {
		since = last.end
	}
	return time.Since(since) > 2*(cmp.Or(c.Period, 3*time.Minute)+last.end.Sub(last.start))+grace
}
