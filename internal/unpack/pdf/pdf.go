// Package pdf reads the page text, links and attachments of a PDF file, in
// bounded time and memory whatever the file holds.
package pdf

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

const (
	magic     = "%PDF-"
	endMark   = "%%EOF"
	flushSize = 256 << 10
)

// Detect reports whether r starts with a PDF file, and not with text about one.
// As in a viewer, up to 1 KiB of text may lead the file: what a web server put
// there, such as its headers or a script's warning.
func Detect(r *bufio.Reader) (lead []byte, ok bool) {
	const maxLead = 1 << 10
	head, _ := r.Peek(4 * maxLead)
	at := bytes.Index(head[:min(len(head), maxLead+len(magic))], []byte(magic))
	if at < 0 {
		return nil, false
	}
	lead, head = head[:at], head[at:]
	l := lexer{data: head} // to which the header is a comment
	first := l.next()
	isMarked := isBinary(head[:l.pos]) && bytes.IndexAny(head, "\r\n") <= len("%PDF-1.7 ")
	hasObject := first.kind == number && l.next().kind == number && l.next().is("obj")
	if len(bytes.Trim(lead, "\ufeff"+spaces)) == 0 {
		return nil, isMarked || hasObject
	}
	return lead, hasObject && isBinary(head) && bytes.IndexByte(lead, 0) < 0
}

// isBinary reports whether head is no UTF-8, even allowing for a character cut at its end.
func isBinary(head []byte) bool {
	return !utf8.Valid(head[:bytes.LastIndexFunc(head, func(r rune) bool { return r < utf8.RuneSelf })+1])
}

// An Output takes what is read from a file.
type Output struct {
	linked.Output
	// Attachment takes a file that the PDF carries or, with no name, what
	// follows its end. An error ends the reading.
	Attachment func(name string, content io.Reader) error
	// Failed is told of a page or an attachment that cannot be read.
	Failed func(member string, err error)
}

// A reader reads a file's pages.
type reader struct {
	*file
	layout
	output Output

	pages       int
	visited     map[int]bool // nodes of trees, and attachments
	skipped     map[int]bool // forms with no text
	fonts       map[int]*font
	fontsLoaded int // their size
	fallback    *font
}

// Read passes on every page that can be read. An error is about the file as a whole.
func Read(r *io.SectionReader, budget *limit.Budget, output Output) error {
	f := &file{r: r, budget: budget, objects: map[int]location{}, large: map[int]value{}, trailer: map[string]value{}}
	if f.index(); f.stopped || errors.Is(f.err, fault.ErrPassword) {
		return f.err
	}
	damage := f.err
	end := f.find(endMark, f.lastObject, r.Size())
	if end == r.Size() {
		damage = errors.New("damaged PDF: its end is missing")
	}
	f.err = nil
	pr := &reader{file: f, output: output, visited: map[int]bool{}, skipped: map[int]bool{}, fonts: map[int]*font{}}
	pr.readPages()
	pr.flush()
	pr.attachments(f.get(f.resolve(f.trailer["Root"]), "Names", "EmbeddedFiles"), 0)
	if end += int64(len(endMark)); end+int64(len("\r\n")) < r.Size() && !f.stopped {
		pr.stop(output.Attachment("", io.NewSectionReader(r, end, r.Size()-end)))
	}
	switch {
	case f.stopped:
		return f.err
	case damage != nil:
		return damage
	case pr.pages == 0:
		return errors.New("damaged PDF: it has no pages")
	case pr.unknown > pr.glyphs/2:
		return fault.Unsupported("the PDF's fonts do not say which characters they show")
	}
	return nil
}

// flush passes on the text so far.
func (r *reader) flush() {
	out := r.output.Output
	out.Text = func(page string, text []byte) error { return r.output.Text(page, mendHosts(closeUpURLs(text))) }
	r.stop(r.out.Flush(r.budget, out))
}

// stop ends the reading if there is an error.
func (r *reader) stop(err error) {
	if err != nil && !r.stopped {
		r.err, r.stopped = err, true
	}
}

// report passes on the failure, if any, that the named page or attachment met.
func (r *reader) report(member string) {
	if r.err != nil && !r.stopped {
		r.output.Failed(member, r.err)
		r.err = nil
	}
}

// firstVisit reports whether v is met for the first time.
func (r *reader) firstVisit(v value) bool {
	if v.kind != reference {
		return true
	}
	seen := r.visited[int(v.num)]
	r.visited[int(v.num)] = true
	return !seen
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
	if !r.firstVisit(ref) {
		return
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
	name := "page " + strconv.Itoa(r.pages)
	r.out.BeginSection(name)
	attached := r.readPage(node, resources)
	r.report(name)
	for _, spec := range attached {
		r.attachment(spec)
	}
}

// readPage reads a page's text and links, and what form fields and comments show on it.
// It returns the files that are pinned to the page.
func (r *reader) readPage(page, resources value) (attached []value) {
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
		if spec, ok := annotation.keys["FS"]; ok {
			attached = append(attached, spec)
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
	return attached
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
