package ole

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// The records of a presentation that matter here, by their names in [MS-PPT].
const (
	pptDocument            = 1000
	pptMainMaster          = 1016
	pptExternalObjectList  = 1033
	pptTextHeader          = 3999
	pptTextChars           = 4000
	pptTextBytes           = 4008
	pptCString             = 4026
	pptHandout             = 4041
	pptHyperlinkAtom       = 4051
	pptHyperlink           = 4055
	pptHeadersFooters      = 4057
	pptTextInteractiveInfo = 4063
	pptInteractiveInfo     = 4082
	pptInteractiveInfoAtom = 4083
	pptUserEdit            = 4085
	pptVideo               = 4100
	pptOleObjectStorage    = 4113
	pptBinaryTagData       = 5003
	pptPersistDirectory    = 6002
	pptComment             = 12000
	pptCryptSession        = 12052
)

const errPresentation = fault.Damaged("presentation: its list of slides is cut short or misplaced")

// A presentation is one of PowerPoint 97 to 2003.
type presentation struct {
	*linked.Document
	targets map[int]string // of the hyperlinks, by number
	text    []uint16       // the last text, held back for the links that follow it
	written int            // how much of it has been added
	target  string         // of the last link, until it is known what that lies on
	zeros   int            // bytes of them in a row, which read as empty records
	wiped   bool           // a stretch of its records is zeros
}

func readPresentation(storage *Entry, d *linked.Document, out Output) error {
	const encryptedToken = "\xdf\xc4\xd1\xf3"
	data, cut := storage.Get("PowerPoint Document").Bytes()
	user, err := storage.Get("Current User").Bytes()
	properties, _ := storage.Get("DocumentSummaryInformation").Bytes() // damage to these does no harm
	r := record.At(user, 12)
	if string(r.Bytes(4)) == encryptedToken {
		return fault.ErrPassword
	}
	objects, failure := liveObjects(data, r.U32(), d)
	if err = cmp.Or(cut, err, failure); failure != nil { // take all there is, though some may be stale
		for a := range atoms(data) {
			if d.Budget.Hold(128) != nil {
				break
			}
			objects = append(objects, a)
		}
	}
	p := presentation{Document: d, targets: map[int]string{}}
	listed := listedTargets(properties)
	var slides, masters []atom
	for _, a := range objects {
		switch a.kind {
		case pptCryptSession:
			return fault.ErrPassword
		case pptMainMaster, pptHandout:
			masters = append(masters, a)
		case pptDocument:
			err = cmp.Or(err, p.findTargets(a, listed))
			fallthrough
		default:
			slides = append(slides, a)
		}
	}
	var broken error
	read := func(objects ...atom) func() {
		return func() {
			for _, a := range objects {
				if broken == nil {
					broken = p.walk(a, 0, 0)
				}
			}
			broken = cmp.Or(broken, p.endText())
			broken = p.End(broken)
		}
	}
	forms := []func(){read(slides...)}
	for _, master := range masters { // slides repeat its footer
		forms = append(forms, read(master))
	}
	if out.Alternatives(forms...); p.wiped {
		err = cmp.Or(err, error(fault.Damaged("presentation: some of its records are zeros")))
	}
	return cmp.Or(err, broken, embeddedObjects(slides, d, out))
}

// liveObjects returns the document, slides and embedded objects as they were
// last saved. A quick save only adds to the stream, so it may have older ones too.
func liveObjects(data []byte, lastEdit int, d *linked.Document) (objects []atom, err error) {
	offsets := map[int]int{}
	for at, later := lastEdit, len(data); ; {
		edit := nextAtom(record.At(data, at))
		r := record.At(edit.data, 8)
		previous, directory := r.U32(), nextAtom(record.At(data, r.U32()))
		if at >= later || edit.kind != pptUserEdit || directory.kind != pptPersistDirectory {
			return nil, errPresentation
		}
		known := len(offsets)
		for r := (record.Reader{Data: directory.data}); len(r.Data) > 0; {
			entry := r.U32()
			for i := 0; i < entry>>20 && !r.Short; i++ {
				id, offset := entry&(1<<20-1)+i, r.U32()
				if _, replaced := offsets[id]; !replaced {
					offsets[id] = offset
				}
			}
		}
		if err := cmp.Or(d.Budget.Hold(128*(len(offsets)-known)), d.Budget.Work(8*int64(len(directory.data)))); err != nil {
			return nil, err
		}
		if at, later = previous, at; previous == 0 {
			break
		}
	}
	size := 0 // of them all, which is more than that of data only if they overlap
	for _, id := range slices.Sorted(maps.Keys(offsets)) {
		a := nextAtom(record.At(data, offsets[id]))
		if size += len(a.data); a.cut || size > len(data) {
			return nil, errPresentation
		}
		objects = append(objects, a)
	}
	return objects, nil
}

// findTargets reads the document's list of hyperlinks. Its properties list them in the same order.
func (p *presentation) findTargets(document atom, listed []string) error {
	const target, location = 1, 3
	for list := range atoms(document.data) {
		if list.kind != pptExternalObjectList {
			continue
		}
		for link := range atoms(list.data) {
			if link.kind != pptHyperlink {
				continue
			}
			var id int
			var texts [location + 1]string
			for a := range atoms(link.data) {
				if a.kind == pptHyperlinkAtom {
					id = record.At(a.data, 0).U32()
				} else if a.kind == pptCString && a.instance < len(texts) {
					texts[a.instance] = codepage.UTF16(a.data)
				}
			}
			if p.targets[id] = texts[target]; !linked.IsURL(texts[location]) { // one program writes the target twice
				p.targets[id] = linked.WithFragment(texts[target], texts[location])
			}
			if len(listed) > 0 {
				p.targets[id], listed = cmp.Or(p.targets[id], listed[0]), listed[1:]
			}
		}
	}
	return cmp.Or(p.Budget.Work(int64(len(document.data))), p.Budget.Hold(len(document.data)))
}

// walk reads a record, which lies in one of the given kind, and all that lie in it.
func (p *presentation) walk(a atom, parent, depth int) (err error) {
	const maxDepth, commentText = 64, 1
	if depth > maxDepth {
		return fault.Damaged("presentation: its records are nested without end")
	}
	if a.kind != 0 {
		p.zeros = 0
	} else if p.zeros += atomHeader; depth == 0 || p.zeros >= wipedSize {
		p.wiped = true
	}
	if a.isContainer || a.kind == pptBinaryTagData {
		for child := range atoms(a.data) {
			if err := p.walk(child, a.kind, depth+1); err != nil {
				return err
			}
		}
		if a.kind != pptInteractiveInfo { // which comes between a text and the place of a link in it
			err = p.endText()
		}
		return cmp.Or(err, p.Budget.Work(atomHeader))
	}
	switch a.kind {
	case pptTextHeader:
		err = p.endText()
	case pptTextChars, pptTextBytes:
		err = cmp.Or(p.endText(), p.beginText(a))
	case pptInteractiveInfoAtom:
		p.AddLink(p.target) // the last was on a shape
		p.target = p.targets[record.At(a.data, 4).U32()]
		err = p.Budget.Work(int64(len(p.target)))
	case pptTextInteractiveInfo:
		r := record.Reader{Data: a.data}
		p.writeUpTo(r.U32())
		p.OpenLink(p.target)
		p.writeUpTo(r.U32())
		p.CloseLink()
		p.target = ""
	case pptCString:
		if parent == pptHeadersFooters || parent == pptComment && a.instance == commentText {
			err = p.Paragraph(codepage.UTF16(a.data))
		} else if path := codepage.UTF16(a.data); (parent == pptVideo || parent == pptInteractiveInfo) && linked.IsURL(path) {
			p.AddLink(path) // a film, or a program to run
		}
	default:
		err = addShapeLinks(a, p.Document)
	}
	return cmp.Or(err, p.Budget.Work(int64(atomHeader+len(a.data))), p.Account())
}

func (p *presentation) beginText(a atom) error {
	if err := p.Charge(p.Budget, 2*len(a.data)); err != nil {
		return err
	}
	for r := (record.Reader{Data: a.data}); len(r.Data) > 0; {
		if a.kind == pptTextBytes {
			p.text = append(p.text, uint16(r.U8()))
		} else {
			p.text = append(p.text, uint16(r.U16()))
		}
	}
	return nil
}

func (p *presentation) writeUpTo(end int) {
	end = max(p.written, min(end, len(p.text)))
	for _, r := range utf16.Decode(p.text[p.written:end]) {
		switch {
		case r == '\r':
			p.BreakParagraph()
		case r < ' ':
			p.Separate()
		default:
			p.Bytes = utf8.AppendRune(p.Bytes, r)
		}
	}
	p.written = end
}

// endText adds the rest of the last text, and a link that was on its shape.
func (p *presentation) endText() error {
	if len(p.text) == 0 && p.target == "" {
		return nil
	}
	p.writeUpTo(len(p.text))
	p.AddLink(p.target)
	p.text, p.written, p.target = p.text[:0], 0, ""
	return p.EndParagraph()
}

// embeddedObjects passes on each object, and the macros, as a compound file of its own.
func embeddedObjects(objects []atom, d *linked.Document, out Output) error {
	const compressed, sizeAndHeader = 1, 6
	number := 0
	for _, a := range objects {
		if a.kind != pptOleObjectStorage {
			continue
		}
		var content io.Reader = bytes.NewReader(a.data)
		if a.instance == compressed { // the stream is often left open after the stated size
			size := int64(record.At(a.data, 0).U32())
			content = io.LimitReader(flate.NewReader(bytes.NewReader(record.At(a.data, sizeAndHeader).Data)), size)
		}
		number++
		if err := out.File("object "+strconv.Itoa(number), d.Budget.Growing(content)); err != nil {
			return err
		}
	}
	return nil
}
