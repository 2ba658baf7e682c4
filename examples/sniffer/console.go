package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
)

const (
	topHosts     = 3
	largeBacklog = 200
)

// A console prints results to standard output, and the rest to standard error.
type console struct {
	quiet    bool
	terminal bool

	mu       sync.Mutex
	announce string // what to say when watching has begun
	saved    int
	bar      *progressbar.ProgressBar
	barFrom  int       // files that were done before this backlog
	toldAt   time.Time // when progress was last told with no terminal
}

func newConsole(quiet bool) *console {
	return &console{quiet: quiet, terminal: term.IsTerminal(int(os.Stderr.Fd())), toldAt: time.Now()}
}

// attach makes the console hear of the watcher's progress and failures.
func (c *console) attach(w *urltrack.Watcher, out string, once bool) {
	w.OnError = func(name string, err error) {
		c.println(os.Stderr, "sniffer: "+printable(name)+": "+printable(strings.ReplaceAll(err.Error(), "\n", "; ")))
	}
	if c.quiet {
		return
	}
	verb := "Watching"
	if once {
		verb = "Reading"
	}
	dir, _ := filepath.Abs(w.Dir) // the store has resolved it already
	c.announce = fmt.Sprintf("%s %s; results go to %s", verb, printable(dir), printable(out))
	w.OnProgress = c.progress
	w.Logger = slog.New(notices{c})
}

// notices prints the watcher's log as plain lines.
type notices struct{ *console }

func (n notices) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (n notices) WithAttrs([]slog.Attr) slog.Handler               { return n }
func (n notices) WithGroup(string) slog.Handler                    { return n }

func (n notices) Handle(_ context.Context, r slog.Record) error {
	parts := []string{"sniffer"}
	for a := range r.Attrs {
		parts = append(parts, printable(a.Value.String()))
	}
	n.println(os.Stderr, strings.Join(append(parts, r.Message), ": "))
	return nil
}

func (c *console) setAside(path string) {
	c.println(os.Stderr, "The results of another directory were moved to "+printable(path))
}

func (c *console) counted(name string, counts urltrack.Counts) { c.result(name, counts, "") }

func (c *console) countedPart(name string, counts urltrack.Counts) {
	if len(counts) > 0 {
		c.result(name, counts, ", in the part that could be read")
	}
}

func (c *console) result(name string, counts urltrack.Counts, remark string) {
	if c.quiet {
		return
	}
	urls, top := 0, []string(nil)
	for host, n := range counts.Sorted() {
		if urls += n; len(top) < topHosts {
			top = append(top, fmt.Sprint(host, " ", n))
		}
	}
	line := fmt.Sprintf("%s: %s, %s", printable(name), plural(urls, "URL"), plural(len(counts), "host"))
	if urls > 0 {
		line += " (" + strings.Join(top, ", ") + ")"
	}
	c.println(os.Stdout, line+remark)
}

// summary ends a single scan, whose failures have been printed one by one.
func (c *console) summary(scanErr error) error {
	var failures interface{ Unwrap() []error }
	if errors.As(scanErr, &failures) {
		return fmt.Errorf("%s failed", plural(len(failures.Unwrap()), "file"))
	}
	if scanErr == nil && !c.quiet && c.saved == 0 {
		c.println(os.Stderr, "No new or changed files. Add -r to look in folders too, or -fresh to count again.")
	}
	return scanErr
}

func (c *console) println(to *os.File, line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if to == os.Stdout {
		c.saved++
	}
	if c.bar != nil && term.IsTerminal(int(to.Fd())) {
		_ = c.bar.Clear()
		defer fmt.Fprint(os.Stderr, c.bar.String())
	}
	fmt.Fprintln(to, line)
}

func (c *console) progress(done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.announce != "" {
		fmt.Fprintln(os.Stderr, c.announce)
		c.announce = ""
	}
	switch {
	case done == total:
		if c.bar != nil {
			_ = c.bar.Finish()
		}
		c.bar, c.barFrom, c.toldAt = nil, done, time.Now()
	case total-c.barFrom < largeBacklog:
		c.toldAt = time.Now()
	case c.terminal:
		if c.bar == nil {
			c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
				progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
		}
		c.bar.ChangeMax(total - c.barFrom)
		_ = c.bar.Set(done - c.barFrom)
	case time.Since(c.toldAt) > 2*time.Second:
		c.toldAt = time.Now()
		fmt.Fprintf(os.Stderr, "%d of %d files done\n", done-c.barFrom, total-c.barFrom)
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// printable quotes text that holds line breaks, terminal escapes or invalid UTF-8.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\uFFFD' || !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
