package ole

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// formulaCell reads a cell's formula, and the records after it that have the
// formula that it shares and the text that it shows.
func (w *workbook) formulaCell(r *record.Reader) error {
	const tokensAt, sharedTokensAt, arrayTokensAt, refersToShared = 20, 8, 12, 0x01
	tokensOf := func(data []byte, offset int) []byte {
		r := record.At(data, offset)
		return r.Bytes(r.U16())
	}
	at, tokens := record.At(r.Data, 0).U32(), tokensOf(r.Data, tokensAt)
	if kind := w.peek(); kind == xlsShrFmla || kind == xlsArray {
		_, shared := nextRecord(&w.rest)
		offset := sharedTokensAt
		if kind == xlsArray {
			offset = arrayTokensAt
		}
		if formula := w.outline(tokensOf(shared.Data, offset)); formula != "" {
			w.formulas[at] = formula
			if err := w.Budget.Hold(len(formula) + 64); err != nil {
				return err
			}
		}
	}
	formula := w.outline(tokens)
	if len(tokens) > 0 && tokens[0] == refersToShared {
		formula = w.formulas[record.At(tokens, 1).U32()]
	}
	value := ""
	if w.peek() == xlsString {
		_, shown := nextRecord(&w.rest)
		value = w.text(&shown)
	}
	return cmp.Or(w.Budget.Work(int64(len(formula))), w.cell(at, value, linked.FormulaTargets(formula, value)...))
}

// outline writes out as much of a compiled formula as tells where it leads: its
// strings, which of them are joined to something, and the functions that matter.
func (w *workbook) outline(tokens []byte) string {
	const join, text, attribute, callWithCount = 0x08, 0x17, 0x19, 0x22
	const jumpTable, concatenate, hyperlink = 0x04, 336, 359
	if w.old || !bytes.Contains(tokens, []byte("://")) && !bytes.Contains(tokens, []byte(":\x00/\x00/")) {
		return ""
	}
	var pieces []string
	open := -1 // the last piece that is a URL, until the function that takes it is called
	for r := (record.Reader{Data: tokens}); len(r.Data) > 0; {
		token := r.U8()
		if token >= 0x40 {
			token = token&0x1f | 0x20 // the same, giving a value or an array
		}
		switch token {
		case text:
			s := strings.ReplaceAll(string(new(workbook).characters(&r, r.U8())), `"`, "")
			if pieces = append(pieces, `"`+s+`"`); strings.Contains(s, "://") {
				open = len(pieces) - 1
			}
		case join:
			if open >= 0 {
				pieces[open], open = pieces[open]+"&", -1
			}
		case attribute:
			if kind, n := r.U8(), r.U16(); kind&jumpTable != 0 {
				r.Bytes(2 * (n + 1))
			}
		case callWithCount:
			switch _, function := r.U8(), r.U16(); function {
			case concatenate:
				pieces = append(pieces, "CONCATENATE")
			case hyperlink:
				pieces, open = append(pieces, "HYPERLINK"), -1
			}
		default:
			r.Bytes(int(operandSizes[token]))
		}
	}
	return strings.Join(pieces, ",")
}

// operandSizes says how many bytes follow each of the other tokens.
var operandSizes = [0x40]byte{
	0x01: 4, 0x02: 4, 0x18: 5, 0x1c: 1, 0x1d: 1, 0x1e: 2, 0x1f: 8, 0x20: 7, 0x21: 2, 0x23: 4, 0x24: 4, 0x25: 8, 0x26: 6,
	0x27: 6, 0x28: 6, 0x29: 2, 0x2a: 4, 0x2b: 8, 0x2c: 4, 0x2d: 8, 0x39: 6, 0x3a: 6, 0x3b: 10, 0x3c: 6, 0x3d: 10,
}
