package mdscan

import (
	"bytes"
	"errors"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// maxBrackets bounds the time for one paragraph, heading or cell, which can grow with the square of its brackets.
const maxBrackets = 10_000

// ErrTooManyLinks is Scan's error for a file that it refuses to read.
var ErrTooManyLinks = errors.New("a paragraph of the Markdown has over 10,000 links or brackets")

var bracketKey = parser.NewContextKey()

// A bracketCount is the state of a bracketLimiter for one file.
type bracketCount struct {
	block    ast.Node
	opened   int // in block
	exceeded bool
}

func countIn(state parser.Context) *bracketCount {
	count, _ := state.Get(bracketKey).(*bracketCount)
	return count
}

// A bracketLimiter counts each block's opening brackets. Past the limit, it keeps them from the parsers of
// links and of their definitions.
type bracketLimiter struct{}

func (bracketLimiter) Transform(paragraph *ast.Paragraph, reader text.Reader, state parser.Context) {
	if len(paragraph.Source()) > maxBrackets && bytes.Count(textOf(paragraph, reader), []byte("]:")) > maxBrackets {
		countIn(state).exceeded = true
		empty(paragraph)
	}
}

func (bracketLimiter) Trigger() []byte { return []byte{'[', '!'} }

func (bracketLimiter) Parse(block ast.Node, reader text.Reader, state parser.Context) ast.Node {
	if line, _ := reader.PeekLine(); line[0] == '!' && !bytes.HasPrefix(line, []byte("![")) {
		return nil
	}
	count := countIn(state)
	if count.block != block {
		count.block, count.opened = block, 0
	}
	count.opened++
	if count.exceeded = count.exceeded || count.opened > maxBrackets; !count.exceeded {
		return nil
	}
	reader.Advance(1)
	return ast.NewText(text.SingleLineValue{})
}
