package pdf

import (
	"bytes"
	"encoding/ascii85"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

var errMissing = errors.New("damaged PDF: an object is missing")

// data returns a stream's content, decrypted and decoded, or fails and returns nil.
func (f *file) data(s value) []byte {
	if s.kind != stream {
		f.fail(errMissing)
		return nil
	}
	defer f.budget.ReleaseTo(f.budget.Held())
	length := f.length(s)
	if f.fail(f.budget.Hold(int(length))); !f.work(int(length)) {
		return nil
	}
	data := make([]byte, length)
	_, err := f.r.ReadAt(data, int64(s.num))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if f.cipher != nil {
		data = f.cipher.decrypt(f.cipher.streams, s.id, data)
	}
	for _, params := range f.get(s, "DecodeParms").list() {
		if f.get(f.resolve(params), "Predictor").num > 1 {
			err = errors.New("PDF compression with a predictor is not supported")
		}
	}
	for _, filter := range f.get(s, "Filter").list() {
		if err == nil && len(bytes.TrimLeft(data, spaces)) > 0 {
			data, err = f.decode(string(f.resolve(filter).text), data)
			f.fail(f.budget.Grow(int64(len(data))))
		}
	}
	if f.fail(err); err != nil || f.stopped {
		return nil
	}
	return data
}

func (f *file) decode(filter string, data []byte) (decoded []byte, err error) {
	switch filter {
	case "FlateDecode", "Fl":
		decoded, err = f.inflate(data)
	case "ASCII85Decode", "A85":
		data, _, _ = bytes.Cut(bytes.TrimPrefix(data, []byte("<~")), []byte("~"))
		decoded, err = f.readAll(ascii85.NewDecoder(bytes.NewReader(data)))
	case "ASCIIHexDecode", "AHx":
		data, _, _ = bytes.Cut(data, []byte(">"))
		decoded = unhex(data)
	case "Crypt":
		decoded = data
	default:
		return nil, fault.Unsupported(fmt.Sprintf("the PDF compression %.40q is not supported", filter))
	}
	if err != nil && !errors.Is(err, limit.Err) {
		err = fmt.Errorf("damaged PDF: %w", err)
	}
	return decoded, err
}

func (f *file) readAll(r io.Reader) ([]byte, error) {
	pieces, err := f.budget.ReadAll(r)
	if len(pieces) == 1 {
		return pieces[0], err
	}
	return bytes.Join(pieces, nil), err
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// inflate decodes zlib data, whose checksum some writers leave out.
func (f *file) inflate(data []byte) ([]byte, error) {
	const headerSize = 2
	packed := bytes.NewReader(data[min(headerSize, len(data)):])
	z := inflaters.Get().(io.Reader)
	defer inflaters.Put(z)
	if err := z.(flate.Resetter).Reset(packed, nil); err != nil {
		return nil, err
	}
	out, err := f.readAll(z)
	if sum := data[len(data)-packed.Len():]; err == nil && len(sum) >= adler32.Size && binary.BigEndian.Uint32(sum) != adler32.Checksum(out) {
		return nil, errors.New("a stream's checksum is wrong")
	}
	return out, err
}
