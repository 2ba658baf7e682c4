package office

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
)

// mayHoldURL spares memory for the text that could matter.
func mayHoldURL(s string) bool { return strings.ContainsAny(s, ":%") }

// readSharedStrings reads the table that a workbook's cells refer to.
func (d *document) readSharedStrings(name string) {
	d.shared = map[int]string{}
	var item []byte
	var index int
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
				s := string(item)
				if item, index = item[:0], index+1; mayHoldURL(s) {
					d.shared[index-1] = s
					return d.budget.Hold(len(s) + entrySize)
				}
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
		return s.budget.Work(int64(len(*s.reading)))
	}
	s.reading = nil
	switch name := t.name; {
	case t.kind == start && name == "c":
		s.cell.kind, s.cell.value, s.cell.formula, s.cell.sharedFormula = t.attr("t"), "", "", ""
		s.cell.name = t.attr("r")
	case t.kind == start && (name == "v" || name == "t"):
		if s.cell.kind != "" && s.cell.kind != "n" {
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
		return s.writeCell(value, s.target(t, t.attr("location")))
	case t.kind == end && t.depth == 1:
		for _, name := range s.order {
			if err := s.writeCell(s.linkable[name]); err != nil {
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
		value = s.shared[index]
	}
	var err error
	if number := s.cell.sharedFormula; number != "" && formula == "" {
		formula = s.formulas[number]
	} else if number != "" && mayHoldURL(formula) {
		s.formulas[number] = formula
		err = s.budget.Hold(len(formula) + entrySize)
	}
	err = cmp.Or(err, s.budget.Work(int64(len(value)+len(formula))))
	target := formulaTargets(formula, value)
	if err != nil || len(target) > 0 || len(s.targets) == 0 || s.cell.name == "" || !strings.Contains(value, "://") {
		return cmp.Or(err, s.writeCell(value, target...))
	}
	s.linkable[s.cell.name], s.order = value, append(s.order, s.cell.name)
	if s.cell.kind == "s" {
		value = "" // it is held already
	}
	return s.budget.Hold(len(value) + entrySize)
}

func (s *sheet) writeCell(value string, targets ...string) error {
	if value == "" && len(targets) == 0 {
		return nil
	}
	s.openLinks(targets, 0)
	s.write(value)
	s.closeLink()
	return s.endParagraph()
}

// formulaTargets returns where a cell with a HYPERLINK formula may lead:
// each quoted URL whose host is whole, unless the value that
// the cell shows is that URL or was computed from it.
func formulaTargets(formula, value string) []string {
	if !strings.Contains(formula, "://") {
		return nil
	}
	upper := strings.ToUpper(formula)
	if !strings.Contains(upper, "HYPERLINK") {
		return nil
	}
	var targets []string
	concatenates := strings.Contains(upper, "CONCAT")
	pieces := strings.Split(formula, `"`)
	for i := 1; i+1 < len(pieces); i += 2 {
		url := pieces[i]
		_, afterScheme, isURL := strings.Cut(url, "://")
		goesOn := concatenates || strings.HasPrefix(strings.TrimSpace(pieces[i+1]), "&")
		if isURL && url != value && (!goesOn || strings.ContainsAny(afterScheme, "/?#") && !strings.HasPrefix(value, url)) {
			targets = append(targets, url)
		}
	}
	return slices.Compact(targets)
}
