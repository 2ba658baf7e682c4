package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// CrawlJSON writes a crawl as nested objects, one page to a line.
func CrawlJSON(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	var page struct {
		*urltrack.PageNode
		Nodes []struct{} `json:"nodes"` // hides the children, and comes last
	}
	page.Nodes = []struct{}{}
	for s := range crawlview.Walk(root) {
		page.PageNode = s.PageNode
		line, err := json.Marshal(&page)
		if err != nil {
			return err
		}
		var end string
		if len(s.Nodes) == 0 {
			if end = strings.Repeat("]}", 1+s.Closes); s.Closes < s.Depth {
				end += ","
			}
		}
		indent := strings.Repeat("  ", min(s.Depth, crawlview.MaxIndent))
		fmt.Fprint(out, indent, escapeControls(strings.TrimSuffix(string(line), "]}")), end, "\n")
	}
	return out.Flush()
}

// CrawlText writes a crawl as a tree of titles and URLs, for a terminal. Below a
// page stand its Broken links, each after a "!".
func CrawlText(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	var rails []string // for each ancestor but the root, whether its line goes on down
	for s := range crawlview.Walk(root) {
		if s.Depth > 0 {
			branch, rail := "├── ", "│   "
			if s.Last {
				branch, rail = "└── ", "    "
			}
			rails = append(rails[:s.Depth-1], rail)
			fmt.Fprint(out, strings.Join(rails[:min(s.Depth-1, crawlview.MaxIndent)], ""), branch)
		}
		line := s.URL
		if s.Title != "" {
			line = s.Title + "  " + s.URL
		}
		for _, note := range notes(s) {
			line += "  [" + note + "]"
		}
		fmt.Fprint(out, plaintext.Printable(line), "\n")
		for _, link := range s.Broken {
			fmt.Fprint(out, strings.Join(rails[:min(s.Depth, crawlview.MaxIndent)], ""), "! ", plaintext.Printable(link.Href+": "+link.Error), "\n")
		}
	}
	return out.Flush()
}

// notes returns what there is to say about a page besides its title and URL.
func notes(s crawlview.Step) (notes []string) {
	if s.Depth > crawlview.MaxIndent {
		notes = append(notes, fmt.Sprint("depth ", s.Depth))
	}
	if s.Error != "" {
		notes = append(notes, s.Error)
	}
	if len(s.LinkedFrom) > 0 {
		notes = append(notes, "linked from "+firstFew(s.LinkedFrom))
	}
	if n := len(s.Warnings); n > 0 && s.Depth > 0 {
		notes = append(notes, webpage.Count(n, "warning"))
	}
	if s.Orphan {
		notes = append(notes, "orphan")
	}
	if s.NoIndex {
		notes = append(notes, "noindex")
	}
	if s.Canonical != "" {
		notes = append(notes, "canonical: "+s.Canonical)
	}
	if s.Truncated != "" && (s.Depth == 0 || len(s.Nodes) == 0) {
		notes = append(notes, "truncated: "+s.Truncated)
	}
	for cause, count := range urltrack.Counts(s.Skipped).Sorted() {
		notes = append(notes, fmt.Sprintf("skipped: %d %s", count, cause))
	}
	for name, count := range s.Counts.Sorted() {
		notes = append(notes, fmt.Sprintf("%s: %d", name, count))
	}
	return notes
}

func firstFew(list []string) string {
	const few = 3
	if len(list) <= few {
		return strings.Join(list, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(list[:few], ", "), len(list)-few)
}

// PageLines returns a function for Crawler.OnPage that writes each page as a line
// of JSON: its url, title, from, depth and blocks, and noindex, canonical and
// warnings if set.
func PageLines(w io.Writer) func(*urltrack.Page) error {
	var mu sync.Mutex
	return func(page *urltrack.Page) error {
		var warnings []string
		for _, missing := range page.Missing {
			warnings = append(warnings, missing.Error())
		}
		line, err := json.Marshal(struct {
			URL       string   `json:"url"`
			Title     string   `json:"title"`
			From      string   `json:"from"`
			Depth     int      `json:"depth"`
			NoIndex   bool     `json:"noindex,omitempty"`
			Canonical string   `json:"canonical,omitempty"`
			Warnings  []string `json:"warnings,omitempty"`
			Blocks    []string `json:"blocks"`
		}{page.URL, page.Title(), page.From, page.Depth, page.NoIndex, page.Canonical, warnings, append([]string{}, page.Blocks()...)})
		if err != nil {
			return err
		}
		text := escapeControls(string(line)) + "\n"
		mu.Lock()
		defer mu.Unlock()
		_, err = io.WriteString(w, text)
		return err
	}
}

// escapeControls escapes the control characters that encoding/json lets through,
// and that a terminal would obey.
func escapeControls(line string) string {
	var b strings.Builder
	done := 0
	for i, r := range line {
		if unicode.IsControl(r) {
			fmt.Fprintf(&b, `%s\u%04x`, line[done:i], r)
			done = i + utf8.RuneLen(r)
		}
	}
	return b.String() + line[done:]
}
