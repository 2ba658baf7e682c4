// Package mdscan finds the links and anchors of a Markdown file as GitHub shows it: CommonMark
// with tables, footnotes, bare URLs and an id for each heading. goldmark does the parsing.
package mdscan

import (
	"bytes"
	"html"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Dialect is a kind of Markdown.
type Dialect int

// The dialects.
const (
	GitHub Dialect = iota
	// MDX has no indented code, and reads Markdown between tags. Its imports, exports, comments
	// and attributes in braces hold no links. A heading may end in its own id, as {#id}.
	MDX
)

var (
	frontMatter = lazy.Regexp(`(?s)^(?:---[ \t]*\n[\w#"'].*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)
	htmlHeading = lazy.Regexp(`(?is)<h[1-6][\s>].*?</h[1-6]>`)
	anyTag      = lazy.Regexp(`<[^>]*>`)
	ownID       = lazy.Regexp(`\s*\{(?:/\*\s*)?#([^\s{}*]+)\s*(?:\*/)?\}\s*$`)

	escapes = text.NewDecoder()
)

// A scan is one file on its way into an Outline.
type scan struct {
	*htmlscan.Outline
	dialect Dialect
	source  []byte
	lines   htmlscan.LineCounter
	ids     []byte // holds the anchors of the headings

	// These are kept for the next file.
	slugs map[string]int // how often each has been repeated
	html  htmlscan.Outline
	title []byte
}

var scans = sync.Pool{New: func() any { return &scan{slugs: map[string]int{}} }}

// Scan fills o with a file's first heading, links, pictures and anchors, and their lines.
// The line of a reference is that of its definition.
func Scan(o *htmlscan.Outline, body []byte, contentType string, dialect Dialect) error {
	o.Reset()
	source := htmlscan.Decode(body, contentType)
	if bytes.IndexByte(source, '\r') >= 0 {
		source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if matter := frontMatter().Find(source); matter != nil { // the lines stay, so that later ones keep their numbers
		source = append(bytes.Repeat([]byte("\n"), bytes.Count(matter, []byte("\n"))), source[len(matter):]...)
	}
	document, source, err := parse(source, dialect)
	if err != nil {
		return err
	}

	s := scans.Get().(*scan)
	s.Outline, s.dialect, s.source, s.lines = o, dialect, source, htmlscan.LineCounter{Text: source}
	s.html.Want = htmlscan.Extras{Resources: true, Lines: true}
	s.Anchors = append(s.Anchors, []byte("readme")) // the box round a folder's README
	s.visitChildren(document)

	clear(s.slugs)
	s.Outline, s.source, s.lines, s.ids = nil, nil, htmlscan.LineCounter{}, nil
	scans.Put(s)
	return nil
}

func (s *scan) visitChildren(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Heading:
			s.readHeading(n)
		case *ast.Link:
			s.addLink(s.destination(n.Destination), s.lineOf(n, n.Destination))
		case *ast.Image:
			s.addResource(s.destination(n.Destination), s.lineOf(n, n.Destination))
			continue // its children are its alt text
		case *ast.AutoLink:
			s.readAutoLink(n)
		case *ast.RawHTML:
			s.readTags(n.Value.Bytes(s.source), n.Value.Index().Start)
		case *ast.HTMLBlock:
			s.readHTMLBlock(n.Value.Bytes(s.source), n.Value.Segments()[0].Start)
		}
		s.visitChildren(node)
	}
}

func (s *scan) addLink(url []byte, line int) {
	s.Links, s.Lines.Links = append(s.Links, url), append(s.Lines.Links, line)
}

func (s *scan) addResource(url []byte, line int) {
	s.Resources, s.Lines.Resources = append(s.Resources, url), append(s.Lines.Resources, line)
}

// lineOf returns the line on which a link's destination is written.
func (s *scan) lineOf(link ast.Node, destination text.SingleLineValue) int {
	if destination.IsOwned() || destination.IsEmpty() { // so it has no place in the source
		return s.lines.At(max(link.Pos(), 0))
	}
	return s.lines.At(destination.Index().Start)
}

// destination returns a link's URL. A backslash in it is no slash, as it is in HTML, and a
// fragment that asks for a line of the source names no heading.
func (s *scan) destination(written text.SingleLineValue) []byte {
	url := escapes.Decode(written.Bytes(s.source))
	if bytes.IndexByte(url, '\\') >= 0 {
		url = bytes.ReplaceAll(url, []byte(`\`), []byte("%5C"))
	}
	if i := bytes.Index(url, []byte("?plain=1#L")); i >= 0 {
		return url[:i+len("?plain=1")]
	}
	return url
}

// readAutoLink takes a URL in angle brackets, or a bare one whose host is a domain name. It takes no e-mail address.
func (s *scan) readAutoLink(link *ast.AutoLink) {
	url := link.Destination.Bytes(s.source)
	isBare := link.Text.Index() == link.Label.Index()
	if !bytes.HasPrefix(url, []byte("mailto:")) && (!isBare || hasDomain(url)) {
		s.addLink(url, s.lineOf(link, link.Label))
	}
}

// hasDomain reports whether a URL's host has two labels or more, and no underscore in the last two, as GitHub's
// specification asks. goldmark would also take a placeholder such as http://host:port.
func hasDomain(url []byte) bool {
	_, host, _ := bytes.Cut(url, []byte("://"))
	if end := bytes.IndexAny(host, "/?#:"); end >= 0 {
		host = host[:end]
	}
	lastDot := bytes.LastIndexByte(host, '.')
	return lastDot > 0 && bytes.LastIndexByte(host, '_') <= bytes.LastIndexByte(host[:lastDot], '.')
}

// readTags takes the links and anchors from some HTML that starts at an offset.
func (s *scan) readTags(markup []byte, offset int) {
	if bytes.IndexByte(markup, '=') < 0 { // so it has no attribute
		return
	}
	s.html.Scan(markup, "text/html; charset=utf-8")
	before := s.lines.At(offset) - 1
	for i, link := range s.html.Links {
		s.addLink(link, before+s.html.Lines.Links[i])
	}
	for i, file := range s.html.Resources {
		s.addResource(file, before+s.html.Lines.Resources[i])
	}
	s.Anchors = append(s.Anchors, s.html.Anchors...)
}

func (s *scan) readHTMLBlock(markup []byte, offset int) {
	s.readTags(markup, offset)
	if bytes.Contains(markup, []byte("</h")) || bytes.Contains(markup, []byte("</H")) {
		for _, heading := range htmlHeading().FindAll(markup, -1) {
			s.addHeading([]byte(html.UnescapeString(string(bytes.TrimSpace(anyTag().ReplaceAll(heading, nil))))))
		}
	}
}

func (s *scan) readHeading(heading *ast.Heading) {
	s.title = s.appendText(s.title[:0], heading)
	if s.dialect == MDX {
		if at := ownID().FindSubmatchIndex(s.title); at != nil {
			s.Anchors, s.title = append(s.Anchors, bytes.Clone(s.title[at[2]:at[3]])), s.title[:at[0]]
		}
	}
	s.addHeading(s.title)
}

// appendText appends the text that a node shows.
func (s *scan) appendText(shown []byte, parent ast.Node) []byte {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			shown = append(shown, n.Value.Value(s.source)...)
		case *ast.CodeSpan:
			shown = append(shown, n.Value.Value(s.source)...)
		case *ast.AutoLink:
			shown = append(shown, n.Label.Bytes(s.source)...)
		case *ast.Image:
		default:
			shown = s.appendText(shown, n)
		}
	}
	return shown
}

// addHeading adds the id that GitHub gives a heading: its letters, digits and hyphens, numbered if that is taken.
func (s *scan) addHeading(title []byte) {
	if s.Title == "" {
		s.Title = string(title)
	}
	if room := len(weburl.UserContent) + 2*len(title) + len("-9999"); cap(s.ids)-len(s.ids) < room {
		s.ids = make([]byte, 0, max(room, 512))
	}
	anchor := append(s.ids[len(s.ids):], weburl.UserContent...)
	for _, r := range string(title) {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_':
			anchor = append(anchor, byte(r))
		case r == ' ' || r == '-':
			anchor = append(anchor, '-')
		case 'A' <= r && r <= 'Z', r >= utf8.RuneSelf && unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			anchor = utf8.AppendRune(anchor, unicode.ToLower(r))
		}
	}
	slug := string(anchor[len(weburl.UserContent):])
	id := slug
	for _, taken := s.slugs[id]; taken; _, taken = s.slugs[id] {
		s.slugs[slug]++
		id = slug + "-" + strconv.Itoa(s.slugs[slug])
	}
	anchor = append(anchor, id[len(slug):]...)
	s.slugs[id], s.ids, s.Anchors = 0, anchor, append(s.Anchors, anchor)
}
