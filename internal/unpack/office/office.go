// Package office reads the documents that are zip files of XML: Office Open XML
// (docx, xlsx, pptx, vsdx), OpenDocument (odt, ods, odp), EPUB and XPS. It takes
// only what a person sees or can click and what the document would fetch, so
// the URLs that name XML namespaces never appear.
package office

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// An Archive is the zip file that a document is kept in.
type Archive interface {
	// Part passes a member to read, if it is there, and takes note of any failure.
	Part(name string, read func(io.Reader) error)
	// Embedded reads a member that is a file in its own right.
	Embedded(name string)
}

// MayBe reports whether a zip file with these members is worth passing to Read.
func MayBe(names []string) bool {
	return mayBeOOXML(names) || isODF(names) || isEPUB(names) || isXPS(names)
}

// ComesFirst reports whether documents start with a member of this name, which tells one that has lost the rest.
func ComesFirst(name string) bool {
	return name == "mimetype" || name == "[Content_Types].xml" || name == "_rels/.rels"
}

// Read passes on all that the document in archive holds, if that is one.
func Read(archive Archive, names []string, budget *limit.Budget, out linked.Output) (isDocument bool, err error) {
	d := &document{Document: linked.Document{Budget: budget, Out: out}, archive: archive}
	if mayBeOOXML(names) {
		if d.readCatalog(names); d.isOOXML() {
			return true, d.readOOXML()
		}
	}
	switch {
	case isODF(names):
		return true, d.readODF(names)
	case isEPUB(names):
		return true, d.readEPUB(names)
	case isXPS(names):
		return true, d.readXPS(names)
	}
	return false, nil
}

// inNumberOrder puts slide2 before slide10.
func inNumberOrder(names []string) []string {
	stem := func(s string) string {
		return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(s, ".xml"), ".fpage"), "0123456789")
	}
	return slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}

// A document is one that is being read.
type document struct {
	linked.Document
	archive   Archive
	catalog                  // of an Office Open XML package
	shared    linked.Strings // of a workbook
	linkDepth int            // the open link ends with the element at this depth
}

// content calls handle for each token of the named part, and passes on the text that it collects.
func (d *document) content(name string, handle func(*token) error) {
	d.archive.Part(name, func(r io.Reader) error {
		return d.End(eachToken(r, func(t *token) error {
			if t.kind == end && t.depth == d.linkDepth {
				d.CloseLink()
				d.linkDepth = 0
			}
			return cmp.Or(handle(t), d.Account())
		}))
	})
}

// linkElement links the text from here to the end of the element at depth.
func (d *document) linkElement(depth int, targets ...string) {
	if len(targets) > 0 && targets[0] != "" {
		d.OpenLink(targets...)
		d.linkDepth = depth
	}
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
