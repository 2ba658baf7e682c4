package mdscan

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	plainParser   = sync.OnceValue(func() parser.Parser { return newParser(extension.Table, extension.Footnote) })
	bareURLParser = sync.OnceValue(func() parser.Parser { return newParser(extension.Table, extension.Footnote, extension.Linkify) })
)

func newParser(extensions ...goldmark.Extender) parser.Parser {
	const last = 1000 // after those that find definitions and tables
	dropProse := parser.WithParagraphTransformers(util.Prioritized(proseDropper{}, last))
	return goldmark.New(goldmark.WithExtensions(extensions...), goldmark.WithParserOptions(dropProse)).Parser()
}

// parse looks for bare URLs only if there may be one, as that stops at every space.
func parse(source []byte) ast.Node {
	if mayHaveBareURL(source) {
		return bareURLParser().Parse(text.NewReader(source))
	}
	return plainParser().Parse(text.NewReader(source))
}

// mayHaveBareURL errs on the side of yes.
func mayHaveBareURL(source []byte) bool {
	for _, sign := range []string{"://", "www."} {
		for rest := source; ; {
			before, after, found := bytes.Cut(rest, []byte(sign))
			if !found {
				break
			}
			before = bytes.TrimRight(before, "htps") // the scheme
			isMarked := bytes.HasSuffix(before, []byte("](")) || len(before) > 0 && strings.IndexByte(`/<"[`, before[len(before)-1]) >= 0
			if rest = after; !isMarked {
				return true
			}
		}
	}
	return false
}

// A proseDropper empties the paragraphs that can hold no link, to spare the parser their text.
type proseDropper struct{}

func (proseDropper) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines := paragraph.Lines()
	if lines.Len() == 0 {
		return
	}
	if next, _ := reader.PeekLine(); len(bytes.Trim(next, "=- \t\n")) == 0 && bytes.ContainsAny(next, "=-") {
		return // it is about to become a heading
	}
	start := lines.At(0).Start
	prose := reader.Source()[start:lines.At(lines.Len()-1).Stop]
	for _, sign := range []string{"[", "<", "://", "www."} {
		if bytes.Contains(prose, []byte(sign)) {
			return
		}
	}
	lines.SetSliced(0, 1) // with no line at all it would be removed, which changes how a list goes on
	lines.Set(0, text.NewSegment(start, start))
}
