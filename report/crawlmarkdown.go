package report

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A MarkdownWriter writes the main content of pages as Markdown, each after a comment
// with its URL. Its Page method is for Crawler.OnPage. Do not copy it after first use.
type MarkdownWriter struct {
	// Out takes the pages one after another, unless Dir is set.
	Out io.Writer

	// Dir, if set, gets a file for each page, such as example.com/docs/intro.md. A name
	// that cannot be the URL's own ends in a hash of the URL. Nothing is written outside
	// Dir, and a file whose content is the same is not touched.
	Dir string

	// Content is a CSS selector for the main content. By default [urltrack.Page.Markdown] finds it.
	Content string

	mu         sync.Mutex
	owners     map[string]string // the URL that each file is of, by its name in lower case
	unmatched  []string
	hasWritten bool
}

// Page writes one page, unless Content matches nothing in it. It is safe for concurrent use.
func (m *MarkdownWriter) Page(page *urltrack.Page) error {
	text, found, err := m.content(page)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !found {
		m.unmatched = append(m.unmatched, page.URL)
		return nil
	}
	m.hasWritten = true
	document := fmt.Appendf(nil, "<!-- %s -->\n\n%s\n", page.URL, strings.Map(withoutControls, strings.TrimSpace(text)))
	if m.Dir == "" {
		_, err := m.Out.Write(append(document, '\n'))
		return err
	}
	return m.save(m.fileName(page.URL), document)
}

// Unmatched returns the URLs of the pages that were left out because Content matches nothing in them.
func (m *MarkdownWriter) Unmatched() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.unmatched)
}

func (m *MarkdownWriter) content(page *urltrack.Page) (text string, found bool, err error) {
	if m.Content == "" {
		return page.Markdown(), true, nil
	}
	if err := urltrack.CheckSelector(m.Content); err != nil {
		return "", false, err
	}
	var parts []string
	written := map[*html.Node]bool{}
	for _, element := range page.Select(m.Content) {
		isInside := false
		for above := range element.Node().Ancestors() {
			isInside = isInside || written[above]
		}
		if !isInside {
			written[element.Node()], parts = true, append(parts, strings.TrimSpace(element.Markdown()))
		}
	}
	return strings.Join(parts, "\n\n"), parts != nil, nil
}

// withoutControls drops the characters with which a page could steer a terminal.
func withoutControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

const maxNameBytes = 120

var (
	pageEnding = lazy.Regexp(`(?i)\.(html?|xhtml|md|markdown)$`)
	// What some file system forbids, or gives a meaning to.
	unsafeInName = lazy.Regexp(`(?i)[<>:"/\\|?*\p{C}\x{FFFD}]|^\.|[. ]$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.md$`)
)

// fileName returns the name of a page's file, with slashes.
func (m *MarkdownWriter) fileName(pageURL string) string {
	parts := weburl.Split(pageURL)
	target := parts.Target[1:]
	end := strings.IndexAny(target+"?", "?#")
	segments, isOwn := strings.Split(pageEnding().ReplaceAllString(target[:end], ""), "/"), end == len(target)
	if last := len(segments) - 1; segments[last] == "" {
		segments[last] = "index"
	}
	for i, escaped := range segments {
		segment, _ := url.PathUnescape(weburl.Escape(escaped)) // Escape left no bad escape
		segments[i] = strings.ToValidUTF8(segment[:min(len(segment), maxNameBytes)], "_")
		segments[i] = unsafeInName().ReplaceAllString(segments[i], "_")
		isOwn = isOwn && segments[i] == segment
	}
	name := path.Join(unsafeInName().ReplaceAllString(parts.Host, "_"), path.Join(segments...))
	if m.owners == nil {
		m.owners = map[string]string{}
	}
	if owner := m.owners[strings.ToLower(name)]; isOwn && (owner == "" || owner == pageURL) {
		m.owners[strings.ToLower(name)] = pageURL
		return name + ".md"
	}
	hash := sha256.Sum256([]byte(pageURL))
	return fmt.Sprintf("%s-%x.md", name, hash[:6])
}

func (m *MarkdownWriter) save(name string, document []byte) error {
	if err := os.MkdirAll(m.Dir, 0o777); err != nil {
		return err
	}
	dir, err := os.OpenRoot(m.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if old, err := dir.ReadFile(name); err == nil && bytes.Equal(old, document) {
		return nil
	}
	if err := dir.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	partial := path.Join(path.Dir(name), ".part")
	if err := dir.WriteFile(partial, document, 0o666); err != nil {
		return err
	}
	return dir.Rename(partial, name)
}
