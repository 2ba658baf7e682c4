package fingerprint

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func printOf(p *Print, content []byte, piece int) *Print {
	for part := range slices.Chunk(content, piece) {
		_, _ = p.Write(part)
	}
	return p
}

func TestContentIsKnownByItsStartHoweverItIsWritten(t *testing.T) {
	content := make([]byte, 3*headSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, n := range []int{1, 2, 3, 64, 1000, headSize - 1, headSize, headSize + 1, 2 * headSize, len(content)} {
		start, whole := printOf(New(), content[:n], 777).Sum, printOf(New(), content, 4096)
		if resumed := printOf(Resume(start, ""), content[n:], 999); resumed.Sum != whole.Sum || !resumed.StartsWith(start) {
			t.Errorf("resumed at %d: %+v, want %+v", n, resumed.Sum, whole.Sum)
		}
		if !whole.StartsWith(start) && !printOf(whole.Again(), content, 1<<16).StartsWith(start) {
			t.Errorf("its first %d bytes are not known", n)
		}
		other := slices.Clone(content)
		other[n-1]++
		if printOf(New(int64(n)), other, 1<<16).StartsWith(start) || start.SharesHead(bytes.NewReader(other)) != (n > headSize) {
			t.Errorf("a change in byte %d is not seen", n)
		}
	}
	if printOf(New(), content, 4096).StartsWith(Sum{}) {
		t.Error("no content is taken for a start")
	}
}

func TestHugeContentIsSampledAlikeWrittenOrRead(t *testing.T) {
	content := make([]byte, wholeSize+3*sampleEvery+99)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	start, written := printOf(New(), content[:wholeSize+5000], 1<<16).Sum, printOf(New(), content, 70_000)
	read := printOf(New(start.Length), content[:100], 100)
	if err := read.Finish(bytes.NewReader(content), int64(len(content))); err != nil || read.Sum != written.Sum || !read.StartsWith(start) {
		t.Errorf("read %+v, %v; written %+v", read.Sum, err, written.Sum)
	}
	content[wholeSize+2*sampleEvery+1]++
	if printOf(New(), content, 1<<20).Sum == written.Sum {
		t.Error("a change in a sample is not seen")
	}
}

func TestSampleTellsHowMuchOfTheLinesIsKept(t *testing.T) {
	for _, n := range []int{8, 100, 500_000} {
		if n > 100 && testing.Short() {
			break
		}
		var lines []string
		for i := range n {
			lines = append(lines, fmt.Sprintf("line %7d of a log that is much like any other\n", i))
		}
		content := strings.Join(lines, "")
		written, read := New(), New()
		for part := range slices.Chunk([]byte(content), 1000) {
			_, _ = written.Write(part)
		}
		if err := read.Finish(strings.NewReader(content), int64(len(content))); err != nil || read.Sample() != written.Sample() {
			t.Fatalf("%d lines are sampled otherwise when they are read: %v", n, err)
		}
		share := func(text string) float64 {
			share, _ := read.Sample().ShareIn(strings.NewReader(text))
			return share
		}
		all, none, half := share(strings.ReplaceAll(content, "\n", "\r\n")), share("other\n"), share(strings.Join(lines[n/2:], ""))
		if read.Sample().Lines() < 8 || all != 1 || none != 0 || half < 0.33 || half > 0.75 {
			t.Errorf("of %d lines, %d are sampled; the shares are %v, %v and %v", n, read.Sample().Lines(), all, none, half)
		}
	}
}
