// Package mdscan finds the links and anchors of a Markdown file as GitHub shows it: CommonMark
// with tables, footnotes, bare URLs and an id for each heading.
//
// It builds no tree. One pass over the lines finds the stretches of text and the link
// definitions, and a second reads those stretches. Tests hold its findings to goldmark's.
package mdscan

import (
	"bytes"
	"html"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Dialect is a kind of Markdown.
type Dialect int

const (
	GitHub Dialect = iota
	// MDX has no indented code, and reads Markdown between tags. Its imports, exports and
	// {expressions} hold no links. A heading may end in its own id, as {#id}.
	MDX
)

var (
	frontMatter = lazy.Regexp(`(?s)^(?:---[ \t]*\n[\w#"'].*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)
	htmlHeading = lazy.Regexp(`(?is)<h[1-6][\s>].*?</h[1-6]>`)
	anyTag      = lazy.Regexp(`<[^>]*>`)
	ownID       = lazy.Regexp(`\{(?:/\*\s*)?#([^\s{}*]+)\s*(?:\*/)?\}\s*$`)
)

// A scan is one file on its way into an Outline.
type scan struct {
	*htmlscan.Outline
	isMDX  bool
	source []byte
	isCopy bool // source may be changed
	lines  htmlscan.LineCounter
	ids    []byte // holds the anchors of the headings

	// These are kept for the next file.
	blocks      []block
	definitions map[string]target // by normal label
	slugs       map[string]int    // how often each has been repeated
	html        htmlscan.Outline
	brackets    []bracket
	label, show []byte
}

// A target is where a link leads, and the line on which that is written.
type target struct {
	url  []byte
	line int
}

var scans = sync.Pool{New: func() any { return &scan{definitions: map[string]target{}, slugs: map[string]int{}} }}

// Scan fills o with a file's first heading, links, pictures and anchors, and their lines.
// The line of a reference is that of its definition.
func Scan(o *htmlscan.Outline, body []byte, contentType string, dialect Dialect) {
	o.Reset()
	s := scans.Get().(*scan)
	s.Outline, s.isMDX, s.source, s.isCopy = o, dialect == MDX, htmlscan.Decode(body, contentType), false
	if bytes.IndexByte(s.source, '\r') >= 0 {
		s.source = bytes.ReplaceAll(bytes.ReplaceAll(s.source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	start := 0
	if len(s.source) > 0 && (s.source[0] == '-' || s.source[0] == '+') {
		start = len(frontMatter().Find(s.source))
	}
	s.lines, s.html.Want = htmlscan.LineCounter{Text: s.source}, htmlscan.Extras{Resources: true, Lines: true}
	s.Anchors = append(s.Anchors, []byte("readme")) // the box round a folder's README

	s.findBlocks(start)
	for _, b := range s.blocks {
		switch b.kind {
		case heading:
			s.readHeading(b.start, b.end)
		case htmlBlock:
			s.readHTMLBlock(b.start, b.end)
		case tableRow:
			s.readRow(b)
		default:
			s.readInline(b.start, b.end, nil)
		}
	}
	clear(s.definitions)
	clear(s.slugs)
	s.Outline, s.source, s.lines, s.ids, s.blocks = nil, nil, htmlscan.LineCounter{}, nil, s.blocks[:0]
	scans.Put(s)
}

// blank turns a part of the source into spaces, and keeps its line ends.
func (s *scan) blank(start, end int) {
	if !s.isCopy {
		s.source, s.isCopy = bytes.Clone(s.source), true
	}
	for i := start; i < end; i++ {
		if s.source[i] != '\n' {
			s.source[i] = ' '
		}
	}
}

func (s *scan) addLink(to target) {
	s.Links, s.Lines.Links = append(s.Links, to.url), append(s.Lines.Links, to.line)
}

func (s *scan) addResource(to target) {
	s.Resources, s.Lines.Resources = append(s.Resources, to.url), append(s.Lines.Resources, to.line)
}

// readTags takes the links and anchors from some HTML.
func (s *scan) readTags(start, end int) {
	if bytes.IndexByte(s.source[start:end], '=') < 0 { // so it has no attribute
		return
	}
	s.html.Scan(s.source[start:end], "text/html")
	before := s.lines.At(start) - 1
	for i, link := range s.html.Links {
		s.addLink(target{link, before + s.html.Lines.Links[i]})
	}
	for i, file := range s.html.Resources {
		s.addResource(target{file, before + s.html.Lines.Resources[i]})
	}
	s.Anchors = append(s.Anchors, s.html.Anchors...)
}

func (s *scan) readHTMLBlock(start, end int) {
	s.readTags(start, end)
	if markup := s.source[start:end]; bytes.Contains(markup, []byte("</h")) || bytes.Contains(markup, []byte("</H")) {
		for _, heading := range htmlHeading().FindAll(markup, -1) {
			s.addHeading([]byte(html.UnescapeString(string(bytes.TrimSpace(anyTag().ReplaceAll(heading, nil))))))
		}
	}
}

// readRow reads each cell of a table's row by itself. Those past the header's are not shown.
func (s *scan) readRow(row block) {
	for start, end := range cells(s.source, row.start, row.end) {
		if row.columns--; row.columns >= 0 {
			s.readInline(start, end, nil)
		}
	}
}

func (s *scan) readHeading(start, end int) {
	if s.isMDX {
		if at := ownID().FindSubmatchIndex(s.source[start:end]); at != nil {
			s.Anchors = append(s.Anchors, s.source[start+at[2]:start+at[3]])
			end = start + len(bytes.TrimRight(s.source[start:start+at[0]], ` \`))
		}
	}
	s.show = append(s.show[:0], s.source[start:end]...)
	s.readInline(start, end, s.show)
	title := s.show[:0]
	for _, c := range s.show {
		if c != hidden {
			title = append(title, c)
		}
	}
	s.addHeading(title)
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
