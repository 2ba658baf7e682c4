package cluster_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/cluster/internal/testdb"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

// Each "$ " line in the guide's console blocks must print the lines below it.
func TestGuide(t *testing.T) {
	t.Parallel()
	site, dir := web.Serve(t, web.Pages{"*": http.FileServer(http.Dir("../testdata/site")).ServeHTTP}), t.TempDir()
	ours := strings.NewReplacer("http://localhost:8000", site.URL, "postgres://crawler@db.example.com/crawls", "'"+testpg.Database(t)+"'")
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", name))
		if err != nil {
			t.Fatal(err)
		}
		return ours.Replace(string(text))
	}
	if err := os.MkdirAll(filepath.Join(dir, "examples/fetcher"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"examples/fetcher/fetcher.conf", "examples/fetcher/Sites.txt", "examples/fetcher/Search.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(read(name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(read("docs/cluster.md"), -1)
	if len(steps) == 0 {
		t.Fatal("the guide shows no command")
	}
	for _, step := range steps {
		if got := testdb.Shell(t, dir, step[1]); got != step[2] {
			t.Errorf("%s printed:\n%s\nwant:\n%s", step[1], got, step[2])
		}
	}
}
