package ledger

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/urltrack/urltrack/internal/scan/ranking"
)

// Format returns a "host count" line for each host, highest count first, then by name.
func Format(counts map[string]int) []byte {
	text := make([]byte, 0, 28*len(counts))
	for host, n := range ranking.Sorted(counts) {
		text = appendLine(text, host, n)
	}
	return text
}

func appendLine[T string | []byte](text []byte, host T, n int) []byte {
	text = append(append(text, host...), ' ')
	return append(strconv.AppendInt(text, int64(n), 10), '\n')
}

// Lines yields each host of s with its count, which is negative if the step removed it.
func (s Step) Lines() iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for text := s.Text; ; {
			gap := bytes.IndexByte(text, ' ')
			if gap < 0 {
				return
			}
			n, end := 0, gap+1
			for ; end < len(text) && text[end] != '\n'; end++ {
				n = 10*n + int(text[end]-'0')
			}
			if s.Removed {
				n = -n
			}
			if !yield(text[:gap], n) {
				return
			}
			text = text[min(end+1, len(text)):]
		}
	}
}

// StepsOf returns the steps that change the counts by delta at a time.
func StepsOf(delta map[string]int, time int64) (steps []Step) {
	added, removed := Split(delta)
	if len(added) > 0 {
		steps = append(steps, Step{time, false, Format(added)})
	}
	if len(removed) > 0 {
		steps = append(steps, Step{time, true, Format(removed)})
	}
	return steps
}

// SeenAgain returns a step that adds nothing, and dates the hosts of counts that are not in except.
func SeenAgain(counts, except map[string]int, time int64) Step {
	seen := map[string]int{}
	for host := range counts {
		if except[host] == 0 {
			seen[host] = 0
		}
	}
	return Step{time, false, Format(seen)}
}

// ShowsEdit reports whether s holds what only an edit makes: a removal, or a host that was seen again.
func (s Step) ShowsEdit() bool { return s.Removed || bytes.HasSuffix(s.Text, []byte(" 0\n")) }

// Split returns what a delta adds, and what it takes away.
func Split(delta map[string]int) (added, removed map[string]int) {
	added, removed = map[string]int{}, map[string]int{}
	for host, n := range delta {
		if n > 0 {
			added[host] = n
		} else if n < 0 {
			removed[host] = -n
		}
	}
	return added, removed
}

// Sum returns the counts that the steps add up to.
func Sum(steps []Step) map[string]int {
	counts := map[string]int{}
	for _, s := range steps {
		for host, n := range s.Lines() {
			counts[string(host)] += n
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}

// Delta returns what must be added to the steps to make them add up to counts.
func Delta(steps []Step, counts map[string]int) map[string]int {
	delta := make(map[string]int)
	maps.Copy(delta, counts)
	for _, s := range steps {
		for host, n := range s.Lines() {
			if delta[string(host)] == n {
				delete(delta, string(host))
			} else {
				delta[string(host)] -= n
			}
		}
	}
	return delta
}

// View returns Format(Sum(steps)). It sorts only the hosts that are outside the
// largest step, so that a few lines added to a million cost one pass over those.
func View(steps []Step) []byte {
	if len(steps) == 0 {
		return nil
	}
	largest := 0
	for i, s := range steps {
		if !s.Removed && (steps[largest].Removed || len(s.Text) > len(steps[largest].Text)) {
			largest = i
		}
	}
	base, changed := steps[largest], Sum(slices.Concat(steps[:largest], steps[largest+1:]))
	if len(changed) == 0 && !base.ShowsEdit() {
		return base.Text
	}
	var unchanged Step
	unchanged.Text = make([]byte, 0, len(base.Text))
	for host, n := range base.Lines() {
		if _, found := changed[string(host)]; found {
			changed[string(host)] += n
		} else if n > 0 {
			unchanged.Text = appendLine(unchanged.Text, host, n)
		}
	}
	maps.DeleteFunc(changed, func(_ string, n int) bool { return n <= 0 })
	return insert(unchanged, changed)
}

// insert returns the lines of sorted with those of counts in their places.
func insert(sorted Step, counts map[string]int) []byte {
	next, stop := iter.Pull2(ranking.Sorted(counts))
	defer stop()
	text := make([]byte, 0, len(sorted.Text)+28*len(counts))
	other, otherN, more := next()
	for host, n := range sorted.Lines() {
		for ; more && cmp.Or(cmp.Compare(n, otherN), bytes.Compare([]byte(other), host)) < 0; other, otherN, more = next() {
			text = appendLine(text, other, otherN)
		}
		text = appendLine(text, host, n)
	}
	for ; more; other, otherN, more = next() {
		text = appendLine(text, other, otherN)
	}
	return text
}
