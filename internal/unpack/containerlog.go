package unpack

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

const (
	longestRecord = 128 << 10 // 16 KiB, all of it escaped

	// maxCarried is the longest word that a containerLog holds back. Minified JSON can be one word.
	maxCarried = 1 << 20

	// cutMark after a word tells the scanner that it may not be whole.
	cutMark = "…"
)

// A containerLog is a container's log in which the last word of each partial record
// has moved to the start of the next. So no URL is cut, and the lines keep their numbers.
type containerLog struct {
	in      io.Reader
	padding int // see paddingOf
	err     error

	held    []byte    // read from in, and not yet looked at
	ready   []byte    // to be read
	carried [2][]byte // for each stream
	begun   bool      // the first line has been looked at

	beforeText, afterText int    // the lengths of those parts of the last record that was parsed
	forHeld, forReady     []byte // memory to reuse
}

// newContainerLog reads from r the log whose start is buffered in head.
func newContainerLog(r io.Reader, head *bufio.Reader) *containerLog {
	start := peek(head, head.Buffered())
	if bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0 {
		r = withLF(r)
	}
	return &containerLog{in: r, padding: paddingOf(start)}
}

func (l *containerLog) Read(p []byte) (n int, err error) {
	for n < len(p) {
		switch {
		case len(l.ready) > 0:
			copied := copy(p[n:], l.ready)
			n, l.ready = n+copied, l.ready[copied:]
		case len(l.held) >= longestRecord || bytes.IndexByte(l.held, '\n') >= 0 || l.err != nil && len(l.held) > 0:
			l.takeHeld()
		case l.err != nil && l.isCarrying():
			l.ready = slices.Concat([]byte(" "), l.carried[0], []byte(cutMark+" "), l.carried[1], []byte(cutMark))
			l.carried = [2][]byte{}
		case l.err != nil:
			return n, l.err
		case n > 0: // a pipe may have no more for now
			return n, nil
		default:
			n = l.fill(p)
		}
	}
	return n, nil
}

func (l *containerLog) isCarrying() bool { return len(l.carried[0])+len(l.carried[1]) > 0 }

// fill reads into p, leaves there the lines that need no change, as nearly all do, and holds the rest.
func (l *containerLog) fill(p []byte) (unchanged int) {
	var n int
	if len(l.held) >= len(p) {
		n, l.err = l.in.Read(p)
		l.held = append(l.held, p[:n]...)
		return 0
	}
	start := copy(p, l.held)
	n, l.err = l.in.Read(p[start:])
	unchanged = l.unchangedLength(p[:start+n])
	l.forHeld = append(l.forHeld[:0], p[unchanged:start+n]...)
	l.held = l.forHeld
	return unchanged
}

// unchangedLength returns the length of the whole lines that start text and can be passed on as they are.
func (l *containerLog) unchangedLength(text []byte) (n int) {
	if !l.begun || l.isCarrying() {
		return 0
	}
	for {
		line := text[n : n+bytes.IndexByte(text[n:], '\n')+1]
		if len(line) == 0 {
			return n
		}
		// Most records have their marks where the last one had.
		textEnd, textStart := len(line)-l.afterText, l.beforeText
		isWhole := hasAt(line, textEnd-len(`\n`), `\n","stream":"`) && !hasAt(line, textEnd-len(`\\n`), `\`) ||
			hasAt(line, textStart-len(" stdout F "), " stdout F ")
		if !isWhole {
			r, _ := parseLogRecord(line, l.padding)
			if l.beforeText, l.afterText = len(r.before), len(r.after); r.partial {
				return n
			}
		}
		n += len(line)
	}
}

// takeHeld makes ready the next held lines, or the next one if it must be changed.
func (l *containerLog) takeHeld() {
	if n := l.unchangedLength(l.held); n > 0 {
		l.ready, l.held = l.held[:n], l.held[n:]
		return
	}
	line, isFirst := l.held, !l.begun
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line = line[:end+1]
	}
	l.ready, l.held, l.begun = line, l.held[len(line):], true
	r, isRecord := parseLogRecord(line, l.padding)
	if isRecord {
		l.ready = l.rejoin(r)
	}
	// A first line that has lost its tag may have been partial, and a last one without its end may have lost more.
	if isCut := l.err != nil && line[len(line)-1] != '\n'; isCut || isFirst && !isRecord && len(line) < longestRecord {
		text := withoutPadding(l.ready, l.padding)
		l.ready = slices.Concat(text, []byte(cutMark), l.ready[len(text):])
	}
}

// rejoin returns a record with what was carried over to it, and without what it carries over itself.
func (l *containerLog) rejoin(r logRecord) []byte {
	text := append(l.carried[r.stream], r.text...)
	end := len(text)
	if r.partial {
		end = 0
		if space := bytes.LastIndexByte(r.text, ' '); space >= 0 {
			end = len(text) - len(r.text) + space + 1
		}
		if len(text)-end > maxCarried {
			end = max(bytes.LastIndexByte(text, '"')+1, len(text)-maxCarried/2)
		}
	}
	l.forReady = append(append(append(l.forReady[:0], r.before...), text[:end]...), r.after...)
	if end > 0 {
		text = append(text[:0], text[end:]...)
	}
	l.carried[r.stream] = text
	return l.forReady
}
