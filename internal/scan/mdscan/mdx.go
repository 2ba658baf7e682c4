package mdscan

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var (
	// A comment that starts a line may span paragraphs.
	blockComment = lazy.Regexp(`(?ms)^[ \t]*(?:\{/\*.*?\*/\}|<!--.*?-->)`)

	// This matches a comment, or an attribute whose value is in braces, which may nest three deep.
	inlineScript = lazy.Regexp(`(?s)\{/\*\s*[^#\s].*?\*/\}|\s[\w:-]+=\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`)
)

// mdxParser is CommonMark without indented code and blocks of HTML. The numbers are goldmark's own order.
var mdxParser = sync.OnceValue(func() parser.Parser {
	return newParser(withBareURLs(), parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(atAnyIndent(parser.NewSetextHeadingParser()), 100),
			util.Prioritized(atAnyIndent(parser.NewThematicBreakParser()), 200),
			util.Prioritized(atAnyIndent(parser.NewListParser()), 300),
			util.Prioritized(atAnyIndent(parser.NewListItemParser()), 400),
			util.Prioritized(atAnyIndent(parser.NewATXHeadingParser()), 600),
			util.Prioritized(atAnyIndent(parser.NewFencedCodeBlockParser()), 700),
			util.Prioritized(atAnyIndent(parser.NewBlockquoteParser()), 800),
			util.Prioritized(atAnyIndent(parser.NewParagraphParser()), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(
			util.Prioritized[parser.ParagraphTransformer](scriptBlanker{}, 0),
			util.Prioritized[parser.ParagraphTransformer](parser.LinkReferenceParagraphTransformer, 100),
		),
	)
})

// withoutComments returns a copy of MDX, with spaces for the comments that start a line. The parser may change the copy.
func withoutComments(source []byte) []byte {
	source = bytes.Clone(source)
	blank(blockComment().FindAll(source, -1)...)
	return source
}

// blank overwrites texts with spaces, and keeps their line ends.
func blank(texts ...[]byte) {
	for _, text := range texts {
		for i, c := range text {
			if c != '\n' {
				text[i] = ' '
			}
		}
	}
}

// A scriptBlanker blanks a paragraph of imports or exports, and the scripts within any other.
type scriptBlanker struct{}

func (scriptBlanker) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	written := textOf(paragraph, reader)
	isTopLevel := paragraph.Parent().Kind() == ast.KindDocument
	if isTopLevel && (bytes.HasPrefix(written, []byte("import ")) || bytes.HasPrefix(written, []byte("export "))) {
		blank(written)
	} else if bytes.IndexByte(written, '{') >= 0 {
		blank(inlineScript().FindAll(written, -1)...)
	}
}

// anyIndent lets a block start and end however far its lines are indented.
type anyIndent struct{ parser.BlockParser }

func atAnyIndent(p parser.BlockParser) parser.BlockParser { return anyIndent{p} }

func (anyIndent) CanAcceptIndentedLine() bool { return true }

func (p anyIndent) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	const codeIndent = 4
	if pc.BlockIndent() >= codeIndent {
		reader.Advance(pc.BlockOffset())
		pc.SetBlockOffset(0)
		pc.SetBlockIndent(0)
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func (p anyIndent) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if line, _ := reader.PeekLine(); node.Kind() == ast.KindCodeBlock && !util.IsBlank(line) {
		reader.Advance(util.TrimLeftSpaceLength(line))
	}
	return p.BlockParser.Continue(node, reader, pc)
}
