package ole

import (
	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// listedTargets returns the hyperlinks that a document's properties list
// (_PID_HLINKS). PowerPoint 97 keeps their targets there alone.
func listedTargets(properties []byte) (targets []string) {
	const secondSectionAt, blob, integer, valuesPerLink = 64, 0x41, 3, 6
	section := record.At(properties, record.At(properties, secondSectionAt).U32()).Data
	table := record.At(section, 4)
	for count := table.U32(); count > 0 && !table.Short; count-- {
		table.U32() // the property's number
		value := record.At(section, table.U32())
		kind, r := value.U32(), record.Reader{Data: value.Counted()}
		if values := r.U32(); kind != blob || values%valuesPerLink != 0 || record.At(r.Data, 0).U32() != integer {
			continue
		}
		text := func() string {
			r.U32() // its type
			length := r.U32()
			return codepage.UTF16(r.Bytes(2 * (length + length%2)))
		}
		for r.Bytes(4 * 8); !r.Short; r.Bytes(4 * 8) { // four integers with their types
			targets = append(targets, linked.WithFragment(text(), text()))
		}
		break
	}
	return targets
}
