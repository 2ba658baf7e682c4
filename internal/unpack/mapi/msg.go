package mapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/ole"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

const (
	propertiesStream  = "__properties_version1.0"
	attachmentStorage = "__attach_version1.0_"
)

// IsMessage reports whether a storage is a .msg file's, or that of a message attached to one.
func IsMessage(storage *ole.Entry) bool {
	return storage.Get(propertiesStream) != nil ||
		slices.ContainsFunc(storage.Entries, func(e *ole.Entry) bool {
			return strings.HasPrefix(e.Name, "__substg1.0_") || strings.HasPrefix(e.Name, attachmentStorage)
		})
}

func entryOf(storage *ole.Entry, tag, kind int) *ole.Entry {
	return storage.Get(fmt.Sprintf("__substg1.0_%04X%04X", tag, kind))
}

// ReadMessage reads a message's storage. With an error, it returns what could be read.
func ReadMessage(storage *ole.Entry, budget *limit.Budget) (*Message, error) {
	var firstErr error
	bytesOf := func(e *ole.Entry) []byte {
		data, err := e.Bytes()
		firstErr = cmp.Or(firstErr, err)
		return data
	}
	read := func(storage *ole.Entry, tags ...int) properties {
		ps := properties{}
		for _, tag := range tags {
			for _, kind := range [...]int{typeString8, typeBinary, typeString} {
				if e := entryOf(storage, tag, kind); e.IsStream() {
					ps[tag] = property{kind, bytesOf(e)}
				}
			}
		}
		return ps
	}
	ps := read(storage, tagSubject, tagTransportMessageHeaders, tagBody, tagRtfCompressed, tagHTML,
		tagPersonalHomePage, tagBusinessHomePage)
	ps.addNumbers(bytesOf(storage.Get(propertiesStream)))
	if names := storage.Get("__nameid_version1.0"); names != nil {
		if tag := fieldTag(bytesOf(entryOf(names, 3, typeBinary))); tag != 0 {
			ps[tagField] = read(storage, tag)[tag]
		}
	}
	m, err := ps.message(budget)
	for _, e := range storage.Entries {
		if strings.HasPrefix(e.Name, attachmentStorage) {
			a := read(e, tagAttachLongFilename, tagAttachFilename, tagDisplayName, tagAttachLongPathname).attachment(ps.codePage())
			a.Entry = cmp.Or(entryOf(e, tagAttachData, typeBinary), entryOf(e, tagAttachData, typeObject))
			m.Attachments = append(m.Attachments, a)
		}
	}
	return m, cmp.Or(firstErr, err)
}

// addNumbers takes the code pages from the list of small properties, whose header is 24 or 32 bytes long.
func (ps properties) addNumbers(list []byte) {
	const entrySize = 16
	for r := record.At(list, entrySize+len(list)%entrySize); len(r.Data) >= entrySize; {
		kind, tag, _, value := r.U16(), r.U16(), r.U32(), r.Bytes(8)
		if kind == typeInteger && (tag == tagInternetCodepage || tag == tagMessageCodepage) {
			ps[tag] = property{kind, value}
		}
	}
}

// fieldTag looks in the list of named properties for the tag of a field, or returns 0.
func fieldTag(list []byte) int {
	const firstNamed, hasStringName = 0x8000, 1
	for r := (record.Reader{Data: list}); len(r.Data) > 0; {
		if number, flags, index := r.U32(), r.U16(), r.U16(); isField(number) && flags&hasStringName == 0 {
			return firstNamed + index
		}
	}
	return 0
}
