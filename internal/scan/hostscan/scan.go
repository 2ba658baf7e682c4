package hostscan

import (
	"bytes"
	"errors"
	"io"
)

const (
	lookbehind = 512        // room for a label with colour codes, or an attribute's name
	lookahead  = 4 * MaxURL // room for a URL of full length that is written with escapes
	bufferSize = 288 << 10  // stays in the processor's second-level cache
	headSize   = 8 << 10    // the part of an input that tells binary data from text
)

// A stream is the state of the scan of one input. Offsets count from the input's start.
type stream struct {
	Input
	found     func(*candidate) error
	wholeURLs bool // found needs more than hosts
	// from and to bound the URLs that may go straight to the tally, and not through found.
	from, to int64

	buf  []byte
	base int64      // the offset of buf[0]
	end  windowEdge // what lies past buf

	binary     bool
	binaryFrom int64 // the offset of the first NUL, which makes the rest binary data
	started    bool  // there has been a byte other than NUL

	// Nothing before these offsets is looked at again: as a URL, as a bare name, and as an attribute.
	claimed, covered, inValue int64
	coverDefanged             bool // the URL that reaches to covered is defanged

	layout layout // found when a URL needs it, or the head is about to go

	lineEnds, counted int // there are lineEnds before buf[counted]
}

// owns reports whether the URL at buf[at] may go straight to the tally.
func (st *stream) owns(at int) bool {
	offset := st.base + int64(at)
	return st.from <= offset && offset < st.to
}

// A windowEdge says what lies past the text at hand.
type windowEdge uint8

const (
	inputEnds windowEdge = iota
	moreToRead
	cutOff // the text does not end where its author ended it
)

// errNeedMore ends a search at a place that cannot be judged before the next read.
var errNeedMore = errors.New("more input is needed")

// scan calls found for each URL of s.stream, in order, until found fails.
func (s *Scanner) scan() error {
	st := &s.stream
	st.buf = s.buffer[:0]
	for searched := 0; ; {
		if cap(st.buf)-len(st.buf) < lookahead {
			searched -= st.discard(searched - lookbehind)
		}
		filled := len(st.buf)
		n, readErr := st.Read(st.buf[filled:cap(st.buf)])
		st.buf = st.buf[:filled+n]
		st.sniff(st.buf[filled:], st.base+int64(filled))

		// A colon can be judged once its window, its line or the input is complete.
		ready := len(st.buf)
		switch readErr {
		case nil:
			st.end, ready = moreToRead, max(searched, len(st.buf)-lookahead)
			tail := max(filled, len(st.buf)-256)
			if i := bytes.LastIndexByte(st.buf[tail:], '\n'); i >= 0 {
				ready = tail + i + 1
			}
		case io.EOF: //nolint:errorlint // io.Reader requires io.EOF itself
			st.end = inputEnds
		default:
			st.end = cutOff
		}
		var err error
		if searched, err = s.search(searched, ready); err != nil {
			return err
		}
		switch st.end {
		case cutOff:
			return readErr
		case inputEnds:
			return nil
		}
	}
}

// discard drops up to n bytes from the front of the buffer, and returns how many it did.
func (st *stream) discard(n int) int {
	n = max(n, 0)
	if st.wholeURLs && !st.layout.isKnown {
		st.layout = layoutOf(st.buf, true)
	}
	if st.Numbered {
		st.lineAt(max(n, st.counted))
		st.counted -= n
	}
	st.buf, st.base = append(st.buf[:0], st.buf[n:]...), st.base+int64(n)
	return n
}

// lineAt returns the number of the line that holds buf[i]. No call may go back.
func (st *stream) lineAt(i int) int {
	st.lineEnds += bytes.Count(st.buf[st.counted:i], []byte("\n"))
	st.counted = i
	return st.lineEnds + 1
}

// sniff looks for the NUL that marks binary data in a piece of the input's head.
// NULs at the very start do not count: a log has them after it was truncated in use.
func (st *stream) sniff(piece []byte, offset int64) {
	if st.Kind != Raw || st.binary || offset >= headSize {
		return
	}
	piece = firstBytes(piece, int(headSize-offset))
	skipped := 0
	if !st.started {
		skipped = len(piece) - len(bytes.TrimLeft(piece, "\x00"))
		st.started = skipped < len(piece)
	}
	if i := bytes.IndexByte(piece[skipped:], 0); i >= 0 {
		st.binary, st.binaryFrom = true, offset+int64(skipped+i)
	}
}

// search reports the URLs whose colon, and the bare names whose first dot, is in
// buf[from:to]. It returns where the next search must start.
func (s *Scanner) search(from, to int) (int, error) {
	if from == to {
		return to, nil
	}
	buf := s.stream.buf[:to]
	cursors := s.placeCursors(buf, from)
	for {
		if s.tally.streak >= streakForBatches && len(cursors) == 1 && len(s.options.Schemes) == 0 {
			s.countRepeats(&cursors[0], buf)
		}
		first := &cursors[0]
		for i := 1; i < len(cursors); i++ {
			if cursors[i].at < first.at {
				first = &cursors[i]
			}
		}
		at := first.at
		if at == to {
			return to, nil
		}
		var err error
		next := at + 1
		switch first.mark {
		case anchor, ':', '%':
			err = s.examineScheme(at)
		case '=':
			err = s.examineAttribute(at)
		case ']':
			if hexDigits.ends(buf[:at]) {
				err = s.examineBracketed(at)
				break
			}
			fallthrough
		default:
			err = s.examineBare(at)
			next = int(min(max(int64(next), s.stream.covered-s.stream.base), int64(to)))
		}
		if err == errNeedMore { //nolint:errorlint // never wrapped
			return at, nil
		} else if err != nil {
			return at, err
		}
		first.advance(buf, next)
	}
}
