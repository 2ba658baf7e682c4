package ole

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// An Output takes what is read from a storage.
type Output struct {
	linked.Output
	// File takes a file that is kept in the storage. An error ends the reading.
	File func(name string, content io.Reader) error
	// Storage takes a storage inside this one, which is to be read in the same way.
	Storage func(*Entry) error
}

// Read passes on all that a storage holds. If that is no document or object
// that is known here, each of its streams is taken for a file.
func Read(storage *Entry, out Output) error {
	d := &linked.Document{Budget: storage.budget, Out: out.Output}
	var err error
	known := true
	switch workbook := cmp.Or(storage.Get("Workbook"), storage.Get("Book")); {
	case storage.Get("EncryptedPackage") != nil:
		return fault.ErrPassword
	case storage.Get("WordDocument").IsStream():
		err = readWord(storage, d)
	case workbook.IsStream():
		err = readWorkbook(workbook, d)
	case storage.Get("PowerPoint Document").IsStream():
		err = readPresentation(storage, d, out)
	case strings.EqualFold(storage.Name, "VBA"):
		return d.End(readMacros(storage, d))
	default:
		known = storage.Get("VBA") != nil && storage.Get("PROJECT") != nil
	}
	err = d.End(err)
	for _, e := range storage.Entries {
		var stop error
		switch {
		case e.Name == "MsoDataStore" || e.Name == "_xmlsignatures" || e.Name == "_SX_DB_CUR": // properties, and copies of cells
		case !e.IsStream():
			stop = out.Storage(e)
		case e.Name == "Ole":
			data, failure := e.Bytes()
			for _, url := range monikerURLs(data) { // of a linked object
				d.AddLink(url)
			}
			err = cmp.Or(err, d.End(failure))
		case e.Name == "Ole10Native":
			data, failure := e.Bytes()
			name, content := Unwrap(record.At(data, 4).Data)
			stop, err = out.File(name, bytes.NewReader(content)), cmp.Or(err, failure)
		case !known && !describesObject(e.Name):
			stop = out.File(e.Name, e)
		}
		if stop != nil {
			return stop
		}
	}
	return err
}

// describesObject reports whether a stream has an object's properties or its picture.
func describesObject(name string) bool {
	return strings.HasSuffix(name, "SummaryInformation") || strings.HasPrefix(name, "OlePres") ||
		name == "CompObj" || name == "ObjInfo" || name == "EPRINT" || name == "PRINT" || name == "META" || name == "PIC"
}

// Unwrap returns the file that was dropped into a document as a "Package"
// object. The data of any other object is returned as it is.
func Unwrap(native []byte) (name string, content []byte) {
	const signature, embeddedFile = 2, 3 << 16
	r := record.Reader{Data: native}
	if r.U16() != signature {
		return "", native
	}
	label, _, kind := r.CString(), r.CString(), r.U32()
	r.Counted() // a temporary path
	if content = r.Counted(); r.Short || kind != embeddedFile {
		return "", native
	}
	return string(codepage.Append(nil, label, codepage.Windows1252)), content
}

// urlMoniker is the class of object in which all these formats keep a URL.
const urlMoniker = "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b"

// monikerURLs returns the URLs of the hyperlinks that are stored anywhere in data.
func monikerURLs(data []byte) (urls []string) {
	for {
		_, after, found := bytes.Cut(data, []byte(urlMoniker))
		if !found {
			return urls
		}
		r := record.Reader{Data: after}
		urls, data = append(urls, codepage.UTF16(r.Counted())), r.Data
	}
}

// hyperlinkTarget returns where the hyperlink object in data leads, or "".
func hyperlinkTarget(data []byte) string {
	const classAndVersion = 20
	const hasMoniker, hasLocation, hasLabel, hasFrame, monikerIsText = 0x1, 0x8, 0x10, 0x80, 0x100
	r := record.At(data, classAndVersion)
	flags := r.U32()
	textIf := func(flag int) string {
		if flags&flag == 0 {
			return ""
		}
		return codepage.UTF16(r.Bytes(2 * r.U32()))
	}
	textIf(hasLabel)
	textIf(hasFrame)
	target := textIf(monikerIsText)
	if flags&(hasMoniker|monikerIsText) == hasMoniker && string(r.Bytes(len(urlMoniker))) == urlMoniker {
		target = codepage.UTF16(r.Counted())
	}
	return linked.WithFragment(target, textIf(hasLocation))
}
