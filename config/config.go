// Package config reads what the commands are told: the fetcher's config file, its
// lists of terms and sites, and the flags that the fetch and crawl commands share.
// An error in a file names the file and, where there is one, the line.
package config

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/notify"
	"github.com/urltrack/urltrack/render"
)

const (
	maxWorkers = 8
	maxCount   = 1_000_000
)

// A Config holds the value of each key.
type Config struct {
	Name string   // of its file, without the extension; "default" without one
	URLs []string // if set, the sites, in place of SiteFile

	Period   time.Duration // PERIOD_FETCH
	Fetchers int           // NUM_FETCH
	Parsers  int           // NUM_PARSE
	TermFile string        // SEARCH_FILE
	SiteFile string        // SITE_FILE
	Options  urltrack.TermOptions

	Watch    Watch            // WATCH
	Ignore   []*regexp.Regexp // IGNORE
	Require  []string         // REQUIRE
	CertDays int              // CERT_DAYS, as for a PeriodicFetcher
	Listen   string           // LISTEN, with a host

	AllowPrivate bool             // ALLOW_PRIVATE
	RenderSkip   []*regexp.Regexp // RENDER_SKIP

	Render        bool   // RENDER
	NotifyURL     string // NOTIFY_URL
	NotifyCommand string // NOTIFY_COMMAND
	DownAfter     int    // DOWN_AFTER; 0 is the default of package notify
	KeepBatches   int    // KEEP_BATCHES; 0 keeps all

	tls       tlsFiles // CA_FILE, CLIENT_CERT and CLIENT_KEY
	client    *urltrack.Client
	browser   *render.Browser
	siteLines []line   // of the last good list, which need not be checked again
	sites     []string // in those
}

// Client returns the one client that has the keys' settings for requests.
func (c *Config) Client() *urltrack.Client {
	if c.client == nil {
		c.client = new(urltrack.Client)
	}
	if c.AllowPrivate {
		c.client.Reach = urltrack.ReachAny
	}
	if c.Render && c.browser == nil {
		c.browser = &render.Browser{Skip: func(url string) bool {
			return slices.ContainsFunc(c.RenderSkip, func(skipped *regexp.Regexp) bool { return skipped.MatchString(url) })
		}}
		c.client.Render = c.browser
		if len(c.RenderSkip) > 0 {
			c.client.Render = skippingBrowser{c.browser, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", c.RenderSkip)))[:16]}
		}
	}
	return c.client
}

// A skippingBrowser tells a fetcher when RENDER_SKIP has changed, so that it takes no page for changed.
type skippingBrowser struct {
	*render.Browser
	fingerprint string
}

func (b skippingBrowser) Fingerprint() string { return b.fingerprint }

// StartBrowser starts Chromium if RENDER is set, so that a missing one is an error
// now and not a failure of each site. Call Close when done.
func (c *Config) StartBrowser(ctx context.Context) error {
	c.Client() // which makes the browser
	if c.browser == nil {
		return nil
	}
	if err := c.browser.Start(ctx); err != nil {
		return fmt.Errorf("RENDER: %w", err)
	}
	return nil
}

// Close stops the browser, if there is one.
func (c *Config) Close() error {
	if c.browser == nil {
		return nil
	}
	return c.browser.Close()
}

// Load reads a file of KEY=VALUE lines. If name is empty, it returns the defaults.
func Load(name string) (*Config, error) {
	c := &Config{Name: nameOf(name), Period: 180 * time.Second, Fetchers: 1, Parsers: 1, TermFile: "Search.txt", SiteFile: "Sites.txt"}
	if name == "" {
		return c, nil
	}
	lines, err := readLines(name)
	if err != nil {
		return nil, err
	}
	setters, seen := c.setters(), map[string]line{}
	for _, l := range lines {
		if l.text[0] == '#' || l.text[0] == ';' {
			continue
		}
		key, value := l.keyAndValue()
		switch first, repeated := seen[key]; {
		case key == "": // the rest of the line may be a secret
			return nil, l.errorf("want KEY=VALUE, not a line that starts with %q", firstWord().FindString(l.text))
		case setters[key] == nil:
			return nil, l.errorf("unknown key %q: the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		case repeated && first.text == l.text:
			continue
		case repeated && !slices.Contains(repeatableKeys, key):
			return nil, l.errorf("%s is also set on line %d: remove one", key, first.number)
		}
		seen[key] = l
		if err := setters[key](value); err != nil && isSecret(key) {
			return nil, l.errorf("%s: %w", key, err)
		} else if err != nil {
			return nil, l.errorf("%s is %q: %w", key, value, err)
		}
	}
	if l, isSet := seen["IGNORE"]; isSet && len(c.Ignore) > 0 && !c.Watch.Text {
		return nil, l.errorf("IGNORE applies to a page's text: add text to WATCH")
	}
	for _, file := range []*string{&c.TermFile, &c.SiteFile, &c.tls.ca, &c.tls.cert, &c.tls.key} {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(name), *file)
		}
	}
	if transport, err := c.tls.transport(); err != nil {
		return nil, fmt.Errorf("%s: CA_FILE, CLIENT_CERT or CLIENT_KEY: %w", name, err)
	} else if transport != nil {
		c.Client().Transport = transport
	}
	return c, nil
}

var (
	assignment = lazy.Regexp(`^([\w .-]+?)\s*=\s*(.*)$`)
	firstWord  = lazy.Regexp(`^.[\w-]*`)
)

// keyAndValue returns no key for a line that is not KEY=VALUE.
func (l line) keyAndValue() (key, value string) {
	parts := assignment().FindStringSubmatch(l.text)
	if parts == nil {
		return "", ""
	}
	if key = strings.ToUpper(parts[1]); key == keyNotifyCommand {
		return key, commandLine(parts[2])
	}
	return key, unquote(parts[2])
}

var repeatableKeys = []string{keyHeader, "IGNORE", "REQUIRE", "RENDER_SKIP"}

func (c *Config) setters() map[string]func(string) error {
	return map[string]func(string) error{
		"PERIOD_FETCH":   setter(&c.Period, parseDuration),
		"NUM_FETCH":      setter(&c.Fetchers, parseFetchers),
		"NUM_PARSE":      setter(&c.Parsers, wholeNumber(1, maxWorkers)),
		"SEARCH_FILE":    setter(&c.TermFile, parsePath),
		"SITE_FILE":      setter(&c.SiteFile, parsePath),
		"CASE_SENSITIVE": setter(&c.Options.CaseSensitive, parseBool),
		"WHOLE_WORD":     setter(&c.Options.WholeWord, parseBool),
		"RAW_HTML":       setter(&c.Options.RawHTML, parseBool),
		"RENDER":         setter(&c.Render, parseBool),
		"TIMEOUT":        func(s string) (err error) { c.Client().Timeout, err = parseDuration(s); return err },
		"USER_AGENT":     func(s string) (err error) { c.Client().UserAgent, err = parseUserAgent(s); return err },
		"DOWN_AFTER":     setter(&c.DownAfter, wholeNumber(1, maxCount)),
		"KEEP_BATCHES":   setter(&c.KeepBatches, wholeNumber(0, maxCount)),
		"WATCH":          setter(&c.Watch, parseWatch),
		"IGNORE":         adder(&c.Ignore, parseExpression),
		"REQUIRE":        adder(&c.Require, parsePhrase),
		"CERT_DAYS":      setter(&c.CertDays, parseCertDays),
		"LISTEN":         setter(&c.Listen, parseListen),
		"ALLOW_PRIVATE":  setter(&c.AllowPrivate, parseBool),
		"RENDER_SKIP":    adder(&c.RenderSkip, regexp.Compile),
		"CA_FILE":        setter(&c.tls.ca, parseText),
		"CLIENT_CERT":    setter(&c.tls.cert, parseText),
		"CLIENT_KEY":     setter(&c.tls.key, parseText),
		keyHeader:        c.addHeader,
		keyNotifyURL:     setter(&c.NotifyURL, notify.ParseWebhook),
		keyNotifyCommand: setter(&c.NotifyCommand, parseText),
	}
}

func setter[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*field, err = parse(value)
		return err
	}
}

var (
	quoted          = lazy.Regexp(`^(?:"(.*?)"|'(.*?)'|“(.*?)”)\s*(?:[#;].*)?$`)
	trailingComment = lazy.Regexp(`\s+[#;].*`)
)

// unquote removes a value's quotes and comment. Backslashes are left alone.
func unquote(value string) string {
	if quoted().MatchString(value) {
		return quoted().ReplaceAllString(value, "$1$2$3")
	}
	return trailingComment().ReplaceAllString(value, "")
}

func parseDuration(s string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	period, err := time.ParseDuration(strings.ToLower(s))
	if err != nil || period <= 0 {
		return 0, errors.New("want a number of seconds above 0, or a duration such as 5m")
	}
	return period, nil
}

func wholeNumber(least, most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func parseFetchers(s string) (int, error) {
	n, err := wholeNumber(1, maxWorkers)(s)
	if err != nil {
		err = fmt.Errorf("%w; the flag -fetchers allows more", err)
	}
	return n, err
}

func parseUserAgent(s string) (string, error) {
	if !httpguts.ValidHeaderFieldValue(s) {
		return "", errors.New("want text without control characters")
	}
	return s, nil
}

func parseText(s string) (string, error) { return s, nil }

func parsePath(s string) (string, error) {
	if s == "" {
		return "", errors.New("want the name of a file")
	}
	return s, nil
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}
