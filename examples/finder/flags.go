package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: finder [flags] [DOMAIN...]

Prints how many of the sniffer's URLs are at or under each DOMAIN, which may be
defanged, or an address range. With no DOMAIN, it charts the top sites.

Example:
  finder com co.uk example.org 10.0.0.0/8
  finder -files 'evil[.]com'
  finder -f block.txt -since 24h
  finder -html > hosts.html

Flags:
`

type options struct {
	finder                    report.Finder
	list, allow               string
	top                       int
	hosts, files, daily, html bool
}

func parseFlags() (*options, error) {
	o := &options{finder: report.Finder{Messages: os.Stderr}, top: -1}
	query := &o.finder.Query
	flag.BoolVar(&o.finder.JSON, "json", false, "print the answer as JSON")
	flag.BoolVar(&o.hosts, "hosts", false, "list the hosts, and when each was first and last seen")
	flag.BoolVar(&o.files, "files", false, "list the files that name the hosts, or once did")
	flag.BoolVar(&o.daily, "daily", false, "chart what was added each day")
	flag.BoolVar(&o.html, "html", false, "print a web page of hosts over time, the top sites, and the new and listed hosts")
	single("o", "the results folder, `OUT` (default the one that the sniffer last chose)", func(text string) error {
		query.Out = text
		return nil
	})
	single("f", "look for the domains listed in `FILE`, or in standard input for -, and exit with 3 if any was seen", setText(&o.list))
	single("allow", "leave out the domains listed in `FILE`", setText(&o.allow))
	single("top", "how many sites to show, `N`; 0 for all (default 20, or all with -by)", func(text string) (err error) {
		if o.top, err = strconv.Atoi(text); err != nil || o.top < 0 {
			return errors.New("want a number, which cannot be negative")
		}
		return nil
	})
	single("by", "total by `GROUP`, which is tld or site", func(text string) error {
		switch strings.ToLower(text) {
		case "tld":
			o.finder.Group = report.TLD
		case "site":
			o.finder.Group = report.Site
		default:
			return errors.New("want tld or site")
		}
		return nil
	})
	single("since", "take only what was added since `WHEN`, such as 24h, 7d or 2027-01-31; with -hosts, the hosts first seen since then",
		func(text string) (err error) {
			query.Since, err = parseSince(text)
			return err
		})
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow a domain
		query.Domains = append(query.Domains, strings.TrimSpace(flag.Arg(0)))
	}
	if o.top < 0 && o.finder.Group == nil {
		o.top = 20
	}
	o.top = max(o.top, 0)
	return o, o.check()
}

func (o *options) check() error {
	const mostChecked = 100 // more are no list that was named by mistake
	domains := o.finder.Query.Domains
	for _, domain := range domains[:min(len(domains), mostChecked)] {
		if info, err := os.Stat(domain); err == nil && !info.IsDir() {
			return fmt.Errorf("%[1]s is a file; write -f %[1]s for the domains in it, or .%[1]s for the domain", domain)
		}
		if ending := strings.ToLower(path.Ext(domain)); ending == ".txt" && !strings.Contains(domain, "/") {
			complain(fmt.Errorf("%s is taken for a domain, as there is no such file; a list needs -f", domain))
		}
	}
	answers := 0
	for _, asked := range []bool{o.hosts, o.files, o.daily, o.html} {
		if asked {
			answers++
		}
	}
	switch err := o.finder.Query.Validate(); {
	case err != nil:
		return fmt.Errorf("%w; give each as an argument of its own, as in: finder com example.org", err)
	case answers > 1:
		return errors.New("-hosts, -files, -daily and -html are different answers; ask for one of them")
	case o.html && o.finder.JSON:
		return errors.New("-html and -json are two formats; ask for one of them")
	case o.finder.Group != nil && (o.hosts || o.files):
		return errors.New("-by groups totals, so it does not go with -hosts or -files")
	case o.list == "-" && o.allow == "-":
		return errors.New("-f and -allow cannot both read standard input")
	}
	return nil
}

// single defines a flag that may be given only once.
func single(name, usage string, set func(string) error) {
	given := false
	flag.Func(name, usage, func(text string) error {
		if given {
			return errors.New("it can be given only once")
		}
		given = true
		return set(text)
	})
}

// setText refuses an empty value, which is most likely a shell variable that is not set.
func setText(field *string) func(string) error {
	return func(text string) error {
		if *field = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

// parseSince reads a length of time before now, or a date on the local clock.
func parseSince(text string) (time.Time, error) {
	layouts := []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339}
	for _, layout := range layouts {
		if date, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return date, nil
		}
	}
	period, err := report.ParsePeriod(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w, or a date, such as 2027-01-31", err)
	}
	return time.Now().Add(-period), nil
}
