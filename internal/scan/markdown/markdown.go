// Package markdown writes the main content of a page as Markdown. It chooses and
// tidies the content, and package html-to-markdown does the writing.
package markdown

import (
	"bytes"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// Page returns the main content of a page. If menus are all that it has, it returns those.
func Page(root htmltree.Element) string {
	if text := write(root, mainContent(root.Node())); text != "" {
		return text
	}
	return Element(root)
}

// Element returns all that a reader sees of one element.
func Element(e htmltree.Element) string {
	if e.IsZero() {
		return ""
	}
	return write(e, content{root: e.Node()})
}

// converters are used by one call at a time, as each takes a lock for every node.
var converters = sync.Pool{New: func() any {
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("---")),
		strikethrough.NewStrikethroughPlugin(),
	))
	c.Register.Renderer(writeOwn, converter.PriorityEarly)
	c.Register.PostRenderer(escapeBrackets, converter.PriorityEarly)
	return c
}}

// escapeBrackets escapes each "[" of the text. The library would search the rest of its line first.
func escapeBrackets(_ converter.Context, text []byte) []byte {
	return bytes.ReplaceAll(text, []byte(string(marker.MarkerEscaping)+"["), []byte(`\[`))
}

func write(page htmltree.Element, chosen content) string {
	c := converters.Get().(*converter.Converter)
	defer converters.Put(c)
	text, _ := c.ConvertNode(tidyCopy(page, chosen)) // it fails only for a wrong set of plugins
	if len(text) == 0 {
		return ""
	}
	return string(text) + "\n"
}

var (
	destination = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C")
	altText     = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`, "<", "&lt;", "`", "\\`")
)

// writeOwn writes the elements that the library gets wrong. It would encode a link's
// query anew, which for some servers makes another URL, write 2³¹ as 231, and end a
// quotation at the first line of any code in it.
func writeOwn(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	if n.Type != html.ElementNode {
		return converter.RenderTryNext
	}
	var text string
	switch n.Data { // the library renames elements, and leaves their atoms
	case "img":
		alt := strings.Join(strings.Fields(htmltree.Attr(n, "alt")), " ")
		text = "![" + altText.Replace(alt) + "](" + destination.Replace(htmltree.Attr(n, "src")) + ")"
	case "a":
		inLink := ctx.WithValue("is_inside_link", true) // the library then escapes "]"
		text = enclose(inLink, n, "[", "]("+destination.Replace(htmltree.Attr(n, "href"))+")")
	case "blockquote":
		text = quote(ctx, n)
	case "table":
		text = writeTable(ctx, n)
	case "sup", "sub":
		text = enclose(ctx, n, "<"+n.Data+">", "</"+n.Data+">")
	default:
		return converter.RenderTryNext
	}
	_, _ = w.WriteString(text) // w is a buffer
	return converter.RenderSuccess
}

// enclose returns an element's content on one line between two marks, with the space round it outside them.
func enclose(ctx converter.Context, n *html.Node, start, end string) string {
	var buffer bytes.Buffer
	ctx.RenderChildNodes(ctx, &buffer, n)
	text := buffer.String()
	inner := strings.TrimSpace(text)
	if inner == "" {
		return text
	}
	before, after, _ := strings.Cut(text, inner)
	return before + start + strings.Join(strings.Fields(inner), " ") + end + after
}

// codeLineEnd is how the library writes a line end in a block of code, until all else is done.
const codeLineEnd = string(marker.MarkerCodeBlockNewline)

var (
	blankLines = lazy.Regexp(` *\n( *\n)+`)
	quoteLines = strings.NewReplacer("\n", "\n> ", codeLineEnd, codeLineEnd+"> ")
)

// quote returns an element's content with a ">" before each line.
func quote(ctx converter.Context, n *html.Node) string {
	var buffer bytes.Buffer
	ctx.RenderChildNodes(ctx, &buffer, n)
	inner := blankLines().ReplaceAllString(strings.TrimSpace(buffer.String()), "\n\n")
	if inner == "" {
		return ""
	}
	return "\n\n> " + quoteLines.Replace(inner) + "\n\n"
}
