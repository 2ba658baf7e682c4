// Package mapi reads Outlook's messages: .msg files, and the winmail.dat that it sends.
package mapi

import (
	"bytes"
	"cmp"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/ole"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// A Message has the parts of one that can hold a URL. Its text is UTF-8.
type Message struct {
	Header      []byte // as it was received; nil if it never was
	Subject     []byte
	Fields      []byte // where a meeting is, a contact's web pages and a feed's link, one a line
	HTML, Plain []byte
	RTF         []byte // to be passed to Decompress
	Attachments []Attachment
}

// An Attachment has its content in one of Data and Entry, or only a link to it.
type Attachment struct {
	Name  string
	Link  []byte
	Data  []byte
	Entry *ole.Entry // a stream, or the storage of a message or an object
}

// The properties that matter here, by their names in [MS-OXPROPS].
const (
	tagSubject                 = 0x0037
	tagTransportMessageHeaders = 0x007d
	tagBody                    = 0x1000
	tagRtfCompressed           = 0x1009
	tagHTML                    = 0x1013
	tagDisplayName             = 0x3001
	tagAttachData              = 0x3701
	tagAttachFilename          = 0x3704
	tagAttachLongFilename      = 0x3707
	tagAttachLongPathname      = 0x370d
	tagPersonalHomePage        = 0x3a50
	tagBusinessHomePage        = 0x3a51
	tagInternetCodepage        = 0x3fde
	tagMessageCodepage         = 0x3ffd
)

// The types of property.
const (
	typeInteger = 0x0003
	typeObject  = 0x000d
	typeString8 = 0x001e
	typeString  = 0x001f
	typeBinary  = 0x0102
)

// isField reports whether a named property with this number is a meeting's place or a feed's link.
func isField(number int) bool { return number == 0x8208 || number == 0x8901 }

// tagField stands for such a property, whose own tag differs from file to file.
const tagField = 0x8000

type property struct {
	kind int
	data []byte
}

// properties are those of a message or an attachment, by tag.
type properties map[int]property

func (ps properties) number(tag int) int { return record.At(ps[tag].data, 0).U32() }

func (ps properties) text(tag, codePage int) []byte {
	p := ps[tag]
	if p.kind == typeString {
		return bytes.TrimRight(codepage.AppendUTF16(nil, p.data), "\x00")
	}
	return codepage.Append(nil, bytes.TrimRight(p.data, "\x00"), codePage)
}

func (ps properties) codePage() int {
	return cmp.Or(ps.number(tagMessageCodepage), ps.number(tagInternetCodepage), codepage.Windows1252)
}

// message decodes the text, or returns an empty message if that would take too much memory.
func (ps properties) message(budget *limit.Budget) (*Message, error) {
	const growth = 6 // a byte may become three, which the decoder copies
	page, size := ps.codePage(), 0
	for tag, p := range ps {
		if tag != tagRtfCompressed {
			size += len(p.data)
		}
	}
	if err := budget.Hold(growth * size); err != nil {
		budget.Release(growth * size)
		return &Message{}, err
	}
	return &Message{
		Header:  ps.text(tagTransportMessageHeaders, page),
		Subject: ps.text(tagSubject, page),
		Fields: bytes.Join([][]byte{
			ps.text(tagField, page), ps.text(tagPersonalHomePage, page), ps.text(tagBusinessHomePage, page),
		}, []byte("\n")),
		HTML:  ps.text(tagHTML, cmp.Or(ps.number(tagInternetCodepage), page)),
		Plain: ps.text(tagBody, page),
		RTF:   ps[tagRtfCompressed].data,
	}, nil
}

func (ps properties) attachment(codePage int) Attachment {
	text := func(tag int) string { return string(ps.text(tag, codePage)) }
	a := Attachment{Name: cmp.Or(text(tagAttachLongFilename), text(tagAttachFilename), text(tagDisplayName)), Data: ps[tagAttachData].data}
	if link := ps.text(tagAttachLongPathname, codePage); bytes.Contains(link, []byte("://")) {
		a.Link = link
	}
	return a
}
