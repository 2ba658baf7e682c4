package watch_test

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

func TestWatcherAloneLinksNoFormatReader(t *testing.T) {
	t.Parallel()
	goTool, program := testprog.Need(t, "go"), filepath.Join(t.TempDir(), "watchonly")
	if out, err := exec.Command(goTool, "build", "-o", program, "../../testdata/watchonly").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	symbols, err := exec.Command(goTool, "tool", "nm", program).Output()
	if err != nil || !regexp.MustCompile(`internal/watch/dirwatch\.`).Match(symbols) {
		t.Fatalf("the symbols lack the watcher itself: %v", err)
	}
	const packages = `github\.com/\S*(?:internal/unpack[\w/]*|/sevenzip|/rardecode/v2|/mscfb|/xz)|archive/\w+`
	reader := regexp.MustCompile(`(?m) [Tt] (` + packages + `)\.(\S+)$`)
	// An imported package leaves its initialisers and its errors' methods. Those of the zip and
	// 7z libraries register their decompressors, so these are linked, though nothing that reads an archive is.
	leftover := regexp.MustCompile(`^(map\.)?init\b|\.(Error|Unwrap|String)$|^(RegisterDecompressor|newCopyReader|statUnix)$`)
	linked := map[string][]string{}
	for _, m := range reader.FindAllStringSubmatch(string(symbols), -1) {
		if !leftover.MatchString(m[2]) {
			linked[m[1]] = append(linked[m[1]], m[2])
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(linked)) {
		t.Errorf("%s: %d functions, such as %q", pkg, len(linked[pkg]), linked[pkg][:min(4, len(linked[pkg]))])
	}
}
