package store_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

func (r *sniffRig) run(program string, args ...string) {
	r.Helper()
	pastFileClockTick()
	if output, err := exec.CommandContext(r.Context(), testprog.Need(r.T, program), args...).CombinedOutput(); err != nil {
		r.Fatalf("%s: %v: %s", program, err, output)
	}
}

func (r *sniffRig) rotate(log, setting string) {
	r.Helper()
	conf := filepath.Join(r.TempDir(), "conf")
	r.ok(os.WriteFile(conf, fmt.Appendf(nil, "%q {\n%s\n}\n", r.path(log), strings.ReplaceAll(setting, ", ", "\n")), 0o644))
	r.run("logrotate", "-f", "-s", conf+".state", conf)
}

func TestScanAfterTwoRotations(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"create", "create, compress", "create, compress, delaycompress", "create, compress, start 0",
		"copytruncate", "copytruncate, compress", "create, olddir old, createolddir",
	} {
		// A file of one line that is deleted unseen, and whose name is taken, has been edited. So such logs are kept here.
		for lines, kept := range map[int]int{1: 9, 2: 2} {
			for _, firstRun := range []int{1, 2} {
				t.Run(fmt.Sprint(setting, " with ", lines, " lines from day ", firstRun), func(t *testing.T) {
					r := &watchCase{sniffRig: newSniffRig(t)}
					for day := 1; day <= firstRun+4; day++ {
						r.appendTo("app.log", logOfDay(day, lines))
						if r.rotate("app.log", fmt.Sprint("rotate ", kept, ", ", setting)); day%2 == firstRun%2 {
							r.expect(linksToA(lines * day))
						}
					}
				})
			}
		}
	}
}

func TestIdenticalDaysWithDelayedCompression(t *testing.T) {
	t.Parallel()
	for _, naming := range []string{"nodateext", "dateext, dateformat -2027010DAY"} {
		t.Run(naming, func(t *testing.T) {
			r := &watchCase{sniffRig: newSniffRig(t)}
			for day := 1; day <= 5; day++ {
				r.appendTo("app.log", linkA)
				r.rotate("app.log", "rotate 9, create, compress, delaycompress, "+strings.Replace(naming, "DAY", fmt.Sprint(day), 1))
				_ = os.Remove(r.path("app.log.3.gz")) // the oldest, under either name, if there is one
				_ = os.Remove(r.path(fmt.Sprintf("app.log-2027010%d.gz", day-2)))
				r.expect(urltrack.Counts{"a.example": day})
			}
		})
	}
}

func TestScanAfterAnEditOfARotatedLog(t *testing.T) {
	r := &watchCase{sniffRig: newSniffRig(t)}
	r.write("app.log.1", linkA)
	r.write("app.log", linkB)
	r.write("manual.1", linkA)
	r.expect(urltrack.Counts{"a.example": 2, "b.example": 1})
	r.run("sed", "-i", "s/a.example/c.example/", r.path("app.log.1"), r.path("manual.1"))
	r.appendTo("app.log", linkB)
	r.finally(urltrack.Counts{"b.example": 2, "c.example": 2})
}

func TestMirrorOfRotatedLogs(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"create", "create, compress", "create, compress, delaycompress"} {
		for _, flag := range []string{"-a", "-r"} {
			t.Run(setting+" by rsync "+flag, func(t *testing.T) {
				t.Parallel()
				watchingAndBetweenRuns(t, func(r *watchCase) {
					server := &sniffRig{T: r.T}
					server.Dir = r.TempDir()
					for day := 1; day <= 5; day++ {
						server.appendTo("app.log", strings.Repeat(logOfDay(day, 1), day))
						for range 2 {
							r.run("rsync", flag, "--modify-window=-1", server.Dir+"/", r.Dir)
							r.expect(urltrack.Counts{"a.example": day * (day + 1) / 2})
						}
						server.rotate("app.log", "rotate 3, "+setting)
					}
					r.finally(urltrack.Counts{"a.example": 15})
				})
			})
		}
	}
}

func TestWatchVimWithItsBackupsElsewhere(t *testing.T) {
	whileWatching(t, func(r *watchCase) {
		r.write("notes.md", linkA)
		r.expect(onlyA)
		r.run("vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "-es", "-c", "set backupskip= backup backupdir="+r.TempDir(),
			"-c", "s/a.example/b.example/", "-c", "wq", r.path("notes.md"))
		r.expect(onlyB)

		r.ok(os.Rename(r.path("notes.md"), filepath.Join(r.TempDir(), "notes.md")))
		r.write("notes.md", linkA)
		r.finally(bothAB)
	})
}

func TestScanAfterDecompressingRenamingAndCompressing(t *testing.T) {
	r := &watchCase{sniffRig: newSniffRig(t)}
	r.write("a.gz", gzipOfText(linkA))
	r.expect(onlyA)
	r.run("gzip", "-d", r.path("a.gz"))
	r.rename("a", "b")
	r.run("gzip", r.path("b"))
	r.finally(onlyA)
}
