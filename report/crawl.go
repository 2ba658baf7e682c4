package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
)

// maxIndent is the depth from which pages are indented no further, so that the
// output for a long chain of pages does not grow as the square of its length.
const maxIndent = 40

// A step is a node met on a depth-first walk.
type step struct {
	*urltrack.PageNode
	depth  int
	last   bool // among its siblings
	closes int  // how many of its ancestors have nothing after it
}

// walk goes through a tree of any depth without recursion.
func walk(root *urltrack.PageNode) iter.Seq[step] {
	return func(yield func(step) bool) {
		for stack := [][]*urltrack.PageNode{{root}}; len(stack) > 0; {
			depth := len(stack) - 1
			s := step{PageNode: stack[depth][0], depth: depth, last: len(stack[depth]) == 1}
			stack[depth] = stack[depth][1:]
			if len(s.Nodes) > 0 {
				stack = append(stack, s.Nodes)
			} else {
				for len(stack) > 0 && len(stack[len(stack)-1]) == 0 {
					stack = stack[:len(stack)-1]
				}
				s.closes = depth - max(len(stack)-1, 0)
			}
			if !yield(s) {
				return
			}
		}
	}
}

// CrawlJSON writes a crawl as nested objects, one page to a line.
func CrawlJSON(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	var page struct {
		*urltrack.PageNode
		Nodes []struct{} `json:"nodes"` // hides the children, and comes last
	}
	page.Nodes = []struct{}{}
	for s := range walk(root) {
		page.PageNode = s.PageNode
		line, err := json.Marshal(&page)
		if err != nil {
			return err
		}
		var end string
		if len(s.Nodes) == 0 {
			if end = strings.Repeat("]}", 1+s.closes); s.closes < s.depth {
				end += ","
			}
		}
		fmt.Fprint(out, strings.Repeat("  ", min(s.depth, maxIndent)), escapeControls(strings.TrimSuffix(string(line), "]}")), end, "\n")
	}
	return out.Flush()
}

// CrawlText writes a crawl as a tree of titles and URLs, for a terminal. Below a
// page stand its Broken links, each after a "!".
func CrawlText(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	var rails []string // for each ancestor but the root, whether its line goes on down
	for s := range walk(root) {
		if s.depth > 0 {
			branch, rail := "├── ", "│   "
			if s.last {
				branch, rail = "└── ", "    "
			}
			rails = append(rails[:s.depth-1], rail)
			fmt.Fprint(out, strings.Join(rails[:min(s.depth-1, maxIndent)], ""), branch)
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
			fmt.Fprint(out, strings.Join(rails[:min(s.depth, maxIndent)], ""), "! ", plaintext.Printable(link.Href+": "+link.Error), "\n")
		}
	}
	return out.Flush()
}

// notes returns what there is to say about a page besides its title and URL.
func notes(s step) (notes []string) {
	if s.depth > maxIndent {
		notes = append(notes, fmt.Sprint("depth ", s.depth))
	}
	if s.Error != "" {
		notes = append(notes, s.Error)
	}
	if len(s.LinkedFrom) > 0 {
		notes = append(notes, "linked from "+firstFew(s.LinkedFrom))
	}
	if n := len(s.Warnings); n > 0 && s.depth > 0 {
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
	if s.Truncated != "" && (s.depth == 0 || len(s.Nodes) == 0) {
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
