package pagetext

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Line returns the title and visible text of HTML with single spaces between its
// words, any other text whole, and "" for what is not text.
func Line(body []byte, contentType string) string {
	if !htmlscan.IsText(contentType) {
		return ""
	}
	source := htmlscan.Read(body, contentType)
	if !htmlscan.IsHTML(contentType) {
		return string(source.Text)
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = source.AppendText((*buffer)[:0])
	return string(htmlscan.CollapseSpaces(*buffer))
}

var blankLines = lazy.Regexp(`\n\s*\n`)

// Blocks returns the blocks of HTML, or the paragraphs of any other text.
func Blocks(body []byte, contentType string) (blocks []string) {
	if htmlscan.IsHTML(contentType) {
		return htmlscan.Read(body, contentType).Blocks()
	}
	for _, block := range blankLines().Split(strings.ReplaceAll(Line(body, contentType), "\r\n", "\n"), -1) {
		if strings.TrimSpace(block) != "" {
			blocks = append(blocks, strings.Trim(block, "\n"))
		}
	}
	return blocks
}

// Lines returns what a reader sees of a page of any type, to compare with another
// version: each block of HTML but the title, each member of JSON, and each line of
// other text, with single spaces between words. It also returns the page's appearance.
func Lines(p Page) (lines []string, _ Appearance, err error) {
	var indented bytes.Buffer
	if strings.HasSuffix(htmlscan.MediaType(p.ContentType), "json") && json.Indent(&indented, p.Body, "", "") == nil {
		p.Body = indented.Bytes()
	}
	r, err := read(p, false)
	defer r.release()
	if err != nil {
		return nil, Appearance{}, err
	}
	appearance := r.appearance()
	add := func(line []byte) { // valid and without NUL, so that it is the same after a trip through JSON
		lines = append(lines, strings.ReplaceAll(strings.ToValidUTF8(string(htmlscan.CollapseSpaces(line)), "\uFFFD"), "\x00", "\uFFFD"))
	}
	for block := range r.blocks() {
		if r.isHTML {
			add(block)
			continue
		}
		for line := range bytes.Lines(block) {
			add(line)
		}
	}
	return lines, appearance, nil
}
