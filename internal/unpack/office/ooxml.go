package office

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// isOOXML also knows a document that broke off before its list of content types.
func isOOXML(names []string) bool {
	describesPackage := func(name string) bool {
		return name == "[Content_Types].xml" || name == "_rels/.rels" || isContent(name) && path.Ext(name) == ".rels"
	}
	return slices.ContainsFunc(names, describesPackage) && slices.ContainsFunc(names, isContent)
}

func isContent(name string) bool { return hasPrefix(name, "word/", "xl/", "ppt/", "visio/") }

// isEmbedded reports whether a part is a file in its own right: an object, the
// macros, or a piece that Word is to import into the text.
func isEmbedded(name string) bool {
	switch path.Ext(name) {
	case ".rels":
		return false
	case ".htm", ".html", ".xhtml", ".mht", ".rtf", ".txt", ".docx":
		return true
	}
	return strings.Contains(name, "/embeddings/") || strings.Contains(strings.ToLower(name), "afchunk") || path.Base(name) == "vbaProject.bin"
}

// isControl reports whether a part has the data of an ActiveX control, such as a form's field or a player.
func isControl(name string) bool {
	return strings.Contains(name, "/activeX/") && path.Ext(name) == ".bin"
}

// isUnseen reports whether a part holds no text, or a second copy of another's.
func isUnseen(name string) bool {
	return hasPrefix(path.Base(name), "theme", "styles", "settings", "fontTable", "calcChain", "pivotCache", "threadedComment") ||
		hasPrefix(name, "word/glossary/", "xl/revisions/") || strings.Contains(name, "/diagrams/drawing")
}

// isLayout reports whether a part is a pattern for slides, whose footers it repeats.
func isLayout(name string) bool {
	return hasPrefix(name, "ppt/slideLayouts/", "ppt/slideMasters/", "ppt/notesMasters/", "ppt/handoutMasters/")
}

func isSharedStrings(name string) bool { return strings.EqualFold(name, "xl/sharedStrings.xml") }

func hasText(name string) bool {
	return isContent(name) && path.Ext(name) == ".xml" && !isUnseen(name) && !isSharedStrings(name) && !isEmbedded(name)
}

func (d *document) readOOXML(names []string) error {
	if i := slices.IndexFunc(names, isSharedStrings); i >= 0 {
		d.readSharedStrings(names[i])
	}
	names = inNumberOrder(names)
	withText := map[string]bool{} // the relationships that are read along with a part's text
	forms := []func(){nil}
	for _, name := range names {
		if hasText(name) {
			withText[relationshipsOf(name)] = true
			if isLayout(name) {
				forms = append(forms, func() { d.readPart(name) })
			}
		}
	}
	forms[0] = func() {
		for _, name := range names {
			switch {
			case isEmbedded(name), isControl(name) && d.Out.Links != nil:
				d.archive.Embedded(name)
			case hasText(name) && !isLayout(name):
				d.readPart(name)
			case path.Ext(name) == ".rels" && !withText[name]:
				d.readSources(name)
			}
		}
	}
	d.Out.Alternatives(forms...)
	if slices.Contains(names, "xl/workbook.bin") {
		return fault.Unsupported("the cells of a binary workbook (xlsb) are not supported: save it as xlsx")
	}
	return nil
}

func (d *document) readPart(name string) {
	p := &part{document: d, relationships: d.relationships(relationshipsOf(name))}
	handle := p.handle
	if hasPrefix(name, "xl/worksheets/", "xl/macrosheets/") {
		handle = newSheet(p).handle
	} else if strings.HasPrefix(name, "visio/") {
		handle = p.handleDrawing
	}
	d.content(name, func(t *token) error {
		err := handle(t)
		if t.kind == start && t.skipDepth == 0 {
			p.noteUses(t)
		}
		return err
	})
	d.addSources(relationshipsOf(name), p.relationships)
	d.Budget.Release(p.held)
}

// readSources reads the relationships of a part whose text is not read.
func (d *document) readSources(name string) {
	rs := d.relationships(name)
	for _, r := range rs.list {
		r.used = strings.HasSuffix(name, ".bin.rels") // where uses cannot be seen
	}
	d.addSources(name, rs)
	d.Budget.Release(rs.held)
}

// A relationship leads from a part to something outside the document.
type relationship struct {
	target      string
	isHyperlink bool
	used, added bool
}

type relationships struct {
	list []*relationship
	byID map[string]*relationship
	held int
}

func relationshipsOf(name string) string {
	return path.Dir(name) + "/_rels/" + path.Base(name) + ".rels"
}

// entrySize is about what an entry of a map takes beside its strings.
const entrySize = 64

func (d *document) relationships(name string) (rs relationships) {
	rs.byID = map[string]*relationship{}
	if d.Out.Links == nil {
		return rs
	}
	d.archive.Part(name, func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			if t.kind != start {
				return nil
			}
			id, rel := t.attr("Id"), &relationship{target: t.attr("Target"), isHyperlink: strings.HasSuffix(t.attr("Type"), "/hyperlink")}
			if !rel.isHyperlink && !strings.EqualFold(t.attr("TargetMode"), "External") && !linked.IsURL(rel.target) {
				return nil
			}
			size := len(id) + len(rel.target) + 2*entrySize
			rs.list, rs.byID[id], rs.held = append(rs.list, rel), rel, rs.held+size
			return d.Budget.Hold(size)
		})
	})
	return rs
}

// addSources adds the targets that the text has not: templates, linked pictures
// and objects, and the hyperlinks of elements that are not known here.
func (d *document) addSources(name string, rs relationships) {
	for _, r := range rs.list {
		if !r.added && (r.used || !r.isHyperlink) {
			d.AddSource(r.target)
		}
	}
	if len(d.Links) > 0 {
		d.archive.Part(name, func(io.Reader) error { return d.End(nil) })
	}
}

// noteUses marks the relationships that an element refers to.
func (rs relationships) noteUses(t *token) {
	if len(rs.list) == 0 {
		return
	}
	for _, a := range t.attrs {
		if r := rs.byID[string(a.value)]; r != nil && a.prefixed {
			r.used = true
		}
	}
}

// target returns where the link element t leads, or "" if not out of the document.
func (rs relationships) target(t *token, fragment string) string {
	r := rs.byID[t.attr("id")]
	if r == nil {
		return ""
	}
	r.added = true
	return linked.WithFragment(r.target, fragment)
}
