package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

var crawlFormats = map[string]struct {
	write    func(io.Writer, *urltrack.PageNode) error // nil if it is written as the pages arrive
	file     string
	hasLinks bool // it shows the broken ones
}{
	"json":     {CrawlJSON, "crawl.json", true},
	"tree":     {CrawlText, "crawl.txt", true},
	"html":     {CrawlHTML, "crawl.html", true},
	"links":    {CrawlLinks, "links.txt", true},
	"sitemap":  {Sitemap, "sitemap.xml", false},
	"csv":      {CrawlCSV, "crawl.csv", false},
	"pages":    {nil, "pages.jsonl", false},
	"markdown": {nil, "", false},
}

// CheckCrawlFormat returns an error unless CrawlOutput knows a format.
func CheckCrawlFormat(format string) error {
	if _, ok := crawlFormats[format]; !ok {
		return fmt.Errorf("the format must be json, tree, sitemap, html or csv for the whole tree, or links, pages or markdown, not %q", format)
	}
	return nil
}

// A CrawlOutput is what a command prints of a crawl: the result, and messages
// that say what was left out and which flag would change that.
type CrawlOutput struct {
	Format string      // json, tree, sitemap, html, csv, links, pages or markdown
	Dir    string      // if set, the result goes in a file there
	Stdout io.Writer   // takes the result if Dir is not set; the default is os.Stdout
	Log    *log.Logger // takes the messages; the default is the standard logger

	Content string      // for markdown, the selector of the main content; the default is to find it
	Folder  string      // the path of the folder that is mounted, if any, which is put before each File
	Ignore  *IgnoreList // the findings that do not count; the default is none
}

// Run calls crawl, which is to use c, and writes its tree, even a partial one.
// It first sets the hooks of c and its Client that the output needs.
//
// It returns crawl's error if there is one. With Check set, a stop is no error of its
// own, and the error may be [ErrBrokenLinks] or [ErrUnchecked].
func (o CrawlOutput) Run(c *urltrack.Crawler, crawl func() (*urltrack.PageNode, error)) error {
	if err := CheckCrawlFormat(o.Format); err != nil {
		return err
	}
	if o.Stdout == nil {
		o.Stdout = os.Stdout
	}
	if o.Log == nil {
		o.Log = log.Default()
	}
	if o.Dir != "" { // better to fail now than after a long crawl
		if err := os.MkdirAll(o.Dir, 0o777); err != nil {
			return err
		}
	}
	write := o.write
	switch o.Format {
	case "markdown":
		pages := &MarkdownWriter{Out: o.Stdout, Dir: o.Dir, Content: o.Content}
		c.OnPage, write = pages.Page, func(*urltrack.PageNode) error { return o.sayUnmatched(pages) }
	case "pages":
		stream, err := o.streamPages(c)
		if err != nil {
			return err
		}
		defer stream.discard()
		write = stream.finish
	}
	load := measureLoad(c)

	root, crawlErr := crawl()
	if c.Check && errors.Is(crawlErr, context.Canceled) {
		if crawlErr = nil; root == nil {
			return fmt.Errorf("%w: the crawl was stopped", ErrUnchecked)
		}
	}
	if root == nil {
		return crawlErr
	}
	o.prepare(root)
	o.describe(root)
	if load.wasTheLimit() {
		o.Log.Printf("the limit of %d requests at a time set the pace; if the site can take more, raise -per-host", load.limit)
	}
	if err := write(root); errors.Is(err, ErrIncompleteCrawl) {
		o.Log.Print(err)
	} else if err != nil {
		return err
	} else if o.Dir != "" {
		o.Log.Print("wrote ", o.path())
	}
	if crawlErr != nil || !root.Checked {
		return crawlErr
	}
	return o.verdict(root)
}

// prepare gives files their paths, and takes out the findings that are ignored.
func (o CrawlOutput) prepare(root *urltrack.PageNode) {
	for page := range root.All() {
		if page.File != "" {
			page.File = filepath.ToSlash(filepath.Join(o.Folder, page.File))
		}
	}
	if o.Ignore == nil {
		return
	}
	ignored, unused := o.Ignore.Apply(root)
	var lines []string
	for _, line := range unused {
		lines = append(lines, strconv.Itoa(line))
	}
	switch message := "ignored " + webpage.Count(ignored, "link"); len(unused) {
	case 0:
		o.Log.Print(message)
	case 1:
		o.Log.Printf("%s; 1 entry of the list no longer applies: line %d", message, unused[0])
	default:
		o.Log.Printf("%s; %s entries of the list no longer apply: lines %s", message, webpage.Number(len(unused)), firstFew(lines))
	}
}

// sayUnmatched names the pages that Content left out. If that is all of them, it is an error.
func (o CrawlOutput) sayUnmatched(pages *MarkdownWriter) error {
	urls := pages.Unmatched()
	switch {
	case len(urls) > 0 && !pages.hasWritten:
		return fmt.Errorf("-content %q matches nothing in any page", o.Content)
	case len(urls) > 0:
		o.Log.Printf("left out %s in which -content matches nothing: %s", webpage.Count(len(urls), "page"), firstFew(urls))
	}
	return nil
}

func (o CrawlOutput) path() string { return filepath.Join(o.Dir, crawlFormats[o.Format].file) }

func (o CrawlOutput) write(root *urltrack.PageNode) error {
	write := crawlFormats[o.Format].write
	switch {
	case o.Dir == "":
		return write(o.Stdout, root)
	case o.Format == "sitemap":
		return SitemapDir(o.Dir, root)
	}
	return atomicfile.Write(o.path(), func(w io.Writer) error { return write(w, root) })
}

// A pageStream is where the format "pages" goes while the crawl runs. A file gets
// its name only at the end, so that a crawl which fails leaves the old one.
type pageStream struct {
	file *os.File // nil for standard output
	path string
}

func (o CrawlOutput) streamPages(c *urltrack.Crawler) (stream pageStream, err error) {
	w := o.Stdout
	if o.Dir != "" {
		if stream.file, err = os.Create(o.path() + ".part"); err != nil {
			return stream, err
		}
		w, stream.path = stream.file, o.path()
	}
	c.OnPage = PageLines(w)
	return stream, nil
}

func (s pageStream) finish(*urltrack.PageNode) error {
	if s.file == nil {
		return nil
	}
	if err := s.file.Close(); err != nil {
		return err
	}
	return os.Rename(s.file.Name(), s.path)
}

func (s pageStream) discard() {
	if s.file != nil && s.file.Close() == nil { // so it was not finished
		os.Remove(s.file.Name())
	}
}
