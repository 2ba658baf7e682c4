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
	content := make([]byte, 3*HeadSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, n := range []int{1, 2, 3, 64, 1000, HeadSize - 1, HeadSize, HeadSize + 1, 2 * HeadSize, len(content)} {
		start, whole := printOf(New(), content[:n], 777).Sum, printOf(New(), content, 4096)
		if resumed := printOf(Resume(start), content[n:], 999); resumed.Sum != whole.Sum || !resumed.StartsWith(start) {
			t.Errorf("resumed at %d: %+v, want %+v", n, resumed.Sum, whole.Sum)
		}
		if !whole.StartsWith(start) && !printOf(whole.Wanted(), content, 1<<16).StartsWith(start) {
			t.Errorf("its first %d bytes are not known", n)
		}
		other := slices.Clone(content)
		other[n-1]++
		if printOf(New(int64(n)), other, 1<<16).StartsWith(start) || start.SharesHead(bytes.NewReader(other)) != (n > HeadSize) {
			t.Errorf("a change in byte %d is not seen", n)
		}
	}
	if printOf(New(), content, 4096).StartsWith(Sum{}) {
		t.Error("no content is taken for a start")
	}
}
