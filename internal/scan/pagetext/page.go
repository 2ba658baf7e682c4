package pagetext

import (
	"regexp"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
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

var blankLines = regexp.MustCompile(`\n\s*\n`)

// Blocks returns the blocks of HTML, or the paragraphs of any other text.
func Blocks(body []byte, contentType string) (blocks []string) {
	if htmlscan.IsHTML(contentType) {
		return htmlscan.Read(body, contentType).Blocks()
	}
	for _, block := range blankLines.Split(strings.ReplaceAll(Line(body, contentType), "\r\n", "\n"), -1) {
		if strings.TrimSpace(block) != "" {
			blocks = append(blocks, strings.Trim(block, "\n"))
		}
	}
	return blocks
}
