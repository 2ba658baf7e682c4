package report_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

func TestMarkdownFilesStayInTheirFolderAndApart(t *testing.T) {
	top := t.TempDir()
	pages := &report.MarkdownWriter{Dir: filepath.Join(top, "copy")}
	var want []string
	for _, c := range [][2]string{
		{"/", "index.md"}, {"/a.html", "a.md"}, {"/a", "a-HASH.md"}, {"/A.html", "A-HASH.md"}, {"/a?page=2", "a-HASH.md"}, {"/a/", "a/index.md"},
		{"/a.md/b", "a_/b-HASH.md"}, {"/k%C3%B6ln", "köln.md"}, {"/..%2f..%2fout", "_._.._out-HASH.md"}, {"/%2e%2e%5cout", "_._out-HASH.md"},
		{"/nul", "_-HASH.md"}, {"/#/guide", "index-HASH.md"}, {"/" + strings.Repeat("x", 300), strings.Repeat("x", 120) + "-HASH.md"},
	} {
		if err := pages.Page(&urltrack.Page{URL: "http://site.test" + c[0], Body: []byte("<p>Text\x1b")}); err != nil {
			t.Fatal(err)
		}
		want = append(want, "copy/site.test/"+c[1])
	}
	var got []string
	hash := regexp.MustCompile(`[0-9a-f]{12}`)
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(filepath.Join(top, name)); !entry.IsDir() && strings.HasSuffix(string(text), "-->\n\nText\n") {
			got = append(got, hash.ReplaceAllString(name, "HASH"))
		}
		return err
	})
	slices.Sort(got)
	if slices.Sort(want); err != nil || !slices.Equal(got, want) {
		t.Errorf("%v\n got %q\nwant %q", err, got, want)
	}
}
