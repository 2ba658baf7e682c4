package config

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
	"github.com/urltrack/urltrack/render"
	"github.com/urltrack/urltrack/report"
)

// CrawlFlags are the flags that the crawl commands share. Their fields are ready
// once Parse has returned.
type CrawlFlags struct {
	URLs    []string         // the starts: as typed, or those of files in the Client's Mount
	URL     string           // the first of them; "" if none was given
	Crawler urltrack.Crawler // with a Client that logs to slog's default
	Output  report.CrawlOutput

	set                           *flag.FlagSet
	ownFormats                    []string
	include, exclude              patterns
	headers                       []string
	base, ignore                  string
	tls                           tlsFiles
	allowPrivate, render, offline bool
}

// NewCrawlFlags defines the flags in a set, to which a command may add its own. It
// may also name formats that it handles itself.
func NewCrawlFlags(set *flag.FlagSet, ownFormats ...string) *CrawlFlags {
	client := &urltrack.Client{Logger: slog.Default()}
	f := &CrawlFlags{Crawler: urltrack.Crawler{Client: client}, set: set, ownFormats: ownFormats}
	c := &f.Crawler
	set.IntVar(&c.MaxDepth, "depth", 10, "most clicks from the start: 0 is the start page alone, -1 is no limit")
	set.IntVar(&c.MaxPages, "max-pages", 100_000, "most pages to request; -1 is no limit")
	set.IntVar(&client.PerHost, "per-host", 8, "most requests at a time to a host")
	set.DurationVar(&client.Delay, "delay", 0, "least time between requests to a host, such as 500ms")
	set.Func("include", "follow only URLs that match this `regexp`; may be repeated", f.include.add)
	set.Func("exclude", "request no URLs that match this `regexp`; may be repeated", f.exclude.add)
	set.BoolVar(&c.Subdomains, "subdomains", false, "crawl the hosts under the start's too")
	set.BoolVar(&c.NoParent, "no-parent", false, "keep below the start's folder")
	set.BoolVar(&c.Sitemaps, "sitemaps", false, "also take pages from the site's sitemaps, and mark those that nothing links")
	set.BoolVar(&c.Check, "check", false,
		"verify every link, picture, script, style sheet and fragment; exit 3 if one is broken, 4 if part of the site went unchecked")
	set.StringVar(&f.base, "base", "",
		"the `URL` at which the folder will be served; that site is sent nothing (default what its sitemap or index page says)")
	set.BoolVar(&f.offline, "offline", false, "with a folder, request nothing from other sites")
	set.StringVar(&f.ignore, "ignore", "",
		"with -check, do not fail for the links in `FILE`: URLs, regexps, or the lines of an earlier run")
	set.Func("header", "send this `\"Name: value\"`, or each line of @FILE, to the start's host alone; may be repeated",
		func(header string) error {
			f.headers = append(f.headers, header) // checked later, as package flag would print a bad one
			return nil
		})
	set.StringVar(&client.UserAgent, "user-agent", "", "User-Agent `header` (default names urltrack)")
	set.BoolVar(&c.IgnoreRobots, "ignore-robots", false, "disregard robots.txt and nofollow")
	set.BoolVar(&c.FollowActions, "follow-actions", false, "request links such as /logout and /delete even when signed in")
	set.BoolVar(&f.allowPrivate, "allow-private", false, "let any host have a private address")
	set.StringVar(&f.tls.ca, "ca", "", "also trust the certificate authorities in this PEM `FILE`")
	set.StringVar(&f.tls.cert, "cert", "", "offer the client certificate in this PEM `FILE`")
	set.StringVar(&f.tls.key, "key", "", "the `FILE` with that certificate's key (default the same)")
	set.StringVar(&client.CacheDir, "cache", "", "keep pages in `DIR`, so that the next run asks only for what has changed")
	set.BoolVar(&f.render, "render", false, "run each page's scripts in Chromium, for sites that scripts build")
	formats := strings.Join(append([]string{"json, tree, sitemap, html, csv, links, pages, markdown"}, ownFormats...), ", ")
	set.StringVar(&f.Output.Format, "format", "", "one of "+formats+" (default json; links with -check)")
	set.StringVar(&f.Output.Content, "content", "", "with -format markdown, the `CSS` selector of the main content")
	set.StringVar(&f.Output.Dir, "o", "", "write to files in `DIR`, not to standard output")
	return f
}

// Parse reads a command's arguments, in which flags may follow the URLs. Its error
// is the user's mistake. Without a URL, the Client trusts no host unless
// -allow-private is given, as URLs will then come from strangers.
func (f *CrawlFlags) Parse(args []string) error {
	if name := repeatedFlag(f.set, args, "include", "exclude", "header"); name != "" {
		return fmt.Errorf("-%s can be given only once", name)
	}
	var urls []string
	for {
		if err := f.set.Parse(args); err != nil {
			return err
		}
		if f.set.NArg() == 0 {
			break
		}
		urls, args = append(urls, f.set.Arg(0)), f.set.Args()[1:]
	}
	c := &f.Crawler
	switch {
	case c.MaxDepth < urltrack.NoLimit:
		return errors.New("-depth must be 0 or more, or -1 for no limit")
	case c.MaxPages < urltrack.NoLimit || c.MaxPages == 0:
		return errors.New("-max-pages must be 1 or more, or -1 for no limit")
	case c.Client.PerHost < 1 || c.Client.Delay < 0:
		return errors.New("-per-host must be 1 or more, and -delay cannot be negative")
	case len(urls) == 0 &&
		(f.Output.Dir != "" || f.headers != nil || f.base != "" || f.offline || f.ignore != "" || f.Output.Content != ""):
		return errors.New("each of -o, -header, -base, -offline, -ignore and -content needs something to crawl")
	}
	var err error
	if c.Client.Transport, err = f.tls.transport(); err != nil {
		return err
	}
	if c.MaxDepth == 0 {
		c.MaxDepth = urltrack.StartPageOnly
	}
	if f.Scope() != "" || f.offline {
		c.Verify = func(u *url.URL) bool { return !f.isExcluded(u) }
		c.Follow = func(u *url.URL) bool { return (f.include == nil || f.include.match(u)) && !f.exclude.match(u) }
	}
	if f.allowPrivate {
		c.Client.Reach = urltrack.ReachAny
	} else if len(urls) == 0 {
		c.Client.Reach = urltrack.ReachPublic
	}
	if err := f.chooseFormat(len(urls) > 0); err != nil || len(urls) == 0 {
		return err
	}
	if err := f.setTargets(urls); err != nil {
		return err
	}
	f.URL = f.URLs[0]
	return cmp.Or(f.checkContent(), f.readIgnoreList(), f.setHeaders())
}

func (f *CrawlFlags) checkContent() error {
	switch {
	case f.Output.Content == "":
		return nil
	case f.Output.Format != "markdown":
		return errors.New("-content is for -format markdown")
	}
	return urltrack.CheckSelector(f.Output.Content)
}

func (f *CrawlFlags) readIgnoreList() error {
	switch {
	case f.ignore == "":
		return nil
	case !f.Crawler.Check:
		return errors.New("-ignore is for -check; -exclude leaves pages out of a crawl")
	}
	text, err := os.ReadFile(f.ignore)
	if err != nil {
		return fmt.Errorf("-ignore: %w", err)
	}
	if f.Output.Ignore, err = report.ParseIgnoreList(string(decodeText(text))); err != nil {
		return fmt.Errorf("%s: %w", f.ignore, err)
	}
	return nil
}

func (f *CrawlFlags) chooseFormat(hasURL bool) error {
	switch format := &f.Output.Format; {
	case *format == "" && f.Crawler.Check && hasURL:
		*format = "links"
	case *format == "":
		*format = "json"
	case !slices.Contains(f.ownFormats, *format):
		return report.CheckCrawlFormat(*format)
	}
	return nil
}

// StartBrowser gives the Client a browser if -render was given. It fails if there
// is no Chromium. The caller calls stop when it has done crawling.
func (f *CrawlFlags) StartBrowser(ctx context.Context) (stop func(), err error) {
	if !f.render {
		return func() {}, nil
	}
	browser := &render.Browser{Skip: f.excludes}
	if err := browser.Start(ctx); err != nil {
		return nil, err
	}
	f.Crawler.Client.Render = browser
	return func() { browser.Close() }, nil
}

// excludes reports whether -exclude or -offline rules a URL out.
func (f *CrawlFlags) excludes(link string) bool {
	u, err := url.Parse(link)
	return err == nil && f.isExcluded(u)
}

func (f *CrawlFlags) isExcluded(u *url.URL) bool {
	return f.exclude.match(u) || f.offline && u.Host != "" && !weburl.Twins(u.Host, weburl.Split(f.URL).Host)
}

// Scope describes -include and -exclude, which as functions in a Crawler cannot
// be compared. It is "" without them.
func (f *CrawlFlags) Scope() string {
	if f.include == nil && f.exclude == nil {
		return ""
	}
	return fmt.Sprintf("include %q exclude %q", f.include, f.exclude)
}

// setHeaders gives the headers to the host and port of the URLs.
func (f *CrawlFlags) setHeaders() error {
	start, err := weburl.Parse(f.URL)
	if err != nil || f.headers == nil {
		return err
	}
	for _, other := range f.URLs {
		if other, _ := weburl.Parse(other); weburl.Split(other).Host != weburl.Split(start).Host {
			return errors.New("-header is for one host, so that no secret goes to another; crawl each host by itself")
		}
	}
	header := http.Header{}
	for _, value := range f.headers {
		if file, ok := strings.CutPrefix(value, "@"); ok {
			err = readHeaders(header, file)
		} else if !addHeader(header, value) {
			err = errors.New(`-header must be "Name: value" or @FILE`)
		}
		if err != nil {
			return err
		}
	}
	if u := weburl.Std(start); u.Port() != "" {
		f.Crawler.Client.Header = map[string]http.Header{u.Host: header}
	} else {
		f.Crawler.Client.Header = map[string]http.Header{u.Host + ":80": header, u.Host + ":443": header}
	}
	return nil
}

// readHeaders adds those in a file. Its errors do not show them.
func readHeaders(header http.Header, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("-header: %w", err)
	}
	text = decodeText(text)
	if len(bytes.TrimSpace(text)) == 0 {
		return fmt.Errorf("-header: %s is empty", file)
	}
	for i, line := range lineEnd().Split(string(text), -1) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !addHeader(header, line) {
			return fmt.Errorf(`-header: %s:%d is not "Name: value"`, file, i+1)
		}
	}
	return nil
}

var lineEnd = lazy.Regexp(`\r\n?|\n`)

func addHeader(header http.Header, line string) (valid bool) {
	name, value, ok := strings.Cut(line, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	if earlier := header.Get(name); name == "Cookie" && earlier != "" { // servers read only one
		header.Set(name, earlier+"; "+value)
	} else {
		header.Add(name, value)
	}
	return ok && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

// patterns holds the values of a flag that may be repeated.
type patterns []*regexp.Regexp

func (p *patterns) add(pattern string) error {
	re, err := regexp.Compile(pattern)
	if err == nil {
		*p = append(*p, re)
	}
	return err
}

func (p patterns) match(u *url.URL) bool {
	return len(p) > 0 && slices.ContainsFunc(p, func(re *regexp.Regexp) bool { return re.MatchString(u.String()) })
}
