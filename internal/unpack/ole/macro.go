package ole

import (
	"bytes"
	"cmp"
	"math/bits"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/linked"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// readMacros adds the source of each module of a Visual Basic project. It
// follows the compiled code, and always starts with the word "Attribute".
func readMacros(project *Entry, d *linked.Document) error {
	const chunkHeader = 2
	for _, module := range project.Entries {
		if d.Out.Links == nil {
			break
		}
		data, err := module.Bytes()
		if at := bytes.LastIndex(data, []byte("\x00Attribut\x00e VB_Nam")); at >= chunkHeader && err == nil {
			var source []byte
			for r := record.At(data, at-chunkHeader); len(r.Data) > chunkHeader && err == nil; {
				before := len(source)
				source = appendChunk(source, r)
				err = cmp.Or(d.Budget.Grow(int64(len(source)-before)), d.Budget.Hold(4*(len(source)-before)))
			}
			d.AddScript(string(codepage.Append(nil, source, codepage.Windows1252)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendChunk decompresses up to 4 KiB, as [MS-OVBA] describes.
func appendChunk(out []byte, r *record.Reader) []byte {
	const chunkSize, isCompressed = 4096, 0x8000
	header, start := r.U16(), len(out)
	chunk := record.Reader{Data: r.Bytes(header&0xfff + 1)}
	if header&isCompressed == 0 {
		return append(out, chunk.Data...)
	}
	for len(chunk.Data) > 0 {
		for flags := chunk.U8() | 1<<8; flags > 1 && len(chunk.Data) > 0; flags >>= 1 {
			if flags&1 == 0 {
				out = append(out, byte(chunk.U8()))
				continue
			}
			done := len(out) - start
			token, lengthBits := chunk.U16(), 16-max(4, bits.Len16(uint16(done-1)))
			distance, length := token>>lengthBits+1, token&(1<<lengthBits-1)+3
			if distance > done || done+length > chunkSize {
				return out
			}
			for range length {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return out
}
