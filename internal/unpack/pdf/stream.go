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

const errMissing = fault.Damaged("PDF: an object is missing")

// data returns a stream's content, decrypted and decoded, or fails and returns nil.
// The budget holds it until the caller releases it.
func (f *file) data(s value) (content []byte) {
	if s.kind != stream {
		f.fail(errMissing)
		return nil
	}
	length, filters, params := f.length(s), f.get(s, "Filter").list(), f.get(s, "DecodeParms").list()
	held := f.budget.Held()
	defer func() { f.budget.ReleaseTo(held + int64(len(content))) }()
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
	for i, filter := range filters {
		var own value
		if i < len(params) {
			own = f.resolve(params[i])
		}
		if err == nil && len(bytes.TrimLeft(data, spaces)) > 0 {
			data, err = f.decode(string(f.resolve(filter).text), own, data)
		}
	}
	if f.fail(err); err != nil || f.stopped {
		return nil
	}
	return data
}

// briefData is data for a caller that keeps nothing of it.
func (f *file) briefData(s value) []byte {
	content := f.data(s)
	f.budget.Release(len(content))
	return content
}

func (f *file) decode(filter string, params value, data []byte) (decoded []byte, err error) {
	switch filter {
	case "FlateDecode", "Fl":
		decoded, err = f.inflate(data)
	case "LZWDecode", "LZW":
		early, given := params.keys["EarlyChange"]
		decoded, err = f.readAll(newLZW(data, !given || early.num != 0))
	case "RunLengthDecode", "RL":
		decoded, err = f.readAll(&runLength{packed: data})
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
	if err == nil {
		decoded, err = f.unpredict(decoded, params)
	}
	if _, refused := errors.AsType[fault.Unsupported](err); err != nil && !refused && !limit.Passed(err) {
		err = fmt.Errorf("damaged PDF: %w", err)
	}
	return decoded, err
}

func (f *file) readAll(r io.Reader) ([]byte, error) { return f.budget.ReadBytes(f.budget.Growing(r)) }

const largeStream = 256 << 10

var inflaters sync.Pool

// inflate decodes zlib data, whose checksum some writers leave out.
func (f *file) inflate(data []byte) ([]byte, error) {
	const headerSize = 2
	packed := new(bytes.Reader)
	z, ok := inflaters.Get().(io.Reader)
	if !ok {
		z = flate.NewReader(nil)
	}
	defer inflaters.Put(z)
	restart := func() io.Reader {
		packed.Reset(data[min(headerSize, len(data)):])
		_ = z.(flate.Resetter).Reset(packed, nil) // it only clears the state
		return z
	}
	out, err := f.readAll(io.LimitReader(restart(), largeStream))
	if err == nil && len(out) == largeStream { // measure it first, so that it is held only once
		f.budget.Release(len(out))
		var more int64
		if more, err = io.Copy(io.Discard, f.budget.Growing(io.LimitReader(z, limit.MaxHeld))); err == nil {
			out, err = f.budget.ReadExactly(restart(), largeStream+int(more))
		}
		if err == nil {
			_, err = io.Copy(io.Discard, z) // up to the checksum
		}
	}
	sum := data[len(data)-packed.Len():]
	if err == nil && len(sum) >= adler32.Size && binary.BigEndian.Uint32(sum) != adler32.Checksum(out) {
		return nil, errors.New("a stream's checksum is wrong")
	}
	return out, err
}
