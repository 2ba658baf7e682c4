package fingerprint

import (
	"bytes"
	"math/rand/v2"
	"slices"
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
		if resumed := printOf(Resume(start), content[n:], 999); resumed.Sum != whole.Sum || !resumed.StartsWith(start) {
			t.Errorf("resumed at %d: %+v, want %+v", n, resumed.Sum, whole.Sum)
		}
		if !whole.StartsWith(start) && !printOf(whole.Wanted(), content, 1<<16).StartsWith(start) {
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
