package ole

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// The records of a workbook that matter here, by their names in [MS-XLS].
const (
	xlsFormula    = 0x006
	xlsEOF        = 0x00a
	xlsHeader     = 0x014
	xlsFooter     = 0x015
	xlsFilePass   = 0x02f
	xlsContinue   = 0x03c
	xlsCodePage   = 0x042
	xlsBoundSheet = 0x085
	xlsMulRK      = 0x0bd
	xlsSXString   = 0x0cd
	xlsRString    = 0x0d6
	xlsDbQuery    = 0x0dc
	xlsDrawing    = 0x0ec
	xlsSST        = 0x0fc
	xlsLabelSST   = 0x0fd
	xlsSupBook    = 0x1ae
	xlsTxO        = 0x1b6
	xlsHLink      = 0x1b8
	xlsNumber     = 0x203
	xlsLabel      = 0x204
	xlsString     = 0x207
	xlsArray      = 0x221
	xlsRK         = 0x27e
	xlsShrFmla    = 0x4bc
	xlsBOF        = 0x809
	xlsSeriesText = 0x100d
)

const (
	errWorkbook = fault.Damaged("workbook: it is cut short")
	errBlank    = fault.Damaged("workbook: some of its records are zeros")
	errLostText = fault.Damaged("workbook: the text of some cells is missing")
)

// A workbook is one of Excel 5 to 2003.
type workbook struct {
	*linked.Document
	rest     record.Reader // the records to come
	old      bool          // before Excel 97, strings were in a code page
	codePage int
	shared   linked.Strings
	sheets   int // that are listed and have not begun
	depth    int // a chart begins and ends inside its sheet
	inQuery  bool
	lostText bool // a cell refers to a string that is not there

	links    []string       // the targets of this sheet's
	linkAt   map[int]int    // the index of a cell's
	formulas map[int]string // those that this sheet's cells share, by the first cell
}

func readWorkbook(stream *Entry, d *linked.Document) error {
	data, cut := stream.Bytes()
	w := workbook{Document: d, rest: record.Reader{Data: data}, codePage: codepage.Windows1252}
	for first := true; first || w.depth > 0 || w.peek() == xlsBOF; first = false {
		kind, r := nextRecord(&w.rest)
		if w.rest.Short || first && kind != xlsBOF {
			return cmp.Or(cut, error(errWorkbook))
		}
		if kind == 0 && len(r.Data) == 0 && w.peek() == 0 {
			cut = cmp.Or(cut, error(errBlank))
		}
		if err := cmp.Or(w.Budget.Work(int64(len(r.Data))+16), w.handle(kind, &r)); err != nil {
			return err
		}
	}
	if w.sheets > 0 {
		return cmp.Or(cut, error(errWorkbook))
	}
	if w.lostText {
		return cmp.Or(cut, error(errLostText))
	}
	return cut
}

func nextRecord(rest *record.Reader) (kind int, r record.Reader) {
	return rest.U16(), record.Reader{Data: rest.Bytes(rest.U16())}
}

func (w *workbook) peek() int { return record.At(w.rest.Data, 0).U16() }

func (w *workbook) handle(kind int, r *record.Reader) error {
	switch kind {
	case xlsBOF:
		return w.begin(r)
	case xlsEOF:
		return w.end()
	case xlsFilePass:
		return fault.ErrPassword
	case xlsCodePage:
		w.codePage = r.U16()
	case xlsBoundSheet:
		const macroModule = 6
		if r.Bytes(5); r.U8() != macroModule {
			w.sheets++
		}
	case xlsSST:
		return w.readSharedStrings(r)
	case xlsLabelSST:
		at, index := r.U32(), record.At(r.Data, 2).U32()
		w.lostText = w.lostText || index >= w.shared.Len()
		return w.cell(at, w.shared.At(index))
	case xlsLabel, xlsRString:
		return w.cell(r.U32(), w.text(record.At(r.Data, 2)))
	case xlsFormula:
		return w.formulaCell(r)
	case xlsNumber, xlsRK, xlsMulRK:
		return w.numbers(kind, r)
	case xlsHeader, xlsFooter:
		if w.old {
			return w.Paragraph(string(w.characters(r, r.U8())))
		}
		return w.Paragraph(w.text(r))
	case xlsTxO: // a comment or a text box, whose text is in the next record
		if count := record.At(r.Data, 10).U16(); count > 0 && w.continues(r) {
			return w.Paragraph(string(w.characters(r, count)))
		}
	case xlsSeriesText:
		r.U16()
		return w.Paragraph(string(w.characters(r, r.U8())))
	case xlsDrawing:
		return addDrawingLinks(r.Data, w.Document)
	case xlsSupBook:
		r.U16()
		w.AddLink(externalURL(w.text(r)))
	case xlsDbQuery:
		w.inQuery = true
		return nil
	case xlsSXString:
		if w.inQuery {
			w.AddScript(w.text(r))
		}
		return w.Account()
	}
	w.inQuery = false
	return w.Account()
}

// begin looks ahead for a sheet's links, which follow its cells.
func (w *workbook) begin(r *record.Reader) error {
	const excel97, globals, cellRange = 0x600, 5, 8
	if w.depth++; w.depth > 1 {
		return nil
	}
	if version := r.U16(); r.U16() == globals {
		w.old = version < excel97
	} else {
		w.sheets--
	}
	w.links, w.linkAt, w.formulas = nil, map[int]int{}, map[int]string{}
	for ahead, depth := w.rest, 1; depth > 0 && !ahead.Short; {
		switch kind, r := nextRecord(&ahead); kind {
		case xlsBOF:
			depth++
		case xlsEOF:
			depth--
		case xlsHLink:
			row, column := record.At(r.Data, 0).U16(), record.At(r.Data, 4).U16()
			w.linkAt[row|column<<16] = len(w.links)
			w.links = append(w.links, hyperlinkTarget(record.At(r.Data, cellRange).Data))
			if err := cmp.Or(w.Budget.Hold(len(r.Data)/2+64), w.Budget.Check()); err != nil {
				return err
			}
		}
	}
	return nil
}

// end adds the links of the cells that have no text.
func (w *workbook) end() error {
	if w.depth--; w.depth > 0 {
		return nil
	}
	for _, target := range w.links {
		if err := w.Paragraph("", target); err != nil {
			return err
		}
	}
	return nil
}

// cell adds the cell at a row and column, which are packed as in its record.
func (w *workbook) cell(at int, value string, targets ...string) error {
	if i, ok := w.linkAt[at]; ok {
		targets, w.links[i] = append(targets, w.links[i]), ""
	}
	return cmp.Or(w.Budget.Work(int64(len(value))), w.Paragraph(value, targets...))
}

// numbers adds cells that can hold no URL, if all the visible text is wanted.
func (w *workbook) numbers(kind int, r *record.Reader) (err error) {
	const styleSize, isPercent, isInteger = 2, 1, 2
	for r.U32(); w.Out.Links == nil && len(r.Data) > styleSize && err == nil; {
		r.Bytes(styleSize)
		bits := uint32(r.U32())
		n := math.Float64frombits(uint64(bits&^3) << 32)
		switch {
		case kind == xlsNumber:
			n, bits = math.Float64frombits(uint64(r.U32())<<32|uint64(bits)), 0
		case bits&isInteger != 0:
			n = float64(int32(bits) >> 2)
		}
		if bits&isPercent != 0 {
			n /= 100
		}
		err = w.Paragraph(strconv.FormatFloat(n, 'g', 15, 64))
	}
	return err
}

// continues moves r on to the record that continues it, if one does.
func (w *workbook) continues(r *record.Reader) bool {
	if w.peek() != xlsContinue {
		return false
	}
	_, *r = nextRecord(&w.rest)
	return true
}

// text reads a string's length and its characters.
func (w *workbook) text(r *record.Reader) string { return string(w.characters(r, r.U16())) }

// characters reads a string's flags and its characters.
func (w *workbook) characters(r *record.Reader, count int) []byte {
	if w.old {
		return codepage.Append(nil, r.Bytes(count), w.codePage)
	}
	return w.appendCharacters(nil, r, count, r.U8())
}

// appendCharacters may go on in the next record, which says anew how wide they are.
func (w *workbook) appendCharacters(text []byte, r *record.Reader, count, flags int) []byte {
	for {
		width := 1 + flags&1
		piece := r.Bytes(min(count, len(r.Data)/width) * width)
		if count -= len(piece) / width; width == 1 {
			text = codepage.AppendLatin1(text, piece)
		} else {
			text = codepage.AppendUTF16(text, piece)
		}
		if count == 0 || !w.continues(r) {
			return text
		}
		flags = r.U8()
	}
}

func (w *workbook) readSharedStrings(r *record.Reader) error {
	const hasPhonetics, hasStyles, styleSize = 0x4, 0x8, 4
	var text []byte
	_, stated := r.U32(), r.U32()
	for len(r.Data) > 0 || w.continues(r) {
		w.lostText = w.lostText || isWiped(r.Data) && w.shared.Len() < stated
		count, flags, extra := r.U16(), r.U8(), 0
		if flags&hasStyles != 0 {
			extra += styleSize * r.U16()
		}
		if flags&hasPhonetics != 0 {
			extra += r.U32()
		}
		if text = w.appendCharacters(text[:0], r, count, flags); !w.Out.Wants(text) {
			text = text[:0]
		}
		if err := cmp.Or(w.shared.Add(text, w.Budget), w.Budget.Work(int64(count)+16)); err != nil {
			return err
		}
		for extra -= len(r.Bytes(extra)); extra > 0 && w.continues(r); {
			extra -= len(r.Bytes(extra))
		}
	}
	return nil
}

// externalURL decodes the path of a workbook that cells refer to, or returns "" if it is not on the web.
func externalURL(path string) string {
	const longVolume, separator = "\x01\x05", "\x03"
	if rest, ok := strings.CutPrefix(path, longVolume); ok {
		_, size := utf8.DecodeRuneInString(rest) // the volume's length
		path = rest[size:]
	}
	if path = strings.ReplaceAll(strings.TrimLeft(path, "\x01"), separator, "/"); !linked.IsURL(path) {
		return ""
	}
	return path
}
