package office

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

func isEPUB(names []string) bool {
	return slices.Contains(names, "META-INF/container.xml") && slices.ContainsFunc(names, isPackageFile)
}

func isPackageFile(name string) bool { return strings.EqualFold(path.Ext(name), ".opf") }

func (d *document) readEPUB(names []string) error {
	locked, chapters := d.lockedMembers(), map[string]bool{}
	for _, name := range names {
		if isPackageFile(name) {
			d.content(name, func(t *token) error { return d.manifestItem(t, path.Dir(name), chapters) })
		}
	}
	var err error
	for _, name := range names {
		var read func(io.Reader) error
		switch ext := strings.ToLower(path.Ext(name)); {
		case chapters[name] || ext == ".xhtml" || ext == ".html" || ext == ".htm" || ext == ".svg":
			read = d.readChapter
		case ext == ".css":
			read = d.readStyleSheet
		case ext == ".js" && d.Out.Links != nil && !locked[name]:
			d.archive.Embedded(name)
		}
		if read != nil && locked[name] { // fonts are often scrambled too, which does no harm
			err = fault.Encrypted("encrypted: the book is locked with DRM")
		} else if read != nil {
			d.archive.Part(name, func(r io.Reader) error { return d.End(read(r)) })
		}
	}
	return err
}

func unescapePath(href string) string {
	if name, err := url.PathUnescape(href); err == nil {
		return name
	}
	return href
}

func (d *document) lockedMembers() map[string]bool {
	locked := map[string]bool{}
	d.content("META-INF/encryption.xml", func(t *token) error {
		if t.kind != start || t.name != "CipherReference" {
			return nil
		}
		locked[unescapePath(t.attr("URI"))] = true
		return d.Budget.Hold(len(t.attr("URI")) + entrySize)
	})
	return locked
}

// manifestItem notes a member that is text whatever its name, and adds what is kept outside the book.
func (d *document) manifestItem(t *token, dir string, chapters map[string]bool) error {
	if t.kind != start || t.name != "item" {
		return nil
	}
	href, kind := t.attr("href"), t.attr("media-type")
	if linked.IsURL(href) {
		d.AddLink(href)
	} else if strings.Contains(kind, "html") || strings.Contains(kind, "dtbook") {
		chapters[path.Join(dir, unescapePath(href))] = true
		return d.Budget.Hold(len(dir) + len(href) + entrySize)
	}
	return nil
}

// readChapter reads XHTML as HTML, as books are often not well formed.
func (d *document) readChapter(r io.Reader) error {
	z := html.NewTokenizer(withoutBOM(r))
	z.SetMaxBuf(maxToken)
	z.AllowCDATA(true)
	var tag html.Token
	var inside atom.Atom // the tag that came last, if it was a start tag
	for {
		var err error
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			if err = z.Err(); errors.Is(err, html.ErrBufferExceeded) {
				return errLongText
			} else if err == io.EOF { //nolint:errorlint // a failure may wrap it
				return nil
			}
		case html.TextToken:
			d.chapterText(z.Text(), inside)
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			tag = readTag(z, tag.Attr[:0])
			if inside = tag.DataAtom; kind != html.StartTagToken {
				inside = 0
				z.NextIsNotRawText()
			}
			err = d.chapterTag(tag)
		}
		if err = cmp.Or(err, d.Account()); err != nil {
			return err
		}
	}
}

// readTag is like z.Token, with only the attributes that chapterTag needs, so that most tags allocate nothing.
func readTag(z *html.Tokenizer, attrs []html.Attribute) html.Token {
	name, more := z.TagName()
	for more {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch a := atom.Lookup(bytes.TrimPrefix(key, []byte("xlink:"))); a {
		case atom.Href, atom.Src, atom.Data, atom.Poster, atom.Action, atom.Style, atom.Rel:
			attrs = append(attrs, html.Attribute{Key: a.String(), Val: string(value)})
		}
	}
	return html.Token{DataAtom: atom.Lookup(name), Attr: attrs}
}

func (d *document) chapterText(text []byte, inside atom.Atom) {
	switch inside {
	case atom.Style:
		d.addStyleURLs(text)
	case atom.Script:
		d.AddScript(string(text))
	default:
		d.Bytes = append(d.Bytes, text...)
	}
}

func (d *document) chapterTag(tag html.Token) error {
	if tag.DataAtom == atom.A {
		d.CloseLink()
	}
	for _, a := range tag.Attr {
		switch key := a.Key; {
		case key == "href" && tag.DataAtom == atom.A:
			d.OpenLink(a.Val)
		case key == "href" && tag.DataAtom == atom.Link && !isStyleSheetLink(tag): // the others name vocabularies
		case key == "style":
			d.addStyleURLs([]byte(a.Val))
		case key != "rel" && strings.Contains(a.Val, ":") && !hasPrefix(a.Val, "data:"):
			d.AddLink(a.Val)
		}
	}
	switch tag.DataAtom {
	case atom.A, atom.Abbr, atom.B, atom.Big, atom.Cite, atom.Code, atom.Em, atom.Font, atom.I, atom.Kbd, atom.Mark,
		atom.S, atom.Samp, atom.Small, atom.Span, atom.Strong, atom.Tt, atom.U, atom.Var, atom.Wbr:
		return nil // these may come inside a word
	}
	return d.EndParagraph()
}

func isStyleSheetLink(tag html.Token) bool {
	return slices.ContainsFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "rel" && strings.Contains(a.Val, "stylesheet") })
}

func (d *document) readStyleSheet(r io.Reader) error {
	defer d.Budget.ReleaseTo(d.Budget.Held())
	css, err := d.Budget.ReadBytes(r)
	d.addStyleURLs(css)
	return err
}

// addStyleURLs adds what CSS fetches, with url() or @import.
func (d *document) addStyleURLs(css []byte) {
	for rule := range bytes.SplitSeq(css, []byte(";")) {
		if !bytes.Contains(rule, []byte("://")) || bytes.Contains(rule, []byte("@namespace")) {
			continue
		}
		for _, argument := range strings.Split(strings.ReplaceAll(string(rule), "@import", "url("), "url(")[1:] {
			target := strings.TrimLeft(argument, " \t\r\n\"'")
			if end := strings.IndexAny(target, "\"') \t\r\n"); end >= 0 {
				target = target[:end]
			}
			if linked.IsURL(target) {
				d.AddLink(target)
			}
		}
	}
}
