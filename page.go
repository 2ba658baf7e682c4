package urltrack

import (
	"net/http"

	"github.com/urltrack/urltrack/internal/htmlscan"
	"github.com/urltrack/urltrack/internal/pagetext"
	"github.com/urltrack/urltrack/internal/transport"
	"github.com/urltrack/urltrack/internal/weburl"
)

// A Page is a fetched document. One from [Client.Get] or Crawler.OnPage is the
// caller's to keep. One passed to a [Counter] is valid only during that call,
// because its Body is then reused; what its methods return may be kept.
//
// The methods read the page anew on each call and are safe for concurrent use.
// They take a page without a Content-Type for HTML.
type Page struct {
	URL    string // after redirects
	Status int
	Header http.Header
	Body   []byte // decompressed, and in the page's own charset

	// Rendered says that Body is the page as its scripts left it, by Client.Render.
	Rendered bool

	// A Crawler sets these.
	From      string // the page whose link led here; "" for the start page
	Depth     int    // clicks from the start when it was fetched; the tree may find fewer
	NoIndex   bool   // the page asks not to be indexed
	Canonical string // the URL the page names as its own, if another

	findings *pagetext.Findings // where a TermCounter notes its matches for a Result; may be nil
}

func newPage(resp *transport.Response) *Page {
	return &Page{URL: resp.URL, Status: resp.Status, Header: resp.Header, Body: resp.Body, Rendered: resp.Rendered}
}

// Title returns the title of an HTML page, or "".
func (p *Page) Title() string { return htmlscan.Title(p.Body, p.contentType()) }

// Links returns the http and https URLs that an HTML page leads to by <a>,
// <area>, frames and a meta refresh. They are resolved as a browser does, and
// each comes once, in document order.
func (p *Page) Links() []string {
	outline := p.outline()
	base := weburl.Base(weburl.Resolve("", p.URL), outline.Base)
	var links []string
	seen := map[string]bool{}
	for _, ref := range outline.Links {
		if link := weburl.Resolve(base, string(ref)); weburl.IsWeb(link) && !seen[link] {
			seen[link] = true
			links = append(links, link)
		}
	}
	return links
}

// Text returns, in UTF-8, the title and visible text of an HTML page with single
// spaces between words, or the whole of a page in plain text, JSON or XML.
// For any other type it returns "". Scripts and style sheets apply only if it is Rendered,
// but an element with the hidden attribute or style="display:none" is left out.
func (p *Page) Text() string { return pagetext.Line(p.Body, p.contentType()) }

// Blocks returns the visible text of an HTML page without its title: a paragraph,
// heading, item, cell or <pre> at a time. A <pre> keeps its white space. Of other
// text it returns the parts between blank lines.
func (p *Page) Blocks() []string { return pagetext.Blocks(p.Body, p.contentType()) }

func (p *Page) contentType() string { return p.Header.Get("Content-Type") }

func (p *Page) outline() (o htmlscan.Outline) {
	o.Scan(p.Body, p.contentType())
	return o
}
