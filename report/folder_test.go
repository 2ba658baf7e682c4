package report_test

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

func ExampleFolder() {
	dir, err := os.MkdirTemp("", "reports")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	folder, err := report.OpenFolder(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer folder.Close()
	// A program would call fetcher.Resume(folder.Last()), then save each batch of fetcher.Run.
	if err := folder.Save(sampleBatch()); err != nil {
		fmt.Println(err)
	}

	reports, _ := filepath.Glob(filepath.Join(dir, "[^.]*"))
	for _, name := range reports {
		fmt.Println(filepath.Base(name))
	}
	// Output:
	// 7.csv
	// 7.html
	// index.html
}

// saveBatches opens dir, saves the batches, closes it and returns its last batch.
func saveBatches(t *testing.T, dir string, batches ...urltrack.Batch) urltrack.Batch {
	t.Helper()
	folder, err := report.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	for _, b := range batches {
		if err := folder.Save(b); err != nil {
			t.Fatal(err)
		}
	}
	return folder.Last()
}

func readReport(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = readReport(t, dir, entry.Name())
	}
	return files
}

// batchesOf returns a batch for each count of one term at one site; -1 is a failure.
func batchesOf(counts ...int) (batches []urltrack.Batch) {
	var previous urltrack.Counts
	for i, n := range counts {
		r := urltrack.Result{URL: "https://example.com/", Time: noon, Previous: previous, Err: errors.New("down")}
		if n >= 0 {
			r.Counts, r.Err = urltrack.Counts{"sale": n}, nil
			previous = r.Counts
		}
		batches = append(batches, urltrack.Batch{Number: i + 1, Start: noon, Terms: []string{"sale"}, Results: []urltrack.Result{r}})
	}
	return batches
}

func TestOpenFinishesASaveThatWasKilled(t *testing.T) {
	dir, batches := t.TempDir(), batchesOf(1, 2)
	saveBatches(t, dir, batches[0])
	killed := filesIn(t, dir)
	saveBatches(t, dir, batches[1])
	want := filesIn(t, dir)

	killed[".2.csv4711"] = "half a fi"
	if last := saveBatches(t, folderOf(t, killed)); last.Number != 1 {
		t.Errorf("killed before the history was written: the last batch is %d", last.Number)
	}
	for _, written := range []string{".history.json", "2.csv", "2.html"} {
		killed[written] = want[written]
		dir := folderOf(t, killed)
		if last := saveBatches(t, dir); !reflect.DeepEqual(last, batches[1]) || !reflect.DeepEqual(filesIn(t, dir), want) {
			t.Errorf("killed after %s: the folder was not mended, and its last batch is %+v", written, last)
		}
	}
}

func TestReportsAreKeptWithoutTheirHistory(t *testing.T) {
	dir := folderOf(t, map[string]string{"7.csv": "mine", "12.txt": ""})
	folder, err := report.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	if err := folder.Save(sampleBatch()); err == nil || folder.Last().Number != 7 || readReport(t, dir, "7.csv") != "mine" {
		t.Errorf("saving batch 7 again gave %v, and the last batch is %d", err, folder.Last().Number)
	}
	if _, err := report.OpenFolder(dir); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("opening it twice gave %v", err)
	}
}

func TestOpenRefusesWhatItWouldSpoil(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"index.html", "<h1>My home page</h1>", "not a dashboard"},
		{".history.json", `{"version": 4, "sites": []}`, "later release"},
		{".history.json", `{"version": 1, "last`, "damaged"},
		{".history.json", `{"version": 1}`, "damaged"},
	} {
		dir := folderOf(t, map[string]string{c.name: c.content})
		if _, err := report.OpenFolder(dir); err == nil || !strings.Contains(err.Error(), c.want) ||
			readReport(t, dir, c.name) != c.content {
			t.Errorf("%s: got %v, want %q", c.content, err, c.want)
		}
	}
}

func TestAFailedSaveIsFinishedByTheNext(t *testing.T) {
	batches, want := batchesOf(1, 2), t.TempDir()
	saveBatches(t, want, batches...)
	for _, later := range [][]urltrack.Batch{batches, batches[1:]} {
		dir := t.TempDir()
		folder, err := report.OpenFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		obstacle := filepath.Join(dir, ".history.json")
		if err := os.Mkdir(obstacle, 0o777); err != nil || folder.Save(batches[0]) == nil {
			t.Fatal("the first Save did not fail:", err)
		}
		err = os.Remove(obstacle)
		for _, b := range later {
			err = errors.Join(err, folder.Save(b))
		}
		err = errors.Join(err, folder.Close())
		got, whole := filesIn(t, dir), filesIn(t, want)
		got[".history.json"] = whole[".history.json"] // one may be appended to, and the other written anew
		if err != nil || !reflect.DeepEqual(got, whole) || !reflect.DeepEqual(saveBatches(t, dir), batches[1]) {
			t.Errorf("going on with batch %d: the folder was not mended, and the error is %v", later[0].Number, err)
		}
	}
}

func TestMatchesAreStoredAsTheyAre(t *testing.T) {
	dir, b := t.TempDir(), oneCount(1)[0]
	b.Results[0].Matches = map[string][]urltrack.Excerpt{
		"re:\\t\tx": {{Text: `\n`, Context: "a\n\\\\n\tb"}, {Text: "second"}},
		"sale":      {{}, {}},
	}
	saveBatches(t, dir, b)
	if got := saveBatches(t, dir).Results[0].Matches; !maps.EqualFunc(got, b.Results[0].Matches, slices.Equal) {
		t.Errorf("got %q", got)
	}
}
