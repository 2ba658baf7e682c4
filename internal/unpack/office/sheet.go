package office

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// readSharedStrings reads the table that a workbook's cells refer to.
func (d *document) readSharedStrings(name string) {
	var item []byte
	var inText bool
	d.archive.Part(name, func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			switch {
			case t.kind == text && inText:
				item = append(item, unescape(t.text)...)
				if len(item) > maxToken {
					return errLongText
				}
			case t.kind == start && t.name == "rPh":
				t.skip()
			case t.kind == end && t.name == "si":
				if !d.Out.Wants(item) {
					item = item[:0]
				}
				if err := d.shared.Add(item, d.Budget); err != nil {
					return err
				}
				item = item[:0]
			}
			inText = t.kind == start && t.name == "t" || t.kind == text && inText
			return nil
		})
	})
}

// A sheet is a worksheet. Its links follow its cells, and refer to them by name.
type sheet struct {
	*part
	linkable map[string]string // the cells that could spell a link's target, held back for that
	order    []string          // of linkable
	formulas map[string]string // those that cells share, by number

	cell    struct{ name, kind, value, formula, sharedFormula string }
	reading *string // the field of cell that text goes to
}

func newSheet(p *part) *sheet {
	return &sheet{part: p, linkable: map[string]string{}, formulas: map[string]string{}}
}

func (s *sheet) handle(t *token) error {
	if t.kind == text && s.reading != nil {
		if *s.reading += unescape(t.text); len(*s.reading) > maxToken {
			return errLongText
		}
		return s.Budget.Work(int64(len(*s.reading)))
	}
	s.reading = nil
	switch name := t.name; {
	case t.kind == start && name == "c":
		s.cell.kind, s.cell.value, s.cell.formula, s.cell.sharedFormula = t.attr("t"), "", "", ""
		s.cell.name = t.attr("r")
	case t.kind == start && (name == "v" || name == "t"):
		if isNumber := s.cell.kind == "" || s.cell.kind == "n"; !isNumber || s.Out.Links == nil {
			s.reading = &s.cell.value
		}
	case t.kind == start && name == "f":
		s.reading, s.cell.sharedFormula = &s.cell.formula, t.attr("si")
	case t.kind == start && name == "rPh":
		t.skip()
	case t.kind == end && name == "c":
		return s.endCell()
	case t.kind == start && name == "hyperlink":
		first, _, _ := strings.Cut(t.attr("ref"), ":")
		value := s.linkable[first]
		delete(s.linkable, first)
		return s.Paragraph(value, s.target(t, t.attr("location")))
	case t.kind == end && t.depth == 1:
		for _, name := range s.order {
			if err := s.Paragraph(s.linkable[name]); err != nil {
				return err
			}
			delete(s.linkable, name)
		}
		fallthrough
	default:
		return s.part.handle(t)
	}
	return nil
}

func (s *sheet) endCell() error {
	value, formula := s.cell.value, s.cell.formula
	if s.cell.kind == "s" {
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil {
			return nil // an empty cell
		}
		value = s.shared.At(index)
	}
	var err error
	if number := s.cell.sharedFormula; number != "" && formula == "" {
		formula = s.formulas[number]
	} else if number != "" && strings.Contains(formula, "://") {
		s.formulas[number] = formula
		err = s.Budget.Hold(len(formula) + entrySize)
	}
	err = cmp.Or(err, s.Budget.Work(int64(len(value)+len(formula))))
	targets := linked.FormulaTargets(formula, value)
	if err != nil || len(targets) > 0 || len(s.list) == 0 || s.cell.name == "" || !strings.Contains(value, "://") {
		return cmp.Or(err, s.Paragraph(value, targets...))
	}
	s.linkable[s.cell.name], s.order = value, append(s.order, s.cell.name)
	return s.Budget.Hold(len(value) + entrySize)
}
