package report

import (
	"bufio"
	"cmp"
	_ "embed"
	"html"
	"html/template"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/weburl"
)

//go:embed crawl.html
var crawlPageSource string

var crawlPage = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"plain": printable, "style": func() template.CSS { return template.CSS(style) }}
	return template.Must(template.New("").Funcs(funcs).Parse(crawlPageSource))
})

// CrawlHTML writes a crawl as one self-contained page that needs no script: a
// collapsible tree, and the broken links, each with the pages that link it.
func CrawlHTML(w io.Writer, root *urltrack.PageNode) error {
	summary := struct {
		*urltrack.PageNode
		Pages, Depth int
		Broken       []*urltrack.PageNode
	}{PageNode: root}
	for s := range walk(root) {
		summary.Pages++
		summary.Depth = max(summary.Depth, s.depth)
		if s.Error != "" {
			summary.Broken = append(summary.Broken, s.PageNode)
		}
	}
	// The lists are written directly: templates are slow over so many rows.
	out := bufio.NewWriter(w)
	if err := crawlPage().ExecuteTemplate(out, "top", summary); err != nil {
		return err
	}
	writePageList(out, root, summary.Pages)
	if err := crawlPage().ExecuteTemplate(out, "middle", summary); err != nil {
		return err
	}
	for _, page := range summary.Broken {
		writeBrokenLink(out, page)
	}
	if err := crawlPage().ExecuteTemplate(out, "bottom", nil); err != nil {
		return err
	}
	return out.Flush()
}

// smallTree is the number of pages up to which every branch starts open.
const smallTree = 60

func writePageList(out *bufio.Writer, root *urltrack.PageNode, pages int) {
	for s := range walk(root) {
		label := anchor(s.URL, cmp.Or(s.Title, s.URL))
		if s.Title != "" {
			label += ` <span class="url">` + htmlText(strings.TrimPrefix(s.URL, weburl.Split(root.URL).Origin())) + "</span>"
		}
		for _, note := range notes(s) {
			class := "note"
			if note == s.Error {
				class = "note bad"
			}
			label += ` <span class="` + class + `">` + htmlText(note) + "</span>"
		}
		// Browsers nest only so deep, so the deepest pages form one flat list.
		if len(s.Nodes) == 0 || s.depth >= maxIndent {
			out.WriteString("<li>" + label + "</li>\n")
		} else {
			out.WriteString("<li>" + details(s.depth == 0 || pages <= smallTree, label+` <span class="note">`+strconv.Itoa(len(s.Nodes))+"</span>"))
		}
		out.WriteString(strings.Repeat(endDetails, min(s.depth, maxIndent)-min(s.depth-s.closes, maxIndent)))
	}
}

func writeBrokenLink(out *bufio.Writer, page *urltrack.PageNode) {
	label := anchor(page.URL, page.URL) + ` <span class="note bad">` + htmlText(page.Error) + `</span> <span class="url">linked from ` + strconv.Itoa(len(page.LinkedFrom)) + "</span>"
	out.WriteString("<li>" + details(len(page.LinkedFrom) <= 3, label))
	for _, from := range page.LinkedFrom {
		out.WriteString("<li>" + anchor(from, from) + "</li>\n")
	}
	out.WriteString(endDetails)
}

// details opens a collapsible list, which endDetails closes with the item round it.
func details(open bool, summary string) string {
	if open {
		return "<details open><summary>" + summary + "</summary><ul>\n"
	}
	return "<details><summary>" + summary + "</summary><ul>\n"
}

const endDetails = "</ul></details></li>\n"

func anchor(url, text string) string {
	if !weburl.IsWeb(url) {
		return htmlText(text)
	}
	return `<a href="` + htmlText(url) + `">` + htmlText(text) + "</a>"
}

func htmlText(s string) string { return html.EscapeString(printable(s)) }
