package office

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

const manifest = "META-INF/manifest.xml"

func isODF(names []string) bool {
	hasAny := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(names, part) })
	}
	return hasAny("mimetype", manifest) &&
		hasAny("content.xml", "styles.xml", "meta.xml", "settings.xml", "manifest.rdf", "encrypted-package")
}

func (d *document) readODF(names []string) error {
	encrypted := false
	d.archive.Part(manifest, func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			encrypted = encrypted || t.kind == start && t.name == "encryption-data"
			return nil
		})
	})
	if encrypted {
		return fault.ErrPassword
	}
	for _, name := range names {
		switch base := path.Base(name); {
		case base == "content.xml" || base == "styles.xml": // the latter has the headers and footers
			d.content(name, (&odfPart{document: d}).handle)
		case name == "meta.xml":
			d.content(name, d.handleMeta)
		case name == base && strings.HasPrefix(name, "Object"):
			d.archive.Embedded(name)
		}
	}
	return nil
}

// handleMeta adds the properties that are fetched: a template, and a page to load after a while.
func (d *document) handleMeta(t *token) error {
	if t.kind == start && (t.name == "template" || t.name == "auto-reload") {
		d.AddLink(t.attr("href"))
	}
	return nil
}

// An odfPart is the content or the styles of a document, or of one inside it.
type odfPart struct {
	*document
	repeats []repeat // the rows and cells that are open and stand for several
}

type repeat struct {
	depth, times int
	start, links int // how much text and how many links came before it
}

func (p *odfPart) handle(t *token) error {
	if t.kind == text {
		p.Bytes = append(p.Bytes, t.text...)
		return nil
	}
	switch t.name {
	case "span", "meta", "soft-page-break", "bookmark", "bookmark-start", "bookmark-end", "annotation-end",
		"change", "change-start", "change-end", "reference-mark", "reference-mark-start", "reference-mark-end":
		return nil // these may come inside a word
	case "a":
		if t.kind == start {
			p.linkElement(t.depth, t.attr("href"))
		}
		return nil
	}
	if p.Separate(); t.kind == start {
		return p.start(t)
	}
	if last := len(p.repeats) - 1; last >= 0 {
		if r := p.repeats[last]; r.depth == t.depth {
			p.repeats = p.repeats[:last]
			return p.repeat(r)
		}
		p.BreakParagraph()
	} else if name := t.name; name == "p" || name == "h" || name == "table-cell" {
		return p.EndParagraph()
	}
	return nil
}

func (p *odfPart) start(t *token) error {
	times := ""
	switch t.name {
	case "tracked-changes", "binary-data", "scripts", "title", "desc":
		t.skip()
	case "header", "footer", "header-left", "footer-left", "header-first", "footer-first":
		if t.attr("display") == "false" {
			t.skip()
		}
	case "event-listener", "button", "area-rectangle", "area-circle", "area-polygon":
		p.linkElement(t.depth, t.attr("href"))
	case "text", "textarea", "combobox", "formatted-text": // a form's fields, among others
		p.Write(cmp.Or(t.attr("current-value"), t.attr("value")))
		p.Separate()
	case "table-row":
		times = t.attr("number-rows-repeated")
	case "table-cell":
		times = t.attr("number-columns-repeated")
		p.linkElement(t.depth, linked.FormulaTargets(t.attr("formula"), t.attr("string-value"))...)
	default: // a linked picture, object, section or sheet
		if source := t.attr("href"); linked.IsURL(source) {
			p.AddLink(source)
		}
	}
	if times == "" {
		return nil
	}
	if n, _ := strconv.ParseInt(times, 10, 32); n > 1 {
		p.repeats = append(p.repeats, repeat{t.depth, int(n), len(p.Bytes), len(p.Links)})
	}
	if len(p.repeats) > maxRepeats {
		return errors.New("damaged XML: repeated cells inside one another")
	}
	return nil
}

// maxRepeats is how many repeated rows and cells may be open at once. Two are in a real file.
const maxRepeats = 16

// repeat writes out a row or cell that has just ended as often as it stands for.
func (p *odfPart) repeat(r repeat) error {
	p.BreakParagraph()
	text, links := p.Bytes[r.start:], p.Links[r.links:]
	if len(links) == 0 && (len(bytes.TrimSpace(text)) == 0 || !p.Out.Wants(text)) {
		return nil
	}
	size := int64(len(text) + linked.LinkSize*len(links))
	if err := p.Budget.Grow(size * int64(r.times)); err != nil {
		return err
	}
	for range r.times - 1 {
		shift := len(p.Bytes) - r.start
		p.Bytes = append(p.Bytes, text...)
		for _, link := range links {
			link.Start, link.End = link.Start+shift, link.End+shift
			p.Links = append(p.Links, link)
		}
		if err := p.Account(); err != nil {
			return err
		}
	}
	return nil
}
