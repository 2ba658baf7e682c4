package mdscan

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var (
	converter = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))

	// What only we read is disarmed: front matter, footnotes, and bare URLs, for which goldmark's rules are not GitHub's.
	disarm = strings.NewReplacer("http://", "htp://", "https://", "htps://", "www.", "ww.", "[^", "[", "?plain=1#", "#")

	// An HTML parser would take the tags after these for text.
	swallowsTags = regexp.MustCompile(`(?i)<(script|style|textarea|title|iframe|template|\?|!\[)`)
)

// findings lists an outline's URLs and headings' ids, in a form that does not depend on how they are escaped.
func findings(o *htmlscan.Outline) (list []string) {
	for kind, all := range map[string][][]byte{"link ": o.Links, "picture ": o.Resources, "id ": o.Anchors} {
		for _, written := range all {
			text, _ := url.PathUnescape(weburl.Escape(string(written)))
			if kind == "id " { // a heading in HTML loses the spaces round it
				text = strings.Trim(strings.TrimPrefix(text, weburl.UserContent), "-")
			}
			if !strings.HasPrefix(strings.ToLower(text), "mailto:") {
				list = append(list, kind+strings.Join(strings.Fields(text), ""))
			}
		}
	}
	slices.Sort(list)
	return list
}

// agree compares what Scan finds in some Markdown with what is in goldmark's HTML for it.
func agree(t *testing.T, name, markdown string) {
	t.Helper()
	source := []byte("\n" + disarm.Replace(strings.TrimPrefix(markdown, "\ufeff")))
	var page bytes.Buffer
	if err := converter.Convert(source, &page); err != nil {
		t.Fatal(err)
	}
	if swallowsTags.Match(page.Bytes()) {
		return
	}
	var ours, theirs htmlscan.Outline
	Scan(&ours, source, "text/markdown", GitHub)
	Scan(&theirs, append([]byte("<pre>"), bytes.ReplaceAll(page.Bytes(), []byte("</pre>"), []byte("</p>"))...), "text/markdown", GitHub)
	if got, want := findings(&ours), findings(&theirs); !slices.Equal(got, want) {
		extra := slices.DeleteFunc(slices.Clone(got), func(s string) bool { return slices.Contains(want, s) })
		lacks := slices.DeleteFunc(slices.Clone(want), func(s string) bool { return slices.Contains(got, s) })
		t.Errorf("%q: %d findings, want %d; extra %.100q, missing %.100q", name, len(got), len(want), extra, lacks)
	}
}

func moduleDir(t *testing.T, module string) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(dir))
}

// goldmark's module has the examples of the CommonMark specification.
func TestAgreesOnTheSpecification(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(moduleDir(t, "github.com/yuin/goldmark"), "_test", "spec.json"))
	if err != nil {
		t.Fatal(err)
	}
	var examples []struct{ Markdown string }
	if err := json.Unmarshal(text, &examples); err != nil || len(examples) < 600 {
		t.Fatal(len(examples), err)
	}
	for _, example := range examples {
		agree(t, example.Markdown, example.Markdown)
		linked := strings.NewReplacer("foo", "[a](foo)", "bar", "[a](bar)", "baz", "[a](baz)").Replace(example.Markdown)
		agree(t, linked, linked) // which shows what is code
		if !strings.Contains(strings.TrimSpace(example.Markdown), "\n") {
			agree(t, "# "+example.Markdown, "# "+example.Markdown)
		}
	}
}

func TestAgreesOnRandomBlocks(t *testing.T) {
	prefixes := []string{"", "", "", " ", "  ", "   ", "    ", "> ", ">", "- ", "1. ", "2) ", "*   "}
	lines := []string{
		"", "", "text", "[a](one)", "![a](two)", "[a", "b](three)", "[ref]", "[ref]: four", "`[a](five)", "code`", "```", "~~~",
		"# Title [a](six)", "===", "---", "<div>", "<pre>", "end</pre>", `<a href="seven">`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range 1 + random.IntN(7) {
			for range random.IntN(3) {
				text.WriteString(prefixes[random.IntN(len(prefixes))])
			}
			text.WriteString(lines[random.IntN(len(lines))] + "\n")
		}
		agree(t, text.String(), text.String())
	}
}

// URLTRACK_MARKDOWN may name another folder of real files, such as Go's module cache.
func TestAgreesOnRealFiles(t *testing.T) {
	dir := os.Getenv("URLTRACK_MARKDOWN")
	if dir == "" {
		dir = "../../../docs"
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".md" {
			return err
		}
		text, err := os.ReadFile(path)
		agree(t, path, string(text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
