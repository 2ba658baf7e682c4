package linked

import "github.com/urltrack/urltrack/internal/unpack/limit"

// Strings is the table of texts that a workbook's cells refer to by number.
type Strings struct {
	blocks [][]byte
	items  []stringItem
}

type stringItem struct{ block, start, end uint32 }

const blockSize = 64 << 10

// Add appends a text to the table.
func (s *Strings) Add(text []byte, budget *limit.Budget) error {
	const itemSize = 24 // with the room that a growing slice keeps
	last := len(s.blocks) - 1
	if last < 0 || len(s.blocks[last])+len(text) > cap(s.blocks[last]) {
		size := max(len(text), blockSize)
		if err := budget.Hold(size); err != nil {
			return err
		}
		s.blocks, last = append(s.blocks, make([]byte, 0, size)), last+1
	}
	start := len(s.blocks[last])
	s.blocks[last] = append(s.blocks[last], text...)
	s.items = append(s.items, stringItem{uint32(last), uint32(start), uint32(start + len(text))})
	return budget.Hold(itemSize)
}

// Len returns the number of texts.
func (s *Strings) Len() int { return len(s.items) }

// At returns the text with this number, or "".
func (s *Strings) At(i int) string {
	if i < 0 || i >= len(s.items) {
		return ""
	}
	item := s.items[i]
	return string(s.blocks[item.block][item.start:item.end])
}
