// Package pdf reads the text, links, actions, forms and attachments of a PDF file, in
// bounded time and memory whatever the file holds.
package pdf

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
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
	listed      int // pages in the tree, which may list one twice
	treeDamaged bool
	inContent   bool         // a page itself is being painted, and not what is pinned to it
	visited     map[int]bool // nodes of trees, actions and attachments
	filled      map[int]bool // the form fields whose value has been read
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
		damage = fault.Damaged("PDF: its end is missing")
	}
	f.err = nil
	pr := &reader{file: f, output: output, visited: map[int]bool{}, filled: map[int]bool{}, skipped: map[int]bool{}, fonts: map[int]*font{}}
	catalog := f.resolve(f.trailer["Root"])
	damage = cmp.Or(damage, pr.readPages(catalog))
	pr.readCatalog(catalog)
	pr.flush()
	pr.attachments(f.get(catalog, "Names", "EmbeddedFiles"), 0)
	if end += int64(len(endMark)); end+int64(len("\r\n")) < r.Size() && !f.stopped {
		pr.stop(output.Attachment("", io.NewSectionReader(r, end, r.Size()-end)))
	}
	switch {
	case f.stopped:
		return f.err
	case damage != nil:
		return damage
	case f.wiped && f.missing: // either alone is allowed
		return fault.Damaged("PDF: some of its objects are zeros")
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

// flushInsidePage passes on the text so far, unless a link or a URL may go on past it.
func (r *reader) flushInsidePage() {
	if r.inContent && len(r.areas.list) == 0 && endsBetweenURLs(r.out.Bytes) {
		r.flush()
		r.out.BeginSection(r.pageName())
	}
}

func (r *reader) pageName() string { return "page " + strconv.Itoa(r.pages) }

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

// charge tells the budget of the text so far, and of the work of matching its glyphs with links.
func (r *reader) charge() {
	r.fail(cmp.Or(r.out.Charge(r.budget, 0), r.budget.Check()))
	r.work(r.areas.steps)
	r.areas.steps = 0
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
