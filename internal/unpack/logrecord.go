package unpack

import (
	"bufio"
	"bytes"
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

// parseLogRecord reads a line of either form. It may have lost its start, as to tail -c, up to the stream's name.
func parseLogRecord(line []byte, padding int) (r logRecord, ok bool) {
	const longestStart = 64
	head := line[:min(len(line), longestStart)]
	var start, end int
	var stream []byte
	if name := bytes.Index(head, []byte(" std")); name >= 0 && !bytes.Contains(head[:name], []byte(`"`)) && hasStreamAndTag(line[name+1:]) {
		start, stream = name+len(" stdout P "), line[name+1:]
		end, r.partial = max(start, len(withoutPadding(line, padding))), line[start-2] == 'P'
	} else if before, after, found := bytes.Cut(line, []byte(`"stream":`)); found {
		if end = len(bytes.TrimRight(before, ", ")) - len(`"`); end < 0 || line[end] != '"' {
			return r, false
		}
		if key := bytes.Index(head[:min(len(head), end)], []byte(`"log":`)); key >= 0 {
			start = key + len(`"log":`)
			start = min(start+bytes.IndexByte(line[start:], '"')+1, end)
		}
		stream, r.partial = bytes.TrimLeft(after, `" `), !endsInEscapedLineEnd(line[start:end])
	}
	if hasAt(stream, 0, "stderr") {
		r.stream = 1
	}
	r.before, r.text, r.after = line[:start], line[start:end], line[end:]
	return r, r.stream == 1 || hasAt(stream, 0, "stdout")
}

func hasStreamAndTag(text []byte) bool {
	return hasAt(text, len("stdout"), " P ") || hasAt(text, len("stdout"), " F ")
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
	for tried, start := 0, 0; tried < linesToTry && start < len(head); {
		length := bytes.IndexByte(head[start:], '\n') + 1
		if length == 0 && tried < 2 && len(head) >= headSize && len(peek(r, len(head)+1)) > len(head) {
			head = peek(r, r.Buffered())
			continue
		} else if length == 0 {
			head, length = peek(r, len(head)), len(head)-start // peeking may have moved it
		}
		if line := head[start : start+length]; startsLikeRecord(line) {
			if _, ok := parseLogRecord(line, 0); ok {
				return true
			}
		}
		tried, start = tried+1, start+length
	}
	return false
}

func startsLikeRecord(line []byte) bool {
	if hasAt(line, 0, bom) {
		line = line[len(bom):]
	}
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return hasAt(line, 0, `{"log":`) || hasAt(line, 0, "2") && hasAt(line, len("2027-01-04"), "T")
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
	return line[:max(len(bytes.TrimRight(line, " \t")), len(line)-n)]
}

// withoutCutField returns a record of Docker's that breaks off before its stream is named, up to the end of its text.
func withoutCutField(line []byte) []byte {
	const field = `","stream":"stdout`
	for n := len(field); n > 0; n-- {
		if hasAt(line, len(line)-n, field[:n]) || hasAt(line, len(line)-n, `","stream":"stderr`[:n]) {
			return line[:len(line)-n]
		}
	}
	return line
}
