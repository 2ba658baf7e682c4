package report

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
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

func writePageList(out io.Writer, root *urltrack.PageNode, pages int) {
	origin := weburl.Split(root.URL).Origin()
	for s := range walk(root) {
		label := []string{anchor(s.URL, cmp.Or(s.Title, s.URL))}
		if s.Title != "" {
			label = append(label, styled("url", strings.TrimPrefix(s.URL, origin)))
		}
		for _, note := range notes(s) {
			if note == s.Error {
				label = append(label, styled("note bad", note))
			} else {
				label = append(label, styled("note", note))
			}
		}
		// Browsers nest only so deep, so the deepest pages form one flat list.
		if len(s.Nodes) == 0 || s.depth >= maxIndent {
			fmt.Fprint(out, "<li>", strings.Join(label, " "), "</li>\n")
		} else {
			fmt.Fprint(out, details(s.depth == 0 || pages <= smallTree, append(label, styled("note", strconv.Itoa(len(s.Nodes))))...))
		}
		fmt.Fprint(out, strings.Repeat(endDetails, min(s.depth, maxIndent)-min(s.depth-s.closes, maxIndent)))
	}
}

func writeBrokenLink(out io.Writer, page *urltrack.PageNode) {
	links := len(page.LinkedFrom)
	fmt.Fprint(out, details(links <= 3, anchor(page.URL, page.URL), styled("note bad", page.Error), styled("url", fmt.Sprint("linked from ", links))))
	for _, from := range page.LinkedFrom {
		fmt.Fprint(out, "<li>", anchor(from, from), "</li>\n")
	}
	fmt.Fprint(out, endDetails)
}

// details opens an item that holds a collapsible list, which endDetails closes.
func details(open bool, summary ...string) string {
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return "<li>" + tag + "<summary>" + strings.Join(summary, " ") + "</summary><ul>\n"
}

const endDetails = "</ul></details></li>\n"

func styled(class, text string) string {
	return `<span class="` + class + `">` + htmlText(text) + "</span>"
}

func anchor(url, text string) string {
	if !weburl.IsWeb(url) {
		return htmlText(text)
	}
	return `<a href="` + htmlText(url) + `">` + htmlText(text) + "</a>"
}

func htmlText(s string) string { return html.EscapeString(printable(s)) }
