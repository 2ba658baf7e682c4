// Package revisit fetches the pages on a list of sites, each only if it has
// changed since it was last counted, and compares their counts with the last.
package revisit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Site is an entry in a list of sites.
type Site struct {
	Name  string // for results: as typed, but with a scheme and without a password
	Typed string
	Page  string // the URL in normal form, without a password
	Err   error  // why it cannot be fetched
	Last  Last   // set by a Ledger

	url      string             // with any password and route
	css      string             // or a JSONPath
	selector *htmltree.Selector // at most one of these two is set
	path     *jsonpath.Path
}

// Sites reads a list of sites as people type them, and drops the repeats.
func Sites(list []string) []Site {
	sites, seen := make([]Site, 0, len(list)), make(map[[2]string]bool, len(list))
	for _, typed := range list {
		s := ParseSite(typed)
		if key := [2]string{s.Page, s.css}; !seen[key] {
			sites, seen[key] = append(sites, s), true
		}
	}
	return sites
}

// ParseSite reads "URL" or "URL | selector". A selector that starts with $ is a JSONPath.
func ParseSite(typed string) Site {
	address, css, hasSelector := Split(typed)
	s := Site{Name: address, Typed: typed, css: css}
	s.url, s.Err = weburl.ParseWithRoute(address)
	s.Page = weburl.Redact(s.url)
	if s.Err != nil {
		s.Name = weburl.HidePassword(address)
		s.Page = s.Name
	} else if s.Page != s.url || !weburl.IsWeb(address) {
		s.Name = s.Page
	}
	if hasSelector {
		var err error
		if !strings.HasPrefix(css, "$") {
			s.selector, err = htmltree.ParseSelector(css)
		} else if s.path, err = jsonpath.Parse(css); err != nil {
			err = fmt.Errorf("bad JSONPath %q: %w", css, err)
		}
		s.Name, s.Err = s.Name+" | "+css, cmp.Or(s.Err, err)
	}
	return s
}

var separator = lazy.Regexp(`[\s\pZ]\||\|[\s\pZ]`)

// Split cuts a site at the first bar that has a space beside it.
func Split(site string) (address, selector string, found bool) {
	if strings.Contains(site, "|") {
		if at := separator().FindStringIndex(site); at != nil {
			return strings.TrimSpace(site[:at[0]]), strings.TrimSpace(site[at[1]:]), true
		}
	}
	return strings.TrimSpace(site), "", false
}

// byPage groups the indexes of the sites that one request serves.
func byPage(sites []Site) (groups [][]int) {
	place := make(map[string]int, len(sites))
	for i, s := range sites {
		if g, ok := place[s.url]; ok && s.Err == nil {
			groups[g] = append(groups[g], i)
			continue
		}
		if s.Err == nil {
			place[s.url] = len(groups)
		}
		groups = append(groups, []int{i})
	}
	return groups
}

// alternateHosts orders groups so that each host's first comes before any host's
// second. Otherwise all the fetchers could be left waiting for one host's limit.
func alternateHosts(groups [][]int, sites []Site) {
	turn, taken := make([]int, len(sites)), map[string]int{}
	for _, g := range groups {
		if s := sites[g[0]]; s.Err == nil {
			host := weburl.Split(s.url).Host
			turn[g[0]] = taken[host]
			taken[host]++
		}
	}
	slices.SortFunc(groups, func(a, b []int) int { return cmp.Or(turn[a[0]]-turn[b[0]], a[0]-b[0]) })
}
