package ole

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

const (
	errWord     = fault.Damaged("Word document: its text is cut short or misplaced")
	errNoHeader = fault.Damaged("Word document: its header is zeros")
	errWiped    = fault.Damaged("Word document: some of its text is zeros")
)

// The structures that a document's header points to, by their place in its list.
const (
	wordCharacterStyles = 12
	wordAssociations    = 32
	wordPieces          = 33
	wordDrawings        = 50
)

// A wordFile is a document of Word 6 to 2003, as [MS-DOC] describes it.
type wordFile struct {
	*linked.Document
	main, table []byte
	list        []byte    // of offsets and sizes in table
	deleted     []bytesAt // of main, in order: tracked deletions
	decoded     []byte
	wiped       bool // a stretch of the text is zeros
}

type bytesAt struct{ start, end int }

func readWord(storage *Entry, d *linked.Document) error {
	const word97, isFastSaved, isEncrypted, usesTable1 = 0xc0, 0x4, 0x100, 0x200
	main, cut := storage.Get("WordDocument").Bytes()
	w := wordFile{Document: d, main: main}
	version, flags := record.At(main, 2).U16(), record.At(main, 10).U16()
	switch {
	case version == 0:
		return cmp.Or(cut, error(errNoHeader))
	case flags&isEncrypted != 0:
		return fault.ErrPassword
	case version < word97:
		r := record.At(main, 24)
		err := w.piece(bytesAt{r.U32(), r.U32()}, false)
		if flags&isFastSaved != 0 && cut == nil {
			cut = fault.Unsupported("a fast-saved Word 95 document is not supported: save it again")
		}
		return cmp.Or(cut, err, w.checkWiped())
	}
	name := "0Table"
	if flags&usesTable1 != 0 {
		name = "1Table"
	}
	table, err := storage.Get(name).Bytes()
	header := record.At(main, 32)
	header.Bytes(2 * header.U16())
	header.Bytes(4 * header.U16())
	w.table, w.list = table, header.Bytes(8*header.U16())
	if failure := w.findDeletions(); failure != nil {
		return failure
	}
	if err = cmp.Or(cut, err, w.text()); err != nil {
		return err
	}
	w.Separate()
	w.AddLink(w.template())
	return cmp.Or(w.drawings(), w.checkWiped())
}

// checkWiped returns an error if some of the text that has been read was zeros. Its last word is whole all the same.
func (w *wordFile) checkWiped() error {
	if !w.wiped {
		return nil
	}
	w.Separate()
	return errWiped
}

func (w *wordFile) structure(i int) []byte {
	r := record.At(w.list, 8*i)
	return record.At(w.table, r.U32()).Bytes(r.U32())
}

// text reads the pieces that make up the body, and then the notes, headers, comments and text boxes.
func (w *wordFile) text() error {
	const styleList, pieceList, isNarrow = 1, 2, 1 << 30
	r := record.Reader{Data: w.structure(wordPieces)}
	kind := r.U8()
	for ; kind == styleList; kind = r.U8() {
		r.Bytes(r.U16())
	}
	list := r.Counted()
	if kind != pieceList || r.Short {
		return errWord
	}
	count := (len(list) - 4) / 12
	positions, places := record.Reader{Data: list}, record.At(list, 4*(count+1))
	for start := positions.U32(); count > 0; count-- {
		end, offset := positions.U32(), record.At(places.Bytes(8), 2).U32()
		at := bytesAt{offset, offset + 2*(end-start)}
		if offset&isNarrow != 0 {
			at.start = offset &^ isNarrow / 2
			at.end = at.start + end - start
		}
		if err := w.piece(at, offset&isNarrow == 0); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// piece reads a stretch of the main stream, without what was deleted from it.
func (w *wordFile) piece(at bytesAt, wide bool) (err error) {
	if at.start < 0 || at.start > at.end || at.end > len(w.main) {
		at, err = bytesAt{max(0, at.start), min(at.end, len(w.main))}, errWord
	}
	next, _ := slices.BinarySearchFunc(w.deleted, at.start+1, func(d bytesAt, offset int) int { return cmp.Compare(d.end, offset) })
	for at.start < at.end {
		end := min(at.end, at.start+linked.FlushSize)
		resume := end
		if next < len(w.deleted) && w.deleted[next].start < end {
			end, resume, next = max(at.start, w.deleted[next].start), max(at.start, w.deleted[next].end), next+1
		}
		if wide {
			w.decoded = codepage.AppendUTF16(w.decoded[:0], w.main[at.start:end])
		} else {
			w.decoded = codepage.Append(w.decoded[:0], w.main[at.start:end], codepage.Windows1252)
		}
		if err := cmp.Or(w.Budget.Grow(int64(end-at.start)), w.Budget.Work(16), w.write(w.decoded)); err != nil {
			return err
		}
		at.start = resume
	}
	return err
}

// write adds text, whose control characters mark paragraphs, cells and fields.
func (w *wordFile) write(text []byte) (err error) {
	const cellEnd, fieldBegin, fieldResult, fieldEnd, hardHyphen, softHyphen = 0x07, 0x13, 0x14, 0x15, 0x1e, 0x1f
	for len(text) > 0 && err == nil {
		n := 0
		for n < len(text) && text[n] >= ' ' {
			n++
		}
		switch c := text[0]; {
		case n > 0:
			err = w.WriteRun(text[:n])
		case c == fieldBegin:
			w.BeginField()
		case c == fieldResult:
			w.EndCode()
		case c == fieldEnd:
			w.EndField()
		case c == hardHyphen:
			err = w.WriteRun([]byte("-"))
		case c == softHyphen:
		case c == 0 && isWiped(text):
			w.DropLastWord()
			w.wiped, n = true, len(text)-len(bytes.TrimLeft(text, "\x00"))
		case w.InCode():
			err = w.WriteCode([]byte(" "))
		case c == '\r' || c == cellEnd:
			err = w.EndParagraph()
		default:
			w.Separate()
		}
		text = text[max(n, 1):]
	}
	return cmp.Or(err, w.Account())
}

// findDeletions looks through the pages that say how each run of text is styled.
func (w *wordFile) findDeletions() error {
	const pageSize = 512
	list := w.structure(wordCharacterStyles)
	count := (len(list) - 4) / 8
	for numbers := record.At(list, 4*(count+1)); count > 0; count-- {
		page := record.At(w.main, numbers.U32()&(1<<22-1)*pageSize).Bytes(pageSize)
		runs := record.At(page, pageSize-1).U8()
		for i := range runs {
			offset := 2 * record.At(page, 4*(runs+1)+i).U8()
			if style := record.At(page, offset); offset > 0 && marksDeletion(style.Bytes(style.U8())) {
				r := record.At(page, 4*i)
				w.deleted = append(w.deleted, bytesAt{r.U32(), r.U32()})
				if err := w.Budget.Hold(32); err != nil {
					return err
				}
			}
		}
		if err := w.Budget.Work(int64(pageSize * (1 + runs/8))); err != nil {
			return err
		}
	}
	slices.SortFunc(w.deleted, func(a, b bytesAt) int { return cmp.Compare(a.start, b.start) })
	return nil
}

func marksDeletion(style []byte) bool {
	const deletionMark = 0x0800
	for r := (record.Reader{Data: style}); len(r.Data) > 0; {
		property := r.U16()
		size := [...]int{1, 1, 2, 4, 2, 2, 0, 3}[property>>13]
		if size == 0 {
			size = r.U8()
		}
		if value := r.Bytes(size); property == deletionMark && len(value) == 1 {
			return value[0]&1 != 0
		}
	}
	return false
}

// template returns the URL of the attached template, or "".
func (w *wordFile) template() string {
	const header = 6
	r := record.At(w.structure(wordAssociations), header)
	r.Bytes(2 * r.U16())
	if name := codepage.UTF16(r.Bytes(2 * r.U16())); linked.IsURL(name) {
		return name
	}
	return ""
}

// drawings adds the links of the shapes in the body and in the headers.
func (w *wordFile) drawings() error {
	r := record.Reader{Data: w.structure(wordDrawings)}
	for nextAtom(&r); len(r.Data) > 0; { // the first has what they share
		r.U8() // which of the two
		if err := addDrawingLinks(nextAtom(&r).data, w.Document); err != nil {
			return err
		}
	}
	return nil
}
