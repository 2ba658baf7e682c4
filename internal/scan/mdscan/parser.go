package mdscan

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

var (
	plainParser   = sync.OnceValue(func() parser.Parser { return newParser() })
	bareURLParser = sync.OnceValue(func() parser.Parser { return newParser(withBareURLs()) })
)

func withBareURLs() parser.Option { return parser.WithExtensions(extension.NewLinkifyParser()) }

func newParser(options ...parser.Option) parser.Parser {
	const early = 50 // before those that look for definitions, tables and links
	return parser.New(append(options,
		parser.WithExtensions(extension.NewTableParser(), extension.NewFootnoteParser()),
		parser.WithParagraphTransformers(
			util.Prioritized[parser.ParagraphTransformer](proseDropper{}, early),
			util.Prioritized[parser.ParagraphTransformer](bracketLimiter{}, early),
		),
		parser.WithInlineParsers(util.Prioritized[parser.InlineParser](bracketLimiter{}, early)),
	)...)
}

// parse returns a file's tree, and the text that the tree points into, which has the same lines.
func parse(source []byte, dialect Dialect) (ast.Node, []byte, error) {
	p := plainParser
	if dialect == MDX {
		p, source = mdxParser, withoutComments(source)
	} else if mayHaveBareURL(source) { // to look for one, the parser stops at every space
		p = bareURLParser
	}
	count, state := new(bracketCount), parser.NewContext()
	state.Set(bracketKey, count)
	document := p().Parse(source, parser.WithContext(state))
	if count.exceeded {
		return nil, nil, ErrTooManyLinks
	}
	return document, source, nil
}

// mayHaveBareURL errs on the side of yes.
func mayHaveBareURL(source []byte) bool {
	for _, sign := range []string{"://", "www."} {
		for rest := source; ; {
			before, after, found := bytes.Cut(rest, []byte(sign))
			if !found {
				break
			}
			before = bytes.TrimRight(before, "fhtps") // the scheme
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
	if len(paragraph.Source()) == 0 {
		return
	}
	prose := textOf(paragraph, reader)
	for _, sign := range []string{"[", "<", "://", "www."} {
		if bytes.Contains(prose, []byte(sign)) {
			return
		}
	}
	if next, _ := reader.PeekLine(); len(bytes.Trim(next, "=- \t\n")) == 0 && bytes.ContainsAny(next, "=-") {
		return // it is about to become a heading
	}
	empty(paragraph)
}

func empty(paragraph *ast.Paragraph) {
	lines := paragraph.Source()
	lines[0].Stop = lines[0].Start
	paragraph.SetSource(lines[:1]) // with no line at all it would be removed, which changes how a list goes on
}

// textOf returns the part of the source from a paragraph's start to its end.
func textOf(paragraph *ast.Paragraph, reader text.Reader) []byte {
	lines := paragraph.Source()
	if len(lines) == 0 {
		return nil
	}
	return reader.Source()[lines[0].Start:lines[len(lines)-1].Stop]
}
