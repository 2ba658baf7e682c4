package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack"
)

// topSites groups the hosts by registrable domain, and returns the first n sites, or all if n is 0.
func topSites(hosts urltrack.Counts, n int) []row {
	sites := urltrack.Counts{}
	for host, count := range hosts {
		sites[siteOf(host)] += count
	}
	rows := []row{}
	for site, total := range sites.Sorted() {
		if rows = append(rows, row{site, total}); len(rows) == n {
			break
		}
	}
	return rows
}

// siteOf returns "example.co.uk" for "www.example.co.uk". An address or a bare name is its own site.
func siteOf(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

// chart draws rows, which are highest first, as bars.
func chart(to io.Writer, rows []row) error {
	const longestBar = 40
	if len(rows) == 0 {
		fmt.Fprintln(os.Stderr, "No URLs have been counted yet.")
		return nil
	}
	nameWidth, totalWidth := 0, len(strconv.Itoa(rows[0].Total))
	for _, r := range rows {
		nameWidth = max(nameWidth, len(r.Domain))
	}
	w := bufio.NewWriter(to)
	for _, r := range rows {
		bar := math.Ceil(longestBar * float64(r.Total) / float64(max(rows[0].Total, 1)))
		fmt.Fprintf(w, "%-*s  %*d  %s\n", nameWidth, r.Domain, totalWidth, r.Total, strings.Repeat("█", int(bar)))
	}
	return w.Flush()
}
