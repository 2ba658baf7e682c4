package office

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// mayBeOOXML reports whether a zip file says that it is a package. One that broke off may only have a part's relationships left.
func mayBeOOXML(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(name, contentTypesPart) || strings.EqualFold(name, packageRelationships) ||
			isInUsualFolder(name) && path.Ext(name) == ".rels"
	})
}

// isOOXML tells a document from other packages, such as those of NuGet. It needs the catalog.
func (d *document) isOOXML() bool {
	for key := range d.members {
		if d.roleOf(key) == mainPart || isInUsualFolder(key) {
			return true
		}
	}
	return false
}

func (d *document) readOOXML() error {
	keys := inNumberOrder(slices.Collect(maps.Keys(d.members)))
	var ofMain relationships
	if d.main != "" {
		ofMain = d.relationships(d.main)
	}
	roles, withText := make(map[string]role, len(keys)), map[string]bool{} // the relationships that are read along with a part's text
	forms := []func(){nil}
	isBinary := d.members["xl/workbook.bin"] != "" || strings.Contains(d.contentType(d.main), ".binary.")
	for _, key := range keys {
		r, ext := d.roleOf(key), path.Ext(key)
		if ext == ".rels" || isBinary && ext == ".bin" && r != embedded && r != control {
			continue
		}
		switch roles[key] = r; r {
		case sharedStrings:
			d.readSharedStrings(d.members[key])
		case layout:
			forms = append(forms, func() { d.readPart(key, layout, d.relationships(key)) })
			fallthrough
		case mainPart, prose, worksheet:
			withText[relationshipsOf(key)] = true
		}
	}
	forms[0] = func() {
		for _, key := range keys {
			switch r := roles[key]; {
			case r == embedded, r == control && d.Out.Links != nil:
				d.archive.Embedded(d.members[key])
			case key == d.main && r == mainPart:
				d.readPart(key, r, ofMain)
			case r == mainPart, r == prose, r == worksheet:
				d.readPart(key, r, d.relationships(key))
			case key == packageRelationships:
				d.addSources(d.members[key], d.ofPackage)
			case path.Ext(key) == ".rels" && !withText[key] && d.Out.Links != nil:
				d.readSources(key)
			}
		}
	}
	if d.Out.Alternatives(forms...); isBinary {
		return fault.Unsupported("the cells of a binary workbook (xlsb) are not supported: save it as xlsx")
	}
	return nil
}

func (d *document) readPart(key string, r role, rs relationships) {
	p := &part{document: d, relationships: rs}
	handle := p.handle
	if r == worksheet {
		handle = newSheet(p).handle
	} else if strings.Contains(d.contentType(key), ".ms-visio.") || strings.HasPrefix(key, "visio/") {
		handle = p.handleDrawing
	}
	d.content(d.members[key], func(t *token) error {
		err := handle(t)
		if t.kind == start && t.skipDepth == 0 {
			p.noteUses(t)
		}
		return err
	})
	d.addSources(d.members[relationshipsOf(key)], p.relationships)
	d.Budget.Release(p.held)
}

// readSources reads a list of relationships whose part's text is not read.
func (d *document) readSources(key string) {
	rs := d.readRelationships(key, nil)
	for _, r := range rs.list {
		r.used = strings.HasSuffix(key, ".bin.rels") // where uses cannot be seen
	}
	d.addSources(d.members[key], rs)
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

// entrySize is about what an entry of a map takes beside its strings.
const entrySize = 64

// relationships reads those of a part, or for "", of the package. Those of the
// package and of its main part also say what the parts that they lead to are.
func (d *document) relationships(key string) relationships {
	switch {
	case key == "" || key == d.main:
		return d.readRelationships(relationshipsOf(key), func(kind, target string) { d.relate(key, kind, target) })
	case d.Out.Links == nil:
		return relationships{}
	}
	return d.readRelationships(relationshipsOf(key), nil)
}

// readRelationships returns those that lead out of the document, and passes the others to inside, if that is set.
func (d *document) readRelationships(key string, inside func(kind, target string)) (rs relationships) {
	rs.byID = map[string]*relationship{}
	d.archive.Part(d.members[key], func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			if t.kind != start {
				return nil
			}
			id, kind, target := t.attr("Id"), t.attr("Type"), t.attr("Target")
			rel := &relationship{target: target, isHyperlink: strings.HasSuffix(kind, "/hyperlink")}
			leadsOut := rel.isHyperlink || strings.EqualFold(t.attr("TargetMode"), "External") || linked.IsURL(target)
			if !leadsOut && inside != nil {
				inside(kind, target)
			}
			if !leadsOut || d.Out.Links == nil {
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
