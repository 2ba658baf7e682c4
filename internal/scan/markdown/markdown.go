// Package markdown writes the main content of a page as Markdown. It chooses and
// tidies the content, and package html-to-markdown does the writing.
package markdown

import (
	"bytes"
	"strings"
	"sync"
	"unicode"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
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
		table.NewTablePlugin(
			table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
	c.Register.Renderer(writeLink, converter.PriorityEarly)
	return c
}}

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
	altText     = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`, "<", "&lt;", "|", `\|`, "`", "\\`")
)

// writeLink writes a link or a picture. The library's own way encodes the
// query anew, which for some servers makes it another URL.
func writeLink(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	switch {
	case n.Type != html.ElementNode:
		return converter.RenderTryNext
	case n.Data == atom.Img.String():
		alt := strings.Join(strings.Fields(htmltree.Attr(n, "alt")), " ")
		_, _ = w.WriteString("![" + altText.Replace(alt) + "](" + destination.Replace(htmltree.Attr(n, "src")) + ")") // w is a buffer
	case n.Data == atom.A.String():
		var inner bytes.Buffer
		ctx.RenderChildNodes(ctx.WithValue("is_inside_link", true), &inner, n) // the library then escapes "]"
		text := inner.String()
		if words := strings.Fields(text); len(words) > 0 {
			before, after := text[:strings.Index(text, words[0])], text[len(strings.TrimRightFunc(text, unicode.IsSpace)):]
			text = before + "[" + strings.Join(words, " ") + "](" + destination.Replace(htmltree.Attr(n, "href")) + ")" + after
		}
		_, _ = w.WriteString(text)
	default:
		return converter.RenderTryNext
	}
	return converter.RenderSuccess
}
