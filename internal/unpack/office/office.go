// Package office reads the text and hyperlinks of Office Open XML (docx, xlsx,
// pptx) and OpenDocument (odt, ods, odp) files. It takes only what a person
// sees or can click, so the URLs that name XML namespaces never appear.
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

// Is reports whether a zip file with these members is a document.
func Is(names []string) bool { return isOOXML(names) || isODF(names) }

// Read passes on all that the document in archive holds.
func Read(archive Archive, names []string, budget *limit.Budget, out linked.Output) error {
	d := &document{archive: archive, budget: budget, out: out}
	if isOOXML(names) {
		return d.readOOXML(slices.SortedFunc(slices.Values(names), inNumberOrder))
	}
	return d.readODF(names)
}

// inNumberOrder puts slide2 before slide10.
func inNumberOrder(a, b string) int {
	stem := func(s string) string { return strings.TrimRight(strings.TrimSuffix(s, ".xml"), "0123456789") }
	return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// A document collects text until a paragraph ends and there is enough to pass on.
type document struct {
	archive Archive
	budget  *limit.Budget
	out     linked.Output
	text    linked.Text
	shared  map[int]string // a workbook's strings

	link      linked.Link // the one that is open, if it has a target
	linkDepth int         // it ends with the element at this depth
}

const flushSize = 64 << 10

// content calls handle for each token of the named part, and passes on the text that it collects.
func (d *document) content(name string, handle func(*token) error) {
	d.archive.Part(name, func(r io.Reader) error {
		err := eachToken(r, func(t *token) error {
			if t.kind == end && t.depth == d.linkDepth {
				d.closeLink()
			}
			return cmp.Or(handle(t), d.text.Charge(d.budget, 0))
		})
		if d.closeLink(); err != nil {
			d.text.DropLastWord()
		}
		return cmp.Or(err, d.flush())
	})
}

func (d *document) write(s string) { d.text.Bytes = append(d.text.Bytes, s...) }

// separate keeps what follows from joining the word before it.
func (d *document) separate() {
	if n := len(d.text.Bytes); n > 0 && d.text.Bytes[n-1] != '\n' {
		d.write("\n")
	}
}

// endParagraph also keeps a link apart from one to the same place in the next paragraph.
func (d *document) endParagraph() error {
	d.write("\n\n")
	if d.text.Size() < flushSize || d.link.Target != "" {
		return nil
	}
	return d.flush()
}

func (d *document) flush() error { return d.text.Flush(d.budget, d.out) }

// openLinks is openLink for a cell that may lead to several places.
func (d *document) openLinks(targets []string, depth int) {
	for _, target := range targets {
		d.openLink(target, depth)
	}
}

// openLink links the text from here to the end of the element at depth.
func (d *document) openLink(target string, depth int) {
	if target != "" {
		d.closeLink()
		d.link, d.linkDepth = linked.Link{Start: len(d.text.Bytes), Target: target}, depth
	}
}

func (d *document) closeLink() {
	if d.link.Target != "" {
		d.link.End = len(d.text.Bytes)
		d.text.Links = append(d.text.Links, d.link)
	}
	d.link, d.linkDepth = linked.Link{}, 0
}
