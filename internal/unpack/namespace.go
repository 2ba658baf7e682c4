package unpack

import (
	"bufio"
	"bytes"
	"io"
)

// withoutNamespaces blanks out the URLs that only name a kind of XML: those of
// xmlns attributes and of a DOCTYPE. Nobody can click them, and nothing fetches them.
type withoutNamespaces struct {
	in    *bufio.Reader
	clear int // bytes ahead that have been seen to
}

func newWithoutNamespaces(r io.Reader) io.Reader {
	return &withoutNamespaces{in: bufio.NewReaderSize(r, inputSize)}
}

func (r *withoutNamespaces) Read(p []byte) (int, error) {
	const longest = 512
	if r.clear == 0 {
		ahead, err := r.in.Peek(r.in.Size())
		if len(ahead) == 0 {
			return 0, err
		}
		if r.clear = len(ahead); err == nil {
			r.clear -= longest
		}
		// The buffer is this reader's own, so it may be written to.
		blankAfter(ahead, r.clear, "xmlns", func(rest []byte) []byte { return namespaceValue(rest[:min(len(rest), longest/2)]) })
		for _, mark := range [...]string{"<!DOCTYPE", "<!doctype"} {
			blankAfter(ahead, r.clear, mark, func(rest []byte) []byte {
				return rest[:max(0, bytes.IndexAny(rest[:min(len(rest), longest/2)], "<>["))]
			})
		}
	}
	n, err := r.in.Read(p[:min(len(p), r.clear)])
	r.clear -= n
	return n, err
}

// blankAfter blanks out what find picks from the bytes after each mark that starts before end.
func blankAfter(data []byte, end int, mark string, find func(rest []byte) []byte) {
	for at := 0; ; {
		i := bytes.Index(data[at:], []byte(mark))
		if i < 0 || at+i >= end {
			return
		}
		at += i + len(mark)
		found := find(data[at:])
		for i := range found {
			found[i] = ' '
		}
	}
}

// namespaceValue returns the value of the attribute whose name ends at the first "=" in rest.
func namespaceValue(rest []byte) []byte {
	prefix, value, _ := bytes.Cut(rest, []byte("="))
	if prefix = bytes.TrimSpace(prefix); len(prefix) > 0 && (prefix[0] != ':' || bytes.ContainsAny(prefix, " \t\r\n<>\"'/")) {
		return nil
	}
	value = bytes.TrimLeft(value, " \t\r\n\"'")
	return value[:max(0, bytes.IndexAny(value, " \t\r\n\"'<>"))]
}
