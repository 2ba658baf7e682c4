// Package mdscan reads a Markdown file as GitHub shows it: CommonMark with tables,
// footnotes, bare URLs and an id for each heading.
package mdscan

import (
	"bytes"
	"html"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var (
	frontMatter = lazy.Regexp(`(?s)^(?:---[ \t]*\n[\w#"'].*?\n(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)
	htmlHeading = lazy.Regexp(`(?is)<h[1-6][\s>].*?</h[1-6]>`)
	anyTag      = lazy.Regexp(`<[^>]*>`)
)

// A scan is one file on its way into an Outline.
type scan struct {
	*htmlscan.Outline
	source []byte
	lines  htmlscan.LineCounter
	slugs  map[string]int // how often each has been repeated
	html   htmlscan.Outline
}

// Scan fills o with a file's first heading, links, pictures and anchors, and their lines.
func Scan(o *htmlscan.Outline, body []byte, contentType string) {
	o.Reset()
	source := htmlscan.Decode(body, contentType)
	if bytes.IndexByte(source, '\r') >= 0 {
		source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if matter := frontMatter().Find(source); matter != nil { // the lines stay, so that later ones keep their numbers
		source = append(bytes.Repeat([]byte("\n"), bytes.Count(matter, []byte("\n"))), source[len(matter):]...)
	}
	s := scan{Outline: o, source: source, lines: htmlscan.LineCounter{Text: source}, slugs: map[string]int{}}
	s.Anchors = append(s.Anchors, []byte("readme")) // the box round a folder's README
	s.html.Want = htmlscan.Extras{Resources: true, Lines: true}
	_ = ast.Walk(parse(source), s.visit) // visit never fails
}

func (s *scan) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.Heading:
		s.addHeading(string(s.appendText(nil, n)))
	case *ast.Link:
		s.Links, s.Lines.Links = append(s.Links, destination(n.Destination)), append(s.Lines.Links, s.lineOf(n, n.Destination))
	case *ast.Image:
		s.Resources = append(s.Resources, destination(n.Destination))
		s.Lines.Resources = append(s.Lines.Resources, s.lineOf(n, n.Destination))
		return ast.WalkSkipChildren, nil // they are its alt text
	case *ast.AutoLink:
		if n.AutoLinkType == ast.AutoLinkURL {
			s.Links, s.Lines.Links = append(s.Links, n.URL(s.source)), append(s.Lines.Links, s.lineOf(n, n.Label(s.source)))
		}
	case *ast.RawHTML:
		s.addHTML(n.Segments, text.Segment{})
	case *ast.HTMLBlock:
		s.addHTML(n.Lines(), n.ClosureLine)
	}
	return ast.WalkContinue, nil
}

// lineOf returns the line on which a link's destination is written, which for a
// reference is that of its definition.
func (s *scan) lineOf(link ast.Node, destination []byte) int {
	offset := cap(s.source) - cap(destination)
	if len(destination) == 0 || offset < 0 || offset >= len(s.source) || &s.source[offset] != &destination[0] { // so it is a copy
		offset = max(link.Pos(), 0)
	}
	return s.lines.At(offset)
}

// destination returns a link's URL. A backslash in it is no slash, as it is in HTML, and a
// fragment that asks for a line of the source names no heading.
func destination(written []byte) []byte {
	url := unescape(written)
	if bytes.IndexByte(url, '\\') >= 0 {
		url = bytes.ReplaceAll(url, []byte(`\`), []byte("%5C"))
	}
	if i := bytes.Index(url, []byte("?plain=1#L")); i >= 0 {
		return url[:i+len("?plain=1")]
	}
	return url
}

func unescape(written []byte) []byte {
	if bytes.IndexByte(written, '&') < 0 && bytes.IndexByte(written, '\\') < 0 {
		return written
	}
	return util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(written)))
}

func (s *scan) addHTML(lines *text.Segments, closing text.Segment) {
	if lines.Len() == 0 {
		return
	}
	markup := lines.Value(s.source)
	if closing.Len() > 0 {
		markup = append(markup, closing.Value(s.source)...)
	}
	s.html.Scan(markup, "text/html; charset=utf-8")
	before := s.lines.At(lines.At(0).Start) - 1
	for i, link := range s.html.Links {
		s.Links, s.Lines.Links = append(s.Links, link), append(s.Lines.Links, before+s.html.Lines.Links[i])
	}
	for i, file := range s.html.Resources {
		s.Resources, s.Lines.Resources = append(s.Resources, file), append(s.Lines.Resources, before+s.html.Lines.Resources[i])
	}
	s.Anchors = append(s.Anchors, s.html.Anchors...)
	for _, heading := range htmlHeading().FindAll(markup, -1) {
		s.addHeading(html.UnescapeString(string(bytes.TrimSpace(anyTag().ReplaceAll(heading, nil)))))
	}
}

func (s *scan) addHeading(title string) {
	if s.Title == "" {
		s.Title = title
	}
	slug := strings.Map(slugRune, title)
	id := slug
	for _, taken := s.slugs[id]; taken; _, taken = s.slugs[id] {
		s.slugs[slug]++
		id = slug + "-" + strconv.Itoa(s.slugs[slug])
	}
	s.slugs[id], s.Anchors = 0, append(s.Anchors, []byte(weburl.UserContent+id))
}

// slugRune gives what a character of a heading is in its id, or -1 for nothing.
func slugRune(r rune) rune {
	switch {
	case r == ' ' || r == '-':
		return '-'
	case unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
		return unicode.ToLower(r)
	}
	return -1
}

// appendText appends the text that a node shows.
func (s *scan) appendText(shown []byte, parent ast.Node) []byte {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			if n.IsRaw() {
				shown = append(shown, n.Value(s.source)...)
			} else {
				shown = append(shown, unescape(n.Value(s.source))...)
			}
		case *ast.AutoLink:
			shown = append(shown, n.Label(s.source)...)
		case *ast.Image:
		default:
			shown = s.appendText(shown, n)
		}
	}
	return shown
}
