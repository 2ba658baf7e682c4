// Package config reads the fetcher's config file and its lists of terms and
// sites. Every error names the file and, where there is one, the line.
package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
)

const maxWorkers = 8

// A Config holds the value of each key.
type Config struct {
	Period   time.Duration // PERIOD_FETCH
	Fetchers int           // NUM_FETCH
	Parsers  int           // NUM_PARSE
	TermFile string        // SEARCH_FILE
	SiteFile string        // SITE_FILE
	Options  urltrack.TermOptions
}

// Load reads a file of KEY=VALUE lines. If name is empty, it returns the defaults.
func Load(name string) (*Config, error) {
	c := &Config{Period: 180 * time.Second, Fetchers: 1, Parsers: 1, TermFile: "Search.txt", SiteFile: "Sites.txt"}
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
		key, value, ok := strings.Cut(l.text, "=")
		key, value = strings.ToUpper(strings.TrimSpace(key)), unquote(strings.TrimSpace(value))
		switch first, repeated := seen[key]; {
		case !ok:
			return nil, l.errorf("want KEY=VALUE, not %q", l.text)
		case setters[key] == nil:
			return nil, l.errorf("unknown key %q: the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		case repeated && first.text != l.text:
			return nil, l.errorf("%s is also set on line %d: remove one", key, first.number)
		}
		seen[key] = l
		if err := setters[key](value); err != nil {
			return nil, l.errorf("%s is %q: %w", key, value, err)
		}
	}
	for _, file := range []*string{&c.TermFile, &c.SiteFile} {
		if !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(name), *file)
		}
	}
	return c, nil
}

func (c *Config) setters() map[string]func(string) error {
	return map[string]func(string) error{
		"PERIOD_FETCH":   setter(&c.Period, parsePeriod),
		"NUM_FETCH":      setter(&c.Fetchers, parseWorkers),
		"NUM_PARSE":      setter(&c.Parsers, parseWorkers),
		"SEARCH_FILE":    setter(&c.TermFile, parsePath),
		"SITE_FILE":      setter(&c.SiteFile, parsePath),
		"CASE_SENSITIVE": setter(&c.Options.CaseSensitive, parseBool),
		"WHOLE_WORD":     setter(&c.Options.WholeWord, parseBool),
		"RAW_HTML":       setter(&c.Options.RawHTML, parseBool),
	}
}

func setter[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*field, err = parse(value)
		return err
	}
}

var (
	quoted          = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)'|“(.*?)”)\s*(?:[#;].*)?$`)
	trailingComment = regexp.MustCompile(`\s+[#;].*`)
)

// unquote removes a value's quotes and comment. Backslashes are left alone.
func unquote(value string) string {
	if quoted.MatchString(value) {
		return quoted.ReplaceAllString(value, "$1$2$3")
	}
	return trailingComment.ReplaceAllString(value, "")
}

func parsePeriod(s string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	period, err := time.ParseDuration(strings.ToLower(s))
	if err != nil || period <= 0 {
		return 0, errors.New("want a number of seconds above 0, or a duration such as 5m")
	}
	return period, nil
}

func parseWorkers(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 || n > maxWorkers {
		return 0, fmt.Errorf("want a whole number from 1 to %d", maxWorkers)
	}
	return n, nil
}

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
