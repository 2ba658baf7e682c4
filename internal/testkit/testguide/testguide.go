// Package testguide runs the commands that a guide shows, so that they stay true.
package testguide

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

const sampleSite = "http://localhost:8000"

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

// Run runs with bash each "$ " line of the guide's console blocks, and checks that it
// prints the lines below it. The guide is named from the top of the repository.
// The commands run in a new folder with a copy of testdata, and find the named examples on their PATH,
// where "go run ./examples/NAME" finds them too.
// The copy's site is served in place of localhost:8000, and one RFC 3339 time stands for any other.
func Run(t *testing.T, guide string, examples ...string) {
	t.Helper()
	testprog.Need(t, "bash")
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	root, programs, dir := filepath.Dir(strings.TrimSpace(string(module))), t.TempDir(), t.TempDir()
	for _, example := range examples {
		// Unlike "go build", "go run" keeps the linked program in the build cache for the next guide.
		build := exec.Command("go", "-C", root, "run", "-exec", `bash -c 'cp "$0" "$PROGRAMS"'`, "./examples/"+example)
		build.Env = append(os.Environ(), "PROGRAMS="+programs)
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", example, err, out)
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(filepath.Join(root, "testdata"))); err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "testdata", "site"))))
	defer site.Close()
	text, err := os.ReadFile(filepath.Join(root, guide))
	blocks := consoleBlock.FindAllStringSubmatch(string(text), -1)
	if len(blocks) == 0 {
		t.Fatalf("%s has no console block: %v", guide, err)
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			script := strings.NewReplacer(sampleSite, site.URL, "go run ./examples/", "").Replace(command)
			cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C", "PATH="+programs+string(filepath.ListSeparator)+os.Getenv("PATH"))
			out, _ := cmd.CombinedOutput() // a guide shows failures too
			if got := strings.ReplaceAll(string(out), site.URL, sampleSite); normal(got) != normal(want) {
				t.Errorf("%s: %s printed:\n%s\nwant:\n%s", guide, command, got, want)
			}
		}
	}
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}(Z|[+-]\d\d:\d\d)`)

func normal(output string) string {
	return timestamp.ReplaceAllString(strings.TrimRight(output, "\n"), "TIME")
}
