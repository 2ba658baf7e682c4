package rtf

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/ole"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// A destination is what the text in a group is.
type destination uint8

const (
	body    destination = iota
	ignored             // but some of the groups in it are not
	skipped             // with all that is in it
	fontTable
	source        // the URL of a shape's link, or of the template
	propertyName  // of a shape
	pictureSource // the name of a picture, which may be a URL
	objectData
)

// enter acts on a word that says what its group holds, and ignores any other.
func (r *reader) enter(word []byte, optional bool) error {
	switch string(word) {
	case "colortbl", "stylesheet", "info", "filetbl", "listtable", "listoverridetable", "revtbl", "xe", "tc", "txe",
		"nonshppict", "shprslt", "nonesttables": // the last three are copies for older readers
		r.destination = skipped
	case "fonttbl":
		r.destination = fontTable
	case "pict", "shppict", "picprop", "shpinst", "sp", "hl", "do", "objclass":
		r.destination = ignored
	case "footnote", "annotation", "shptxt", "dptxbxtext",
		"header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf":
		r.destination, r.onEnd = body, (*reader).endParagraph
		return r.endParagraph()
	case "htmltag":
		if r.notHTML = false; !r.wrapsHTML {
			r.destination = skipped
		}
	case "fldinst":
		if r.shows() && !r.wrapsHTML && len(r.outer) > 0 {
			r.BeginField()
			r.onEnd, r.outer[len(r.outer)-1].onEnd = (*reader).endCode, (*reader).endField
		} else {
			r.destination = skipped
		}
	case "hlsrc", "template":
		r.collect(source, (*reader).endSource)
	case "sn":
		r.collect(propertyName, (*reader).endPropertyName)
	case "sv":
		if r.property == "pibName" || r.property == "fillBlipName" {
			r.collect(pictureSource, (*reader).endSource)
		}
	case "objdata":
		r.collect(objectData, (*reader).endObject)
	default:
		if optional && r.destination != objectData {
			r.destination = skipped
		}
	}
	return nil
}

func (r *reader) endCode() error {
	r.EndCode()
	return r.Account()
}

func (r *reader) endField() error {
	r.EndField()
	return r.Account()
}

func (r *reader) collect(d destination, onEnd func(*reader) error) {
	r.takeValue()
	r.destination, r.onEnd = d, onEnd
}

func (r *reader) takeValue() []byte {
	value := r.value
	r.value, r.halfByte = nil, 0
	r.Budget.Release(len(value))
	return value
}

func (r *reader) endPropertyName() error {
	r.property = string(r.takeValue())
	return nil
}

func (r *reader) endSource() error {
	if url := strings.TrimSpace(string(r.takeValue())); linked.IsURL(url) && !r.deleted {
		r.AddSource(url)
	}
	return r.Account()
}

// endObject reads an object in the form of OLE 1, as [MS-OLEDS] describes it.
func (r *reader) endObject() error {
	const linkedObject = 1
	defer r.takeValue()
	object := record.At(r.value, 4)
	format, _, topic, _ := object.U32(), object.Counted(), object.Counted(), object.Counted()
	if format == linkedObject {
		r.AddLink(string(record.At(topic, 0).CString()))
		return r.Account()
	}
	name, content := ole.Unwrap(object.Counted())
	if r.objects++; !r.wrapsHTML && !r.InCode() { // so that the text before it comes first
		r.CloseLink()
		if err := r.Flush(r.Budget, r.Out); err != nil {
			return err
		}
	}
	return r.out.Object(cmp.Or(name, "object "+strconv.Itoa(r.objects)), content)
}
