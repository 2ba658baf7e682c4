package mapi

import (
	"bytes"
	"cmp"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// TNEFMagic is what a winmail.dat starts with.
const TNEFMagic = "\x78\x9f\x3e\x22"

// The attributes that matter here, by their names in [MS-OXTNEF].
const (
	attSubject        = 0x8004
	attBody           = 0x800c
	attAttachData     = 0x800f
	attAttachTitle    = 0x8010
	attAttachRendData = 0x9002 // it starts an attachment
	attMsgProps       = 0x9003
	attAttachment     = 0x9005
	attOemCodepage    = 0x9007
)

// ReadTNEF reads a winmail.dat. With an error, it returns what could be read.
func ReadTNEF(data []byte, budget *limit.Budget) (m *Message, err error) {
	const keySize, attributeHeader, attachmentCost = 2, 9, 1 << 10
	ps, attachments := properties{}, []properties{{}}
	r := record.At(data, len(TNEFMagic)+keySize)
	for len(r.Data) > len("\r\n") && r.Data[0] != 0 && err == nil {
		_, id, _, value, _ := r.U8(), r.U16(), r.U16(), r.Counted(), r.U16()
		if r.Short {
			value = value[:bytes.LastIndexAny(value, " \n")+1] // or it may end in half a host
		}
		switch attachment := attachments[len(attachments)-1]; id {
		case attOemCodepage:
			ps[tagMessageCodepage] = property{typeInteger, value}
		case attSubject:
			ps[tagSubject] = property{typeString8, value}
		case attBody:
			ps[tagBody] = property{typeString8, value}
		case attMsgProps:
			err = ps.addList(value)
		case attAttachRendData:
			attachments, err = append(attachments, properties{}), budget.Hold(attachmentCost)
		case attAttachTitle:
			attachment[tagAttachFilename] = property{typeString8, value}
		case attAttachData:
			attachment[tagAttachData] = property{typeBinary, value}
		case attAttachment:
			err = attachment.addList(value)
		}
		err = cmp.Or(err, budget.Work(int64(attributeHeader+len(value))))
	}
	if r.Short && !limit.Passed(err) {
		err = fault.Damaged("winmail.dat: it is cut short")
	}
	m, failure := ps.message(budget)
	err = cmp.Or(err, failure)
	for _, attachment := range attachments {
		if len(attachment) > 0 {
			m.Attachments = append(m.Attachments, attachment.attachment(ps.codePage()))
		}
	}
	return m, err
}

// addList reads a list of properties, and keeps the last value of each.
func (ps properties) addList(list []byte) error {
	const firstNamed, guidSize, hasMany = 0x8000, 16, 0x1000
	r := record.Reader{Data: list}
	padded := func() []byte {
		value := r.Counted()
		r.Bytes(min(-len(value)&3, len(r.Data)))
		return value
	}
	for count := r.U32(); count > 0 && !r.Short; count-- {
		kind, tag := r.U16(), r.U16()
		keep := tag < firstNamed
		if !keep {
			if r.Bytes(guidSize); r.U32() != 0 {
				padded() // its name
			} else if isField(r.U32()) {
				tag, keep = tagField, true
			}
		}
		size, values := sizeOf(kind&^hasMany), 1
		if size == 0 || kind&hasMany != 0 {
			values = r.U32()
		}
		for ; values > 0 && !r.Short; values-- {
			var value []byte
			if size > 0 {
				value = r.Bytes(size)
			} else if value = padded(); kind == typeObject {
				value = record.At(value, guidSize).Data
			}
			if keep && !r.Short {
				ps[tag] = property{kind, value}
			}
		}
	}
	if r.Short {
		return fault.Damaged("winmail.dat: a list of properties is cut short")
	}
	return nil
}

// sizeOf returns the room that a value of this type takes, or 0 if each says so itself.
func sizeOf(kind int) int {
	const double, currency, date, long, timestamp, guid = 0x05, 0x06, 0x07, 0x14, 0x40, 0x48
	switch kind {
	case typeObject, typeString8, typeString, typeBinary:
		return 0
	case double, currency, date, long, timestamp:
		return 8
	case guid:
		return 16
	}
	return 4
}
