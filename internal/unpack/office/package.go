package office

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A role says how a part of an Office Open XML package is read.
type role int

const (
	unknown       role = iota
	unseen             // it has no text, or a second copy of another's
	mainPart           // the document, workbook or presentation itself
	prose              // any other part with text
	worksheet          // cells
	sharedStrings      // the text that a workbook's cells share
	layout             // a pattern for slides, whose footers it repeats
	embedded           // a file in its own right: an object, the macros, or a piece that Word is to import
	control            // the data of an ActiveX control, such as a form's field or a player
)

// roleNamed returns the role of a kind of part, in lower case. The types of
// relationships, content types and the usual names of parts all use these words.
func roleNamed(kind string) role {
	switch kind {
	case "officedocument", "main":
		return mainPart
	case "header", "footer", "footnotes", "endnotes", "comments", "slide":
		return prose
	case "worksheet", "macrosheet", "intlmacrosheet", "xlmacrosheet", "xlintlmacrosheet":
		return worksheet
	case "sharedstrings":
		return sharedStrings
	case "slidelayout", "slidemaster", "notesmaster", "handoutmaster":
		return layout
	case "oleobject", "package", "afchunk", "vbaproject":
		return embedded
	case "activex", "activexcontrolbinary":
		return control
	case "theme", "themeoverride", "styles", "styleswitheffects", "settings", "websettings", "fonttable", "numbering", "calcchain",
		"pivotcachedefinition", "pivotcacherecords", "threadedcomment", "threadedcomments", "diagramdrawing",
		"glossary", "glossarydocument", "revisionheaders", "revisionlog", "presprops", "viewprops", "tablestyles",
		"core-properties", "extended-properties", "custom-properties", "customxml", "customxmlproperties":
		return unseen
	}
	return unknown
}

// roleOfContentType goes by a type such as "application/vnd.ms-excel.macrosheet+xml", in lower case.
func roleOfContentType(contentType string) role {
	name, isXML := strings.CutSuffix(contentType, "+xml")
	switch r := roleNamed(name[strings.LastIndexByte(name, '.')+1:]); {
	case contentType == "text/html", contentType == "application/xhtml+xml", contentType == "message/rfc822",
		contentType == "text/plain", strings.HasSuffix(contentType, "/rtf"):
		return embedded
	case !strings.HasPrefix(name, "application/vnd.") || strings.HasPrefix(name, "application/vnd.openxmlformats-package."):
		return unknown
	case !isXML && r != embedded && r != control: // a binary workbook's, or a printer's settings
		return unknown
	case isXML && (r == unknown || r == control):
		return prose
	default:
		return r
	}
}

// roleOfPath goes by where Office would put a part. It serves where a package says nothing, as when it has broken off.
func roleOfPath(name string) role {
	ext := path.Ext(name)
	r := roleNamed(strings.TrimRight(strings.TrimSuffix(path.Base(name), ext), "0123456789"))
	switch {
	case r == embedded, strings.Contains(name, "/embeddings/"),
		slices.Contains([]string{".htm", ".html", ".xhtml", ".mht", ".rtf", ".txt", ".docx"}, ext):
		return embedded
	case strings.Contains(name, "/activex/") && ext == ".bin":
		return control
	case !isInUsualFolder(name), ext != ".xml",
		hasPrefix(name, "word/glossary/", "xl/revisions/"), strings.Contains(name, "/diagrams/drawing"):
		return unseen
	case hasPrefix(name, "xl/worksheets/", "xl/macrosheets/"):
		return worksheet
	case r == unknown || r == control:
		return prose
	}
	return r
}

func isInUsualFolder(name string) bool { return hasPrefix(name, "word/", "xl/", "ppt/", "visio/") }

const (
	contentTypesPart     = "[content_types].xml"
	packageRelationships = "_rels/.rels"
)

// partKey returns the form in which the names of parts are compared: they have no case, and may be percent-encoded.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// resolve returns the key of the part that a relationship of another leads to.
func resolve(source, target string) string {
	if hasPrefix(target, "/", `\`) {
		return path.Clean(partKey(target))
	}
	return path.Join(path.Dir(source), partKey(target))
}

func relationshipsOf(key string) string {
	dir, base := path.Split(key)
	return dir + "_rels/" + base + ".rels"
}

// A catalog is what a package says of its parts. All of its keys are from partKey.
type catalog struct {
	members      map[string]string // the names in the zip file
	related      map[string]role   // by the relationships of the package and of its main part
	contentTypes map[string]string // of parts, and of extensions, with their dot
	ofPackage    relationships
	main         string
}

// roleOf goes by a part's relationship, or else by its content type, or else by its path.
func (c *catalog) roleOf(key string) role {
	return cmp.Or(c.related[key], roleOfContentType(c.contentType(key)), roleOfPath(key))
}

func (c *catalog) contentType(key string) string {
	return cmp.Or(c.contentTypes[key], c.contentTypes[path.Ext(key)])
}

// readCatalog reads the content types, and finds the main part.
func (d *document) readCatalog(names []string) {
	d.catalog = catalog{members: make(map[string]string, len(names)), related: map[string]role{}, contentTypes: map[string]string{}}
	for _, name := range names {
		d.members[partKey(name)] = name
	}
	d.archive.Part(d.members[contentTypesPart], func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			if t.kind != start || t.depth != 2 {
				return nil
			}
			key, contentType := partKey(cmp.Or(t.attr("PartName"), "."+t.attr("Extension"))), t.attr("ContentType")
			d.contentTypes[key] = strings.ToLower(contentType)
			return d.Budget.Hold(len(key) + len(contentType) + entrySize)
		})
	})
	d.ofPackage = d.relationships("")
}

// relate notes the role that a relationship gives to a part.
func (d *document) relate(source, kind, target string) {
	key, r := resolve(source, target), roleNamed(strings.ToLower(path.Base(kind)))
	if strings.HasSuffix(kind, "/visio/2010/relationships/document") {
		r = mainPart
	}
	if d.members[key] != "" && r != unknown {
		if d.related[key] = r; r == mainPart && source == "" {
			d.main = key
		}
	}
}
