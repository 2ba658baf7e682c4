package ledger

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/urltrack/urltrack/internal/store/outdir"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// threeChanges returns a ledger, and where each of its changes ends.
func threeChanges() (data []byte, ends []int64) {
	data = appendHeader(nil, 0)
	for id := int64(1); id <= 3; id++ {
		f := &File{ID: id, Name: fmt.Sprint("file", id), Slot: fmt.Sprint("file", id)}
		data = appendFrame(data, &Change{Put: []Entry{{File: f, Steps: StepsOf(map[string]int{"a.example": int(id)}, id)}}}, id)
		ends = append(ends, int64(len(data)))
	}
	return data, ends
}

func TestCutAtAnyByteIsDamageOnlyIfThatHadReachedTheDisk(t *testing.T) {
	data, ends := threeChanges()
	for size := int64(headerSize); size <= ends[2]; size++ {
		b, err := read(bytes.NewReader(data), size, ends[1])
		ok(t, err)
		if whole, _ := slices.BinarySearch(ends, size+1); len(b.Files) != whole || b.Damaged != (size < ends[1]) {
			t.Errorf("cut at %d: %d files, damaged: %t", size, len(b.Files), b.Damaged)
		}
	}
}

func TestAnyChangedByteIsDamageAndSparesTheOtherChanges(t *testing.T) {
	data, ends := threeChanges()
	appendHeader(data[:0], uint64(ends[2]))
	f, err := os.Create(filepath.Join(t.TempDir(), "ledger"))
	ok(t, err)
	defer f.Close()
	for at := range data {
		damaged, want := slices.Clone(data), 2
		if damaged[at] ^= 1; at < headerSize {
			want = 3
		}
		_, err := f.WriteAt(damaged, 0)
		ok(t, err)
		b, err := readFile(f)
		if ok(t, err); !b.Damaged || len(b.Files) != want {
			t.Errorf("byte %d: %d files, damaged: %t", at, len(b.Files), b.Damaged)
		}
	}
}

func TestViewAndCompactionKeepTheCounts(t *testing.T) {
	dir, err := outdir.Open(t.TempDir(), t.TempDir(), outdir.Options{})
	ok(t, err)
	defer dir.Close()
	w, err := Open(dir)
	ok(t, err)
	defer w.Close()
	ok(t, w.Mend(nil, nil))
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	var steps []Step
	for age := 100 * 24 * time.Hour; age > time.Second; age -= age / 30 {
		counts := map[string]int{}
		for range random.IntN(20) {
			counts[fmt.Sprint("host", random.IntN(30))] += 1 + random.IntN(12)
		}
		at := now.Add(-age).UnixNano()
		more := append(StepsOf(Delta(steps, counts), at), SeenAgain(counts, nil, at))
		ok(t, w.Append(&Change{Put: []Entry{{File: &File{ID: 1}, Steps: more}}}))
		if random.IntN(50) == 0 {
			ok(t, w.Compact(now))
		}
		steps, err = w.Steps(w.Files[1])
		if ok(t, err); !maps.Equal(Sum(steps), counts) || !bytes.Equal(View(steps), Format(counts)) {
			t.Fatalf("the view is %q, want %q", View(steps), Format(counts))
		}
	}
	ok(t, w.Compact(now.AddDate(1, 0, 0)))
	b, err := Read(dir.Path())
	ok(t, err)
	defer b.Close()
	daily, err := b.Steps(b.Files[1])
	if ok(t, err); len(daily) > 2*101+2*30 || !maps.Equal(Sum(daily), Sum(steps)) {
		t.Errorf("a year on, 100 days have %d steps, which add up to %v", len(daily), Sum(daily))
	}
}

func TestMergeKeepsWhenEachHostWasFirstAndLastSeen(t *testing.T) {
	start := time.Date(2027, 1, 4, 10, 0, 0, 0, time.Local)
	var steps []Step
	for i, text := range []string{"a 1\n", "a 1\n", "a 1\nb 1\n", "a 1\n", "a 1\n", "b 1\n"} {
		steps = append(steps, Step{Time: start.UnixNano() + int64(i), Text: []byte(text)})
	}
	got := ""
	for _, s := range merge(steps, start.AddDate(1, 0, 0)) {
		got += fmt.Sprintf("%d: %s", s.Time-start.UnixNano(), s.Text)
	}
	if want := "0: a 1\n2: b 1\n4: a 4\n5: b 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzChange(f *testing.F) {
	data, ends := threeChanges()
	f.Add(data[2*headerSize : ends[0]])
	f.Fuzz(func(t *testing.T, body []byte) {
		b, err := read(bytes.NewReader(body), 0, 0)
		ok(t, err)
		b.apply(body, 0)
		for _, file := range b.Files {
			steps, err := b.Steps(file)
			ok(t, err)
			View(steps)
		}
	})
}
