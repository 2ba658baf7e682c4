package unpack

import (
	"bufio"
	"bytes"
	"io"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// The kinds of content in RFC 5652 and RFC 5083, as they are encoded.
const (
	cmsSigned        = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"
	cmsEnveloped     = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03"
	cmsAuthEnveloped = "\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x01\x17"
)

// The tags of ASN.1.
const (
	berOctets      = 0x04
	berConstructed = 0x20
	berSequence    = 0x30
	berFirstField  = 0xa0
)

// A berItem is the header of a value. Its size is -1 if an end mark follows the content.
type berItem struct {
	tag        byte
	size       int64
	headerSize int
}

// berHeader reads the header that data starts with. Its headerSize is 0 if there is none.
func berHeader(data []byte) berItem {
	const longForm = 0x80
	if len(data) < 2 {
		return berItem{}
	}
	item := berItem{tag: data[0], size: int64(data[1]), headerSize: 2}
	switch digits := int(data[1]) - longForm; {
	case digits == 0:
		item.size = -1
	case digits > 7 || 2+digits > len(data):
		return berItem{}
	case digits > 0:
		item.size, item.headerSize = 0, 2+digits
		for _, c := range data[2:item.headerSize] {
			item.size = item.size<<8 | int64(c)
		}
	}
	return item
}

func isSealed(r *bufio.Reader) bool {
	head := peek(r, 32)
	kind := head[berHeader(head).headerSize:]
	return bytes.HasPrefix(kind, []byte(cmsEnveloped)) || bytes.HasPrefix(kind, []byte(cmsAuthEnveloped))
}

const errSealed = fault.Encrypted("encrypted: save a decrypted copy of the message")

func (*walker) sealed(*input) error { return errSealed }

func isSigned(r *bufio.Reader) bool { return signedContent(peek(r, 2*headSize)) > 0 }

// signedContent returns where in head the content of a signed message starts. It
// is 0 for anything else, such as a signature on its own or a list of certificates.
func signedContent(head []byte) (offset int) {
	offset = berHeader(head).headerSize
	if !bytes.HasPrefix(head[offset:], []byte(cmsSigned)) {
		return 0
	}
	offset += len(cmsSigned)
	const enter, skip = 0, 1
	// The signed data, its version, its digests, and the content with its type.
	for _, step := range [...]int{enter, enter, skip, skip, enter, skip, enter} {
		item := berHeader(head[offset:])
		if offset += item.headerSize; item.headerSize == 0 || step == skip && (item.size < 0 || item.size > int64(len(head)-offset)) {
			return 0
		}
		if step == skip {
			offset += int(item.size)
		} else if item.tag != berSequence && item.tag != berFirstField {
			return 0
		}
	}
	if berHeader(head[offset:]).tag&^berConstructed != berOctets {
		return 0
	}
	return offset
}

// signed reads the message or file that S/MIME has wrapped up with its signature.
func (w *walker) signed(in *input) error {
	const longestHeader = 9
	_, _ = in.Discard(signedContent(peek(in.Reader, 2*headSize)))
	all := berHeader(peek(in.Reader, longestHeader))
	if all.tag&berConstructed != 0 { // it comes in pieces
		_, _ = in.Discard(all.headerSize)
	} else {
		all.size += int64(all.headerSize)
	}
	piece := io.MultiReader()
	content := readerFunc(func(p []byte) (int, error) {
		for {
			if n, err := piece.Read(p); n > 0 || !ended(err) {
				return n, ignoreEnd(err)
			}
			item := berHeader(peek(in.Reader, longestHeader))
			if all.size == 0 || all.size < 0 && item == (berItem{headerSize: 2}) {
				return 0, io.EOF
			}
			if item.tag != berOctets || item.size < 0 {
				return 0, fault.Damaged("S/MIME: its content is cut short")
			}
			if _, _ = in.Discard(item.headerSize); all.size > 0 {
				all.size = max(0, all.size-int64(item.headerSize)-item.size)
			}
			piece = w.labelled("S/MIME", exactly(in, item.size))
		}
	})
	return w.readAs(content, in.member(""), func(w *walker, in *input) error {
		if hasPrefixFold(peek(in.Reader, headSize), "Content-") { // too little for it to be known as mail
			return w.entity(in, 0)
		}
		return w.unpack(in)
	})
}
