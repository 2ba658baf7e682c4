package ole

import (
	"iter"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// An atom is a record of a presentation, or of the drawings in any of the three formats.
type atom struct {
	kind, instance int
	isContainer    bool
	data           []byte
	cut            bool // it claims more data than there is
}

const atomHeader = 8

func nextAtom(r *record.Reader) atom {
	version, kind := r.U16(), r.U16()
	data := r.Counted()
	return atom{kind, version >> 4, version&0xf == 0xf, data, r.Short}
}

// atoms yields the records that follow one another in data.
func atoms(data []byte) iter.Seq[atom] {
	return func(yield func(atom) bool) {
		r := record.Reader{Data: data}
		for len(r.Data) >= atomHeader && yield(nextAtom(&r)) { //nolint:revive // the condition does the work
		}
	}
}

// The tables of a shape's properties.
const (
	shapeProperties     = 0xf00b
	moreShapeProperties = 0xf122
)

// addDrawingLinks adds the links of the shapes in data. Containers are entered
// and not measured, as a workbook cuts them into pieces.
func addDrawingLinks(data []byte, d *linked.Document) error {
	for r := (record.Reader{Data: data}); len(r.Data) >= atomHeader; {
		if r.Data[0]&0xf == 0xf {
			r.Bytes(atomHeader)
		} else if err := addShapeLinks(nextAtom(&r), d); err != nil {
			return err
		}
	}
	return nil
}

// addShapeLinks adds a shape's hyperlink, and the source of its picture if that is on the web.
func addShapeLinks(a atom, d *linked.Document) error {
	const entrySize, hasData = 6, 0x8000
	const pictureName, fillName, hyperlink = 0x105, 0x187, 0x382
	const isLinked = 0x8 // in the flags that follow a name
	if a.kind != shapeProperties && a.kind != moreShapeProperties {
		return nil
	}
	table, values := record.Reader{Data: a.data}, record.At(a.data, a.instance*entrySize)
	name := ""
	for i := 0; i < a.instance && !table.Short; i++ {
		id, value := table.U16(), table.U32()
		var data []byte
		if id&hasData != 0 {
			data = values.Bytes(value)
		}
		switch id &= 0x3fff; id {
		case hyperlink:
			d.AddLink(hyperlinkTarget(data))
		case pictureName, fillName:
			name = codepage.UTF16(data)
		case pictureName + 1, fillName + 1:
			if value&isLinked != 0 && linked.IsURL(name) {
				d.AddSource(name)
			}
		}
	}
	return d.Account()
}
