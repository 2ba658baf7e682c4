// Package pdf reads the page text and the links of a PDF file, in bounded time
// and memory whatever the file holds.
package pdf

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

const (
	magic     = "%PDF-"
	flushSize = 256 << 10
)

// Detect reports whether r starts with a PDF file, and not with text about one.
func Detect(r *bufio.Reader) bool {
	head, _ := r.Peek(1 << 10)
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\ufeff")), " \t\r\n")
	if !bytes.HasPrefix(head, []byte(magic)) {
		return false
	}
	l := lexer{data: head} // to which the header is a comment
	first := l.next()
	isBinary := !utf8.Valid(head[:l.pos]) && bytes.IndexAny(head, "\r\n") <= len("%PDF-1.7 ")
	return isBinary || first.kind == number && l.next().kind == number && l.next().is("obj")
}

// An Output takes what is read from a file.
type Output struct {
	// Text takes the next pages' text, with the targets of their links. An error ends the reading.
	Text func([]byte) error
	// PageFailed is told of a page that cannot be read, counting from 1.
	PageFailed func(page int, err error)
}

// A reader reads a file's pages.
type reader struct {
	*file
	layout
	output Output

	pages       int
	visited     map[int]bool // nodes of the page tree
	skipped     map[int]bool // forms with no text
	fonts       map[int]*font
	fontsLoaded int // their size
	fallback    *font
}

// Read passes on every page that can be read. An error is about the file as a whole.
func Read(r *io.SectionReader, budget *limit.Budget, output Output) error {
	f := &file{r: r, budget: budget, objects: map[int]location{}, large: map[int]value{}, trailer: map[string]value{}}
	if f.index(); f.stopped || errors.Is(f.err, errEncrypted) {
		return f.err
	}
	damage := f.err
	if size := r.Size(); f.find("%%EOF", f.lastObject, size) == size {
		damage = errors.New("damaged PDF: its end is missing")
	}
	f.err = nil
	pr := &reader{file: f, output: output, visited: map[int]bool{}, skipped: map[int]bool{}, fonts: map[int]*font{}}
	pr.readPages()
	switch pr.flush(); {
	case f.stopped:
		return f.err
	case damage != nil:
		return damage
	case pr.pages == 0:
		return errors.New("damaged PDF: it has no pages")
	case pr.unknown > pr.glyphs/2:
		return errors.New("the PDF's fonts do not say which characters they show")
	}
	return nil
}

// flush passes on the text so far.
func (r *reader) flush() {
	text, err := r.out.Flatten(r.budget)
	if err = cmp.Or(err, r.output.Text(mendHosts(closeUpURLs(text)))); err != nil && !r.stopped {
		r.err, r.stopped = err, true
	}
}

// readPages walks the page tree or, if that is lost, takes the pages that there are.
func (r *reader) readPages() {
	if tree := r.resolve(r.trailer["Root"]).keys["Pages"]; r.resolve(tree).kind == dict {
		r.node(tree, value{}, 0)
		return
	}
	for _, number := range slices.Sorted(maps.Keys(r.objects)) {
		if page := r.object(number); r.get(page, "Type").isName("Page") {
			r.node(page, r.get(page, "Parent", "Resources"), 0)
		}
	}
}

// node reads a page, or the pages below a node of the tree.
func (r *reader) node(ref, resources value, depth int) {
	if ref.kind == reference {
		if r.visited[int(ref.num)] {
			return
		}
		r.visited[int(ref.num)] = true
	}
	node := r.resolve(ref)
	if own := r.get(node, "Resources"); own.kind == dict {
		resources = own
	}
	kids := r.get(node, "Kids")
	if kids.kind == array && depth < maxNesting {
		for _, kid := range kids.items {
			r.node(kid, resources, depth+1)
		}
		return
	}
	if r.stopped {
		return
	}
	if r.pages++; node.kind != dict || kids.kind == array {
		r.fail(errMissing)
	}
	if r.readPage(node, resources); r.err != nil && !r.stopped {
		r.output.PageFailed(r.pages, r.err)
		r.err = nil
	}
}

// readPage reads a page's text and links, and what form fields and comments show on it.
func (r *reader) readPage(page, resources value) {
	const hiddenFlag = 2
	type appearance struct {
		form value
		at   point
	}
	var appearances []appearance
	for _, ref := range r.get(page, "Annots").items {
		annotation := r.resolve(ref)
		var low, high point
		if c := r.numbers(r.get(annotation, "Rect"), 4); c != nil {
			low, high = point{min(c[0], c[2]), min(c[1], c[3])}, point{max(c[0], c[2]), max(c[1], c[3])}
		}
		if target := r.target(r.get(annotation, "A")); target != "" {
			r.areas = append(r.areas, area{low, high, linked.Link{Target: target}})
			r.fail(r.budget.Hold(len(target) + valueSize))
		}
		if form := r.get(annotation, "AP").keys["N"]; form.kind == reference && int(r.get(annotation, "F").num)&hiddenFlag == 0 {
			appearances = append(appearances, appearance{form, low})
		}
	}
	content := page.keys["Contents"]
	if list := r.resolve(content); list.kind == array {
		content = list
	}
	r.paint(content, resources, state{page: identity, scale: 1}, 0)
	for _, a := range appearances {
		r.part('\n')
		r.form(a.form, resources, state{page: translation(a.at.x, a.at.y), scale: 1}, 0)
	}
	if r.stopped {
		r.out.DropLastWord()
	}
	// A link may go on overleaf, so it is best to stop after a page that has none.
	hasLinks := len(r.areas) > 0
	if r.endPage(); r.out.Size() > 16*flushSize || r.out.Size() > flushSize && !hasLinks {
		r.flush()
	}
}

// target returns the URL that an action opens, or "".
func (r *reader) target(action value) string {
	target := r.get(action, "URI")
	if file := r.get(action, "F"); file.kind == str { // as TeX links to a PDF on the web
		target = file
	} else if target.kind != str {
		target = r.get(file, "F")
	}
	return strings.Trim(textString(target.text), spaces)
}

// charge tells the budget of the text so far and the most that a string of n
// bytes can add, and of the work of matching its glyphs with links.
func (r *reader) charge(n int) {
	r.fail(r.out.Charge(r.budget, n*maxGlyphText))
	r.work(n * (glyphCost + len(r.nearby)))
}

// cachedFont loads the font that v is or refers to. Some writers have new fonts for
// each page, so only so many are kept.
func (r *reader) cachedFont(v value) *font {
	const maxLoaded = 32 << 20
	if ft := r.fonts[int(v.num)]; ft != nil && v.kind == reference {
		return ft
	}
	ft := r.loadFont(r.resolve(v))
	if r.fontsLoaded += ft.size(); r.fontsLoaded > maxLoaded {
		r.fonts, r.fontsLoaded = map[int]*font{}, 0
	}
	if v.kind == reference {
		r.fonts[int(v.num)] = ft
	}
	return ft
}

// defaultFont stands in for one that a page uses and does not list.
func (r *reader) defaultFont() *font {
	if r.fallback == nil {
		r.fallback = r.loadFont(value{token: token{kind: dict}})
	}
	return r.fallback
}
