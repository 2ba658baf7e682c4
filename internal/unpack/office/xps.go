package office

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

func isXPS(names []string) bool {
	hasPart := func(ext string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ext || path.Ext(path.Dir(name)) == ext })
	}
	return hasPart(".fpage") && (hasPart(".fdseq") || hasPart(".fdoc") || hasPart(".rels"))
}

func (d *document) readXPS(names []string) (err error) {
	number := 0
	for _, name := range inNumberOrder(names) {
		if path.Ext(name) == ".fpage" {
			number++
			d.BeginSection("page " + strconv.Itoa(number))
			d.content(name, (&fixedPage{document: d}).handle)
		} else if path.Ext(path.Dir(name)) == ".fpage" {
			err = fault.Unsupported("an XPS page that is stored in pieces is not supported: save it as PDF")
		}
	}
	return err
}

// A fixedPage is a page of an XPS file: runs of glyphs, and areas that are links.
type fixedPage struct {
	*document
	x, y, reach float64  // where the last run started, and how wide it can be
	targets     []string // of the links
}

func (p *fixedPage) handle(t *token) error {
	if t.kind == end && t.depth == 1 && len(p.targets) > 0 {
		p.addLinks()
	}
	if t.kind != start {
		return nil
	}
	if t.name == "Glyphs" {
		p.addRun(t)
	}
	target := t.attr("FixedPage.NavigateUri")
	if last := len(p.targets) - 1; target == "" || last >= 0 && p.targets[last] == target { // a link has an area for each line
		return nil
	}
	p.targets = append(p.targets, target)
	return p.Budget.Hold(len(target) + entrySize)
}

// addRun joins a run to the last if it can start where that ends. The glyphs' widths are not known.
func (p *fixedPage) addRun(t *token) {
	const widestAverage = 0.62 // of the font's size, as in a typewriter's
	number := func(name string) float64 {
		value := t.attrBytes(name)
		if len(value) == 0 {
			return 0
		}
		n, _ := strconv.ParseFloat(string(value), 64)
		return n
	}
	text, x, y := bytes.TrimPrefix(t.attrBytes("UnicodeString"), []byte("{}")), number("OriginX"), number("OriginY")
	if y != p.y || x <= p.x || x > p.x+p.reach {
		p.Separate()
	}
	p.Bytes = append(p.Bytes, text...)
	p.x, p.y, p.reach = x, y, (widestAverage*float64(utf8.RuneCount(text))+0.3)*number("FontRenderingEmSize")
}

// addLinks adds the page's links, apart from those that its text spells.
func (p *fixedPage) addLinks() {
	bare := func(word string) string { return strings.Trim(word, `()<>"'.,;/`) }
	spelled := map[string]int{}
	for word := range strings.FieldsSeq(string(p.Bytes)) {
		if strings.Contains(word, "://") {
			spelled[bare(word)]++
		}
	}
	for _, target := range p.targets {
		if spelled[bare(target)]--; spelled[bare(target)] < 0 {
			p.AddLink(target)
		}
	}
}
