// Package sevenz tells what the blocks of a 7z archive will ask for, before any
// is opened. bodgit/sevenzip does not, and allocates whatever window a header names.
package sevenz

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"math/bits"

	"github.com/ulikunitz/xz/lzma"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// Magic is what an archive starts with.
const Magic = "7z\xbc\xaf\x27\x1c"

// A Block is members that were compressed together.
type Block struct {
	Memory int   // that its decoders take
	Err    error // why it must not be opened

	method     string // of its last coder
	properties []byte
	size       int // unpacked
}

// The marks in a header, by their names in 7zFormat.txt.
const (
	kEnd             = 0x00
	kHeader          = 0x01
	kMainStreamsInfo = 0x04
	kPackInfo        = 0x06
	kUnpackInfo      = 0x07
	kSize            = 0x09
	kCRC             = 0x0a
	kEncodedHeader   = 0x17
)

const (
	startSize = 32
	errHeader = fault.Damaged("7z: its directory is missing or broken")

	// The library keeps a few hundred bytes for a member, whose entry may take a few.
	headerGrowth = 8
)

// Inspect returns the archive's blocks.
func Inspect(file *io.SectionReader, budget *limit.Budget) ([]Block, error) {
	var start [startSize]byte
	if _, err := file.ReadAt(start[:], 0); err != nil {
		return nil, err
	}
	offset, size := binary.LittleEndian.Uint64(start[12:]), binary.LittleEndian.Uint64(start[20:])
	if room := uint64(file.Size() - startSize); offset > room || size > room-offset {
		return nil, errHeader
	} else if size == 0 && room == 0 {
		return nil, nil
	}
	data, err := budget.ReadBytes(io.NewSectionReader(file, startSize+int64(offset), int64(size)))
	if err != nil {
		return nil, err
	}
	h := &header{Reader: record.Reader{Data: data}, budget: budget}
	mark := h.U8()
	if mark == kEncodedHeader {
		if h.Data, err = h.decode(file); err != nil {
			return nil, err
		}
		mark = h.U8()
	}
	if err := budget.Hold(min(len(h.Data), math.MaxInt32/headerGrowth) * headerGrowth); err != nil {
		return nil, err
	}
	const kFilesInfo = 0x05
	switch next := h.U8(); {
	case mark == kHeader && (next == kFilesInfo || next == kEnd): // every member is empty
		return nil, nil
	case mark != kHeader || next != kMainStreamsInfo:
		return nil, errHeader
	}
	_, blocks, err := h.streams()
	return blocks, err
}

type header struct {
	record.Reader
	budget *limit.Budget
}

// number reads one whose first byte says how many more it has.
func (h *header) number() int {
	first := h.U8()
	more := bits.LeadingZeros8(^uint8(first))
	n := uint64(first) & (0x7f >> more) << (8 * more)
	for i := range more {
		n |= uint64(h.U8()) << (8 * i)
	}
	return int(min(n, math.MaxInt/2))
}

func (h *header) skipNumbers(count int) {
	for ; count > 0 && !h.Short; count-- {
		h.number()
	}
}

// decode returns the header that is kept in a block of its own.
func (h *header) decode(file *io.SectionReader) ([]byte, error) {
	offset, blocks, err := h.streams()
	if err != nil || len(blocks) != 1 {
		return nil, cmp.Or(err, error(errHeader))
	}
	b := blocks[0]
	if err := cmp.Or(b.Err, h.budget.Hold(b.Memory)); err != nil {
		return nil, err
	}
	defer h.budget.Release(b.Memory)
	var r io.Reader = bufio.NewReader(io.NewSectionReader(file, startSize+int64(offset), file.Size()))
	switch b.method {
	case methodCopy:
	case methodLZMA:
		r, err = lzma.NewReader(io.MultiReader(bytes.NewReader(binary.LittleEndian.AppendUint64(b.properties, uint64(b.size))), r))
	case methodLZMA2:
		r, err = lzma.Reader2Config{DictCap: b.Memory}.NewReader2(r)
	default:
		err = fault.Compression("this 7z directory's")
	}
	if err != nil {
		return nil, err
	}
	return h.budget.ReadBytes(h.budget.Growing(io.LimitReader(r, int64(b.size))))
}

// streams reads where the blocks start, and how each is compressed.
func (h *header) streams() (offset int, blocks []Block, err error) {
	const blockSize = 1 << 10
	if h.U8() != kPackInfo {
		return 0, nil, errHeader
	}
	offset, packs := h.number(), h.number()
	for mark := h.U8(); mark != kEnd; mark = h.U8() {
		switch mark {
		case kSize:
			h.skipNumbers(packs)
		case kCRC:
			h.skipChecksums(packs)
		}
	}
	mark, _, count, external := h.U8(), h.U8(), h.number(), h.U8()
	if mark != kUnpackInfo || external != 0 || count > len(h.Data) {
		return 0, nil, errHeader
	}
	for range count {
		if err := h.budget.Hold(blockSize); err != nil {
			return 0, nil, err
		}
		blocks = append(blocks, h.block())
	}
	if h.U8(); len(blocks) > 0 {
		blocks[0].size = h.number()
	}
	if h.Short {
		return 0, nil, errHeader
	}
	return offset, blocks, nil
}

func (h *header) skipChecksums(count int) {
	if allDefined := h.U8() != 0; !allDefined {
		flags := h.Bytes((count + 7) / 8)
		count = 0
		for _, c := range flags {
			count += bits.OnesCount8(c)
		}
	}
	h.Bytes(4 * count)
}

// block reads a chain of coders.
func (h *header) block() (b Block) {
	const isComplex, hasProperties, maxStreams = 0x10, 0x20, 64
	var inputs, outputs int
	for coders := h.number(); coders > 0 && !h.Short; coders-- {
		flags, in, out := h.U8(), 1, 1
		b.method, b.properties = string(h.Bytes(flags&0xf)), nil
		if flags&isComplex != 0 {
			in, out = h.number(), h.number()
		}
		if flags&hasProperties != 0 {
			b.properties = h.Bytes(h.number())
		}
		inputs, outputs = inputs+in, outputs+out
		h.Short = h.Short || inputs > maxStreams || outputs > maxStreams
		window, err := windowOf(b.method, b.properties)
		if window > limit.MaxWindow {
			window, err = 0, limit.ErrWindow
		}
		b.Memory, b.Err = min(b.Memory+int(window), math.MaxInt32-limit.MaxWindow), cmp.Or(b.Err, err)
	}
	h.skipNumbers(2 * (outputs - 1))
	if packed := inputs - (outputs - 1); packed > 1 {
		h.skipNumbers(packed)
	}
	return b
}

const (
	methodCopy  = "\x00"
	methodLZMA  = "\x03\x01\x01"
	methodLZMA2 = "\x21"
	methodPPMd  = "\x03\x04\x01"
	methodAES   = "\x06\xf1\x07\x01"
)

func windowOf(method string, properties []byte) (int64, error) {
	const deflate, bzip2, delta, arm64 = "\x04\x01\x08", "\x04\x02\x02", "\x03", "\x0a"
	const x86, x86Split = "\x03\x03\x01\x03", "\x03\x03\x01\x1b"
	const powerPC, arm, sparc = "\x03\x03\x02\x05", "\x03\x03\x05\x01", "\x03\x03\x08\x05"
	switch method {
	case methodLZMA, methodPPMd:
		if len(properties) != 5 {
			return 0, errHeader
		}
		return int64(binary.LittleEndian.Uint32(properties[1:])), nil
	case methodLZMA2:
		return lzma.DecodeDictCap(byte(record.At(properties, 0).U8()))
	case methodAES:
		return 0, fault.ErrPassword
	case bzip2:
		return 4 << 20, nil
	case methodCopy, deflate, delta, x86, x86Split, powerPC, arm, arm64, sparc:
		return 0, nil
	}
	return 0, fault.Compression("this 7z member's")
}
