package pdf

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A file finds a PDF's objects by number.
//
// It takes them from one pass over the file, and ignores the cross-reference
// tables. So a file whose tables are wrong, cut off or circular reads like any other.
type file struct {
	r       *io.SectionReader
	budget  *limit.Budget
	err     error // the first failure since it was last cleared
	stopped bool

	window      []byte
	windowStart int64

	objects    map[int]location
	large      map[int]value // objects that are slow to parse again
	cached     int           // values in large
	lastValues int           // in the object parsed last
	lastObject int64         // where it starts
	wiped      bool          // a block of zeros lies among the objects
	missing    bool          // one that is referred to is not there
	trailer    map[string]value
	cipher     *decrypter // nil unless the file is encrypted
}

// A location is where an object lies.
type location struct {
	offset     int64 // in the file, of the object or of the stream that it is packed in
	generation int
	packed     []byte // the data from the object on, if it is in a stream
}

const (
	windowSize    = 64 << 10
	maxObjectSize = 16 << 20 // not counting a stream's data
	largeObject   = 100      // values
)

const errLargeObject = limit.Error("a PDF object is larger than 16 MiB or 1,048,576 values")

// fail keeps the first failure. Passing a limit overrules it, and stops all reading.
func (f *file) fail(err error) {
	if err == nil || f.stopped {
		return
	}
	if f.stopped = limit.Passed(err); f.stopped || f.err == nil {
		f.err = err
	}
}

// work charges what takes as long as unpacking n bytes, and reports whether to go on.
func (f *file) work(n int) bool {
	f.fail(f.budget.Work(int64(n)))
	return !f.stopped
}

// at returns the data from offset on: at least n bytes, unless the file ends first.
// It is valid until the next call.
func (f *file) at(offset int64, n int) []byte {
	if offset < 0 || offset >= f.r.Size() {
		return nil
	}
	if offset < f.windowStart || min(offset+int64(n), f.r.Size()) > f.windowStart+int64(len(f.window)) {
		size := max(n, windowSize)
		if jump := offset - f.windowStart; jump < -windowSize || jump > 2*windowSize { // the next may be as far off
			size = max(n, windowSize/16)
		}
		if !f.work(size / 16) {
			return nil
		}
		f.window = slices.Grow(f.window[:0], size)[:size]
		read, err := f.r.ReadAt(f.window, offset)
		if err != io.EOF {
			f.fail(err)
		}
		f.window, f.windowStart = f.window[:read], offset
	}
	return f.window[offset-f.windowStart:]
}

// find returns the offset of the first word between from and to, or to.
func (f *file) find(word string, from, to int64) int64 {
	for from < to {
		data := f.at(from, 2*len(word))
		data = data[:min(int64(len(data)), to-from)]
		if i := bytes.Index(data, []byte(word)); i >= 0 {
			return from + int64(i)
		}
		if len(data) <= len(word) {
			break
		}
		from += int64(len(data) - len(word))
	}
	return to
}

// index finds the objects and the trailer. Of two with one number, the later
// is the update that counts.
func (f *file) index() {
	var packs []int
	var parsedTo int64
	for pos, size := int64(0), f.r.Size(); !f.stopped; {
		next := f.find("obj", pos, size)
		if at := f.find("trailer", pos, next); at < next {
			trailer, end := f.parse(at+int64(len("trailer")), objectID{})
			maps.Copy(f.trailer, trailer.keys)
			pos = end
			continue
		}
		if next == size || f.find(magic, f.find(endMark, pos, next), next) < next { // another PDF follows
			break
		}
		pos = next + int64(len("obj"))
		id, ok := f.idBefore(next)
		if !ok {
			continue
		}
		f.locate(id.number, location{offset: pos, generation: id.generation})
		f.lastObject = pos
		v, end := f.parse(pos, id)
		f.wiped = f.wiped || f.hasZeroBlock(parsedTo, end)
		if pos = end; v.kind == stream {
			pos += f.length(v)
		}
		parsedTo = pos
		switch kind := v.keys["Type"]; {
		case kind.isName("XRef"):
			maps.Copy(f.trailer, v.keys)
		case kind.isName("ObjStm"):
			packs = append(packs, id.number)
		}
	}
	f.wiped = f.wiped || f.hasZeroBlock(parsedTo, f.find(endMark, parsedTo, f.r.Size()))
	f.missing = false // it may have been yet to come
	if f.unlock(); f.err == nil {
		for _, number := range packs {
			f.unpack(number)
		}
	}
}

// hasZeroBlock reports whether a range has a run of zeros, as where a disk or a download lost a block.
func (f *file) hasZeroBlock(from, to int64) bool {
	const size = 256
	return to-from >= size && f.find(strings.Repeat("\x00", size), from, to) < to
}

func (f *file) locate(number int, at location) {
	if old, ok := f.objects[number]; !ok || old.offset <= at.offset {
		f.objects[number] = at
		delete(f.large, number)
		f.fail(f.budget.Hold(valueSize / 2))
	}
}

// idBefore reads the two numbers that come before the "obj" at offset.
func (f *file) idBefore(offset int64) (id objectID, ok bool) {
	start := max(0, offset-32)
	head := f.at(start, 32)
	head = head[:min(len(head), int(offset-start))]
	for _, n := range []*int{&id.generation, &id.number} {
		digits := bytes.TrimRight(head, spaces)
		if head = bytes.TrimRight(digits, "0123456789"); len(head) == len(digits) {
			return id, false
		}
		*n = int((&lexer{data: digits[len(head):]}).next().num)
	}
	return id, true
}

// unpack locates the objects in an object stream.
func (f *file) unpack(number int) {
	pack := f.object(number)
	data := f.data(pack)
	first := int(f.get(pack, "First").num)
	if first <= 0 || first > len(data) {
		return
	}
	for list := (lexer{data: data[:first]}); !f.stopped; {
		id, offset := list.next(), list.next()
		at := first + int(offset.num)
		if offset.kind == null || at < first || at >= len(data) {
			return
		}
		f.locate(int(id.num), location{offset: f.objects[number].offset, packed: data[at:]})
	}
}

// parse reads the value at offset, and says where it ends, or its stream starts.
func (f *file) parse(offset int64, id objectID) (v value, end int64) {
	for need := 1 << 10; ; need *= 4 {
		p := parser{lexer: lexer{data: f.at(offset, need)}, file: f}
		if f.cipher != nil {
			p.decrypt = func(s []byte) []byte { return f.cipher.decrypt(f.cipher.strings, id, s) }
		}
		v = p.value()
		v.id, end = id, offset+int64(p.pos)
		if v.kind == dict && p.next().is("stream") {
			rest := p.data[p.pos:]
			if line := bytes.TrimLeft(rest, " \t"); len(line) > 0 && (line[0] == '\r' || line[0] == '\n') {
				rest = line
			}
			data := bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
			end = offset + int64(len(p.data)-len(data))
			v.kind, v.num = stream, float64(end)
		}
		const lookAhead = 32
		whole := p.pos+lookAhead < len(p.data) || len(p.data) < need
		if !whole && need >= maxObjectSize {
			f.fail(errLargeObject)
		}
		if !f.parsed(&p) || whole {
			return v, end
		}
	}
}

// parsed accounts for what p has built, and reports whether to go on.
func (f *file) parsed(p *parser) bool {
	if p.values >= maxValues {
		f.fail(errLargeObject)
	}
	f.lastValues = p.values
	f.budget.Release(p.values / holdEvery * holdEvery * valueSize)
	return f.work(p.pos + 16*p.values)
}

// object returns the object with this number, or null.
func (f *file) object(number int) value {
	v, ok := f.large[number]
	if ok {
		return v
	}
	at, ok := f.objects[number]
	if f.missing = f.missing || !ok; !ok || f.stopped {
		return value{}
	}
	if id := (objectID{number, at.generation}); at.packed == nil {
		v, _ = f.parse(at.offset, id)
	} else {
		p := parser{lexer: lexer{data: at.packed}, file: f}
		v = p.value()
		v.id = id
		f.parsed(&p)
	}
	if f.lastValues > largeObject && f.cached < maxValues {
		f.large[number], f.cached = v, f.cached+f.lastValues
		f.fail(f.budget.Hold(f.lastValues * valueSize))
	}
	return v
}

// resolve follows v if it is a reference.
func (f *file) resolve(v value) value {
	if v.kind == reference {
		return f.object(int(v.num))
	}
	return v
}

// get follows a path of keys from v.
func (f *file) get(v value, path ...string) value {
	for _, key := range path {
		v = f.resolve(v.keys[key])
	}
	return v
}

// numbers returns the first n items of an array, or nil if it has fewer.
func (f *file) numbers(v value, n int) []float64 {
	if len(v.items) < n {
		return nil
	}
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = f.resolve(v.items[i]).num
	}
	return numbers
}

// length returns the size of a stream's data: the stated one, if it is known by now and true.
func (f *file) length(s value) int64 {
	const closing, slack = "endstream", 4
	start, length := int64(s.num), int64(f.get(s, "Length").num)
	if end := start + length; length > 0 && length < f.r.Size() {
		if to := end + slack + int64(len(closing)); f.find(closing, end, to) < to {
			return length
		}
	}
	from := start
	if bytes.HasPrefix(f.at(start, 8), []byte(magic)) { // an attached PDF has streams of its own
		from = f.find(endMark, start, f.r.Size())
	}
	length = f.find(closing, from, f.r.Size()) - start
	f.work(int(length / 16))
	return length
}
