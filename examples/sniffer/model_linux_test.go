package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
)

var seeds = flag.Int("seeds", 6, "how many sequences to try against the model")

// A state is one form that a file has had.
type state struct {
	name, text string
	inode      int
	compressed bool
}

// A modelFile holds the states of a file since the sniffer was last known to have caught up.
type modelFile []state

func (f modelFile) now() state { return f[len(f)-1] }

// isSeen reports whether the sniffer is known to have seen the file as it is.
func (f modelFile) isSeen() bool { return len(f) == 2 && f[0] == f[1] }

// isEditedBy reports whether s is a single line, or next keeps half of its lines.
func (s state) isEditedBy(next state) bool {
	lines, kept := strings.Count(s.text, "\n"), 0
	for line := range strings.Lines(s.text) {
		if strings.Contains(next.text, line) {
			kept++
		}
	}
	return lines == 1 || 2*kept >= lines
}

// canBecome reports whether next could be told for the same file, whichever of its states was seen last.
// A sniffer that was not running has only a name, an inode or, across compression, the content to go by.
func (f modelFile) canBecome(next state) bool {
	keptName := true
	for _, s := range slices.Backward(f) {
		if s.name != next.name {
			keptName = false
		} else if !keptName {
			return false // back to an earlier name, where the test could not see the sniffer catch up
		}
		if !s.isEditedBy(next) {
			return false
		}
		if !keptName && s.inode != next.inode && (s.compressed == next.compressed || !strings.HasPrefix(next.text, s.text)) {
			return false
		}
	}
	return true
}

// A model says what the totals should be: every file that ever arrived, once, at its last content.
type model struct {
	*testing.T
	*rand.Rand
	in, out string
	sniffer *exec.Cmd // nil while none runs

	files   []modelFile
	deleted []state
	vacated map[string]bool // by a deletion that the sniffer may not know of
	serial  int
	steps   []string
}

func TestTotalsFollowTheModel(t *testing.T) {
	slow(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m := &model{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), in: t.TempDir(), out: t.TempDir(), vacated: map[string]bool{}}
			defer m.kill()
			for range 120 {
				m.step()
			}
			m.catchUp()
			m.kill()
			m.catchUp()
		})
	}
}

func (m *model) note(format string, args ...any) {
	m.steps = append(m.steps, fmt.Sprintf(format, args...))
}

func (m *model) step() {
	switch n := m.IntN(20); {
	case n == 0 && m.sniffer != nil:
		time.Sleep(time.Duration(m.IntN(40)) * time.Millisecond) // so as to strike in the middle of a save
		m.kill()
	case n <= 1 && m.sniffer == nil:
		m.note("start")
		m.sniffer = startSniffer(m.T, m.in, m.out)
	case n <= 3:
		m.catchUp()
	case n <= 6 || len(m.files) == 0:
		if name := m.freeName(); name != "" {
			s := state{name: name, text: "A header that all share: http://shared.example/\n" + m.lines(), inode: m.serial}
			m.note("create %s", name)
			m.write(name, s)
			m.files = append(m.files, modelFile{s})
		}
	default:
		m.change(m.IntN(len(m.files)))
	}
}

func (m *model) line() string {
	m.serial++
	return fmt.Sprintf("http://h%d.example/\n", m.serial)
}

// lines returns a few new lines, or many.
func (m *model) lines() (text string) {
	for range []int{1, 1, 2, 30}[m.IntN(4)] {
		text += m.line()
	}
	return text
}

// rewritten returns text with another last line, or else unrelated text.
func (m *model) rewritten(text string) (next string, unrelated bool) {
	if m.IntN(2) == 0 {
		return m.lines(), true
	}
	return text[:strings.LastIndex(text[:len(text)-1], "\n")+1] + m.line(), false
}

func (m *model) freeName() string {
	name := []string{"a", "b", "c", "d", "log", "log.1", "log.2"}[m.IntN(7)] + []string{"", ".gz"}[m.IntN(2)]
	if _, err := os.Lstat(filepath.Join(m.in, name)); err == nil || m.vacated[name] {
		return ""
	}
	return name
}

func (m *model) write(name string, s state) {
	content := []byte(s.text)
	if s.compressed {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(content) // a Buffer cannot fail
		ok(m.T, w.Close())
		content = packed.Bytes()
	}
	ok(m.T, os.WriteFile(filepath.Join(m.in, name), content, 0o666))
}

func (m *model) change(i int) {
	file := m.files[i]
	old, next := file.now(), file.now()
	path := func(name string) string { return filepath.Join(m.in, name) }
	kind := []string{"append", "overwrite", "save", "rename", "rename", "compress", "compress", "delete"}[m.IntN(8)]
	do := func() { m.write(next.name, next) }
	unrelated := false
	switch kind {
	case "append":
		next.text += m.line()
	case "overwrite":
		next.text, unrelated = m.rewritten(old.text)
	case "save":
		next.text, unrelated = m.rewritten(old.text)
		next.inode = m.serial
		do = func() {
			m.write(".swap", next)
			ok(m.T, os.Rename(path(".swap"), path(next.name)))
		}
	case "rename":
		next.name = m.freeName()
		do = func() { ok(m.T, os.Rename(path(old.name), path(next.name))) }
	case "compress": // or decompress
		m.serial++
		next.name, next.compressed, next.inode = m.freeName(), !old.compressed, m.serial
		do = func() {
			m.write(next.name, next)
			ok(m.T, os.Remove(path(old.name)))
		}
	case "delete":
		if file.isSeen() {
			m.note("delete %s", old.name)
			ok(m.T, os.Remove(path(old.name)))
			m.files, m.deleted, m.vacated[old.name] = slices.Delete(m.files, i, i+1), append(m.deleted, old), true
		}
		return
	}
	if next.name != "" && file.canBecome(next) {
		m.note("%s %s: %+v", kind, old.name, next)
		do()
		m.files[i] = append(file, next)
	} else if unrelated && file.isSeen() { // it is another file, and erases nothing
		m.note("%s %s with another: %+v", kind, old.name, next)
		do()
		m.files[i], m.deleted, m.vacated[old.name] = modelFile{next}, append(m.deleted, old), true
	}
}

func (m *model) kill() {
	if m.sniffer != nil {
		m.note("kill")
		ok(m.T, m.sniffer.Process.Kill())
		_ = m.sniffer.Wait()
		m.sniffer = nil
	}
}

// catchUp waits until the results say what the model does, or runs the sniffer once if none is running.
func (m *model) catchUp() {
	m.note("catch up")
	want := map[string]int{}
	add := func(s state, where string) {
		for line := range strings.Lines(s.text) {
			_, host, _ := strings.Cut(strings.TrimSuffix(line, "/\n"), "://")
			want[host+" in "+where]++
		}
	}
	for _, s := range m.deleted {
		add(s, s.name+", gone")
	}
	for i, f := range m.files {
		add(f.now(), f.now().name)
		m.files[i] = modelFile{f.now(), f.now()}
	}
	clear(m.vacated)
	deadline := time.Now().Add(25 * time.Second)
	if m.sniffer == nil {
		ok(m.T, exec.Command("sniffer", "-p", m.in, "-o", m.out, "-once").Run())
		deadline = time.Now()
	}
	for got := m.results(); !maps.Equal(got, want); got = m.results() {
		if time.Now().After(deadline) {
			for key, n := range got {
				want[key] -= n
			}
			maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
			steps := strings.ReplaceAll(strings.Join(m.steps, "\n"), "/\n", " ")
			m.Fatalf("the model has these more than the results: %v, after\n%s", want, steps)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (m *model) results() map[string]int {
	got := map[string]int{}
	for s, err := range (urltrack.Query{Out: m.out}).Sightings(m.Context()) {
		if ok(m.T, err); !s.Dropped {
			got[s.Host+" in "+s.Name+map[bool]string{true: ", gone"}[s.Gone]] += s.Count
		}
	}
	return got
}
