package config

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// Fetcher returns a fetcher that reads the lists again before each batch. A list
// that is broken now is an error; one that breaks later is logged, and its last
// good version is used.
func (c *Config) Fetcher(log *slog.Logger) (*urltrack.PeriodicFetcher, error) {
	f := &urltrack.PeriodicFetcher{
		Client: c.Client(), Period: c.Period, Fetchers: c.Fetchers, Parsers: c.Parsers, Logger: log,
		Diff: c.Watch.Text, Ignore: c.Ignore, Require: c.Require, CertDays: c.CertDays,
	}
	var counter *urltrack.TermCounter
	var err error
	if c.Watch.hasTerms() {
		if counter, err = c.Counter(); err != nil {
			return nil, err
		}
		f.Counter = counter
	}
	if f.Sites, err = c.Sites(); err != nil {
		return nil, err
	}
	f.Before = func(ctx context.Context) error {
		if sites, err := c.Sites(); err != nil {
			log.WarnContext(ctx, "keeping the last good list of sites: "+err.Error())
		} else {
			f.SetSites(sites)
		}
		if counter == nil {
			return nil
		}
		if latest, err := c.counter(counter); err != nil {
			log.WarnContext(ctx, "keeping the last good list of terms: "+err.Error())
		} else if latest != counter {
			counter = latest
			f.SetCounter(counter)
		}
		return nil
	}
	return f, nil
}

// Sites reads and checks the list of sites.
func (c *Config) Sites() ([]string, error) {
	if len(c.URLs) > 0 {
		for _, url := range c.URLs {
			if err := urltrack.CheckSite(url); err != nil {
				return nil, err
			}
		}
		return slices.Clone(c.URLs), nil
	}
	lines, err := readLines(c.SiteFile)
	if err != nil {
		return nil, fmt.Errorf("SITE_FILE: %w", err)
	}
	if len(lines) > 0 && slices.Equal(lines, c.siteLines) {
		return slices.Clone(c.sites), nil
	}
	var sites []string
	for _, l := range lines {
		if l.text[0] == '#' {
			continue
		}
		site := siteOf(l.text)
		if err := urltrack.CheckSite(site); err != nil {
			return nil, l.errorf("%w", err)
		}
		if url, _ := urltrack.SplitSite(site); secondURL().MatchString(url) {
			return nil, l.errorf("more than one URL: give each its own line")
		}
		sites = append(sites, site)
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("SITE_FILE: %s is empty: list one URL a line", c.SiteFile)
	}
	c.siteLines, c.sites = lines, sites
	return slices.Clone(sites), nil
}

// siteOf removes a line's quotes and comment. In a selector, # starts a comment
// only with a space on both sides.
func siteOf(text string) string {
	url, selector := urltrack.SplitSite(text)
	if selector == "" || quoted().MatchString(text) || trailingComment().MatchString(url) {
		return unquote(text)
	}
	return unquote(url) + " | " + quotedWhole().ReplaceAllString(commentAfterSelector().ReplaceAllString(selector, ""), "$1$2")
}

var commentAfterSelector = lazy.Regexp(`\s+(#\s|;).*`)

var secondURL = lazy.Regexp(`(?i)\s(https?://|www\.)`)

// Counter reads the list of terms, and returns their counter.
func (c *Config) Counter() (*urltrack.TermCounter, error) { return c.counter(nil) }

// counter returns current if it has the listed terms already.
func (c *Config) counter(current *urltrack.TermCounter) (*urltrack.TermCounter, error) {
	lines, err := readLines(c.TermFile)
	if err != nil {
		return nil, fmt.Errorf("SEARCH_FILE: %w", err)
	}
	var terms []string
	seen := map[string]bool{}
	for _, l := range lines {
		if !seen[l.text] {
			terms, seen[l.text] = append(terms, l.text), true
		}
	}
	if len(terms) == 0 {
		return nil, fmt.Errorf("SEARCH_FILE: %s is empty: list one term a line", c.TermFile)
	}
	if current != nil && slices.Equal(terms, current.Terms()) {
		return current, nil
	}
	counter, err := urltrack.NewTermCounter(terms, c.Options)
	if err == nil {
		return counter, nil
	}
	for _, l := range lines {
		if _, err := urltrack.NewTermCounter([]string{l.text}, c.Options); err != nil {
			return nil, l.errorf("%w", err)
		}
	}
	return nil, fmt.Errorf("%s: %w", c.TermFile, err)
}

// A line is trimmed, and not empty.
type line struct {
	file   string
	number int
	text   string
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.file, l.number, fmt.Errorf(format, args...))
}

// readLines reads UTF-8, or UTF-16 with a byte-order mark, with any line ends.
func readLines(name string) ([]line, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var lines []line
	for i, s := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n") {
		l := line{name, i + 1, strings.TrimSpace(s)}
		// Ranging over a string also gives U+FFFD for each invalid byte.
		if strings.ContainsAny(s, "\x00\ufffd") {
			return nil, l.errorf("not valid text: save the file as UTF-8")
		}
		if l.text != "" {
			lines = append(lines, l)
		}
	}
	return lines, nil
}
