package unpack

import (
	"bufio"
	"bytes"
	"cmp"
)

// A logRecord is one line of a container's log. Docker, containerd and CRI-O cut a program's
// long lines into several records, each with a time and the name of its stream:
//
//	2027-01-04T10:00:00.1Z stdout P text
//	{"log":"text","stream":"stdout","time":"2027-01-04T10:00:00.1Z"}
type logRecord struct {
	before, text, after []byte
	stream              int  // 0 for standard output, 1 for standard error
	partial             bool // the text goes on in the stream's next record
}

// longestStart is how far into a line a record's text may start. grep and the like put a file's name before it.
const longestStart = 256

// parseLogRecord reads a line of either form, even if it has been cut, given a prefix or written out again by a JSON tool.
func parseLogRecord(line []byte, padding int) (r logRecord, ok bool) {
	if r, ok = parseTaggedRecord(line, padding); !ok {
		r, ok = parseJSONRecord(line)
	}
	return r, ok
}

func parseTaggedRecord(line []byte, padding int) (r logRecord, ok bool) {
	name := bytes.Index(line[:min(len(line), longestStart)], []byte(" std"))
	start := name + len(" stdout P ")
	if hasAt(line, name, " stderr") {
		r.stream = 1
	}
	r.partial = hasAt(line, start-len(" P "), " P ")
	if r.stream == 0 && !hasAt(line, name, " stdout") || !r.partial && !hasAt(line, start-len(" F "), " F ") {
		return logRecord{}, false
	}
	end := max(start, len(withoutPadding(line, padding)))
	r.before, r.text, r.after = line[:start], line[start:end], line[end:]
	return r, bytes.IndexByte(line[:name], '"') < 0
}

func parseJSONRecord(line []byte) (r logRecord, ok bool) {
	const logKey, streamKey = `"log":`, `"stream":`
	start := bytes.Index(line[:min(len(line), longestStart)], []byte(logKey))
	if start >= 0 {
		start = len(line) - len(bytes.TrimLeft(line[start+len(logKey):], " ")) + len(`"`)
		if !hasAt(line, start-1, `"`) {
			return r, false
		}
	} else if !bytes.Contains(line, []byte(`",`+streamKey)) { // which the end of a record has
		return r, false
	}
	start = max(start, 0)
	end := start
	for ; end < len(line) && line[end] != '"' && line[end] != '\n'; end++ {
		if line[end] == '\\' && end+1 < len(line) {
			end++
		}
	}
	if start == 0 {
		end = bytes.Index(line, []byte(`",`+streamKey))
	}
	r.before, r.text, r.after = line[:start], line[start:end], line[end:]
	if bytes.Contains(r.after, []byte(`"stderr"`)) || bytes.Contains(r.before, []byte(`"stderr"`)) {
		r.stream = 1
	}
	r.partial = !endsInEscapedLineEnd(r.text)
	return r, true
}

func hasAt(text []byte, i int, word string) bool {
	return i >= 0 && len(text)-i >= len(word) && string(text[i:i+len(word)]) == word
}

func endsInEscapedLineEnd(json []byte) bool {
	text, ok := bytes.CutSuffix(json, []byte("n"))
	return ok && (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1
}

// isContainerLog reports whether one of the first lines is a whole record. It waits
// for no line that has not begun, so that it holds up no pipe.
func isContainerLog(r *bufio.Reader) bool {
	const linesToTry = 32
	head := peek(r, r.Buffered())
	for len(head) >= headSize && head[len(head)-1] != '\n' && !hasTwoLines(head) {
		known := len(head)
		peek(r, known+1)
		if head = peek(r, r.Buffered()); len(head) == known {
			break
		}
	}
	for rest, tried := head, 0; tried < linesToTry && len(rest) > 0; tried++ {
		end := bytes.IndexByte(rest, '\n') + 1
		if end == 0 {
			end = cmp.Or(bytes.IndexByte(rest, '\r')+1, len(rest))
		}
		if provesLog(rest[:end], head) {
			return true
		}
		rest = rest[end:]
	}
	return false
}

func hasTwoLines(text []byte) bool {
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	return bytes.IndexByte(rest, '\n') >= 0
}

// provesLog reports whether a line of a file's head is beyond doubt a record. Log shippers write
// JSON like Docker's without the line ends, so one that seems partial must also be long.
func provesLog(line, head []byte) bool {
	const shortestCut = 8 << 10
	start := line[:min(len(line), longestStart)]
	if bytes.Contains(start, []byte(" std")) {
		if r, ok := parseTaggedRecord(line, 0); ok {
			t := bytes.LastIndexByte(r.before, 'T') // of the time, as in 2027-01-04T10:00
			return hasAt(r.before, t-len("-04"), "-") && hasAt(r.before, t+len("T10"), ":")
		}
	}
	if !bytes.Contains(start, []byte(`"log":`)) {
		return false
	}
	r, ok := parseJSONRecord(line)
	return ok && (!r.partial || len(r.text) >= shortestCut) && bytes.Contains(head, []byte(`"stream":`))
}

// paddingOf returns how many blanks end every line of a file's head. An editor or a terminal has
// put those there, and they would part the halves of a word that goes on in the next line.
func paddingOf(head []byte) (n int) {
	n = -1
	for line := range bytes.Lines(head[:bytes.LastIndexByte(head, '\n')+1]) {
		line = bytes.TrimRight(line, "\r\n")
		if text := bytes.TrimRight(line, " \t"); len(text) > 0 && (n < 0 || len(line)-len(text) < n) {
			n = len(line) - len(text)
		}
		if n == 0 {
			break
		}
	}
	return max(n, 0)
}

// withoutPadding returns a line without its end, and without up to n blanks before that.
func withoutPadding(line []byte, n int) []byte {
	line = bytes.TrimRight(line, "\r\n")
	if n == 0 {
		return line
	}
	return bytes.TrimSuffix(line[:max(len(bytes.TrimRight(line, " \t")), len(line)-n)], []byte("\r"))
}
