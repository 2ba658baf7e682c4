package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/urltrack/urltrack"
)

// A WatchConsole shows the work of a Watcher and its Store: a line for each
// file on standard output, and failures and progress on standard error.
// It is safe for concurrent use.
type WatchConsole struct {
	// Program starts each failure's line.
	Program string
	// Quiet leaves out all but the failures.
	Quiet bool
	// JSON makes each file's line an object with the keys time, name, hosts, added, new and, if it failed, error.
	JSON bool
	// Events is like JSON, but leaves out the key hosts, and the saves that add nothing.
	Events bool

	mu        sync.Mutex
	greeting  string // what to say when watching has begun
	saved     int
	lost      error           // why a line could not be printed
	failing   map[string]bool // the files whose failure has had its JSON line
	bar       Progress
	toScreen  bool      // results go to a terminal, where they would run into the bar
	onScreen  bool      // and so does progress
	doneAtEnd int       // how many files were done when the last backlog ended
	toldAt    time.Time // when progress was last told
}

// Listen sets the hooks in opts, with which the Store is then opened.
func (c *WatchConsole) Listen(opts *urltrack.StoreOptions) {
	opts.OnSave, opts.FindNew, opts.AddedOnly = c.printSaved, c.JSON || c.Events, !c.JSON || c.Events
	opts.Deliver = func(urltrack.Saved) error { // so that a line which was lost is printed by the next run
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.lost
	}
	opts.OnDamage = func(err error) { c.Warn(err.Error()) }
	opts.OnSetAside = func(path string) {
		c.printMessage("The earlier results in the temp folder were moved to " + Quoted(path))
	}
}

// Warn prints a message on standard error, after the program's name.
func (c *WatchConsole) Warn(message string) { c.printMessage(c.Program + ": " + Quoted(message)) }

// Run is w.Run with the console's hooks. The results go to the folder out.
func (c *WatchConsole) Run(ctx context.Context, w *urltrack.Watcher, out string,
	handle func(context.Context, *urltrack.File) error,
) error {
	c.attach(w, "Watching", out)
	return w.Run(ctx, handle)
}

// Scan is like Run for w.Scan. Its error only counts the files that failed, as each has been shown.
func (c *WatchConsole) Scan(ctx context.Context, w *urltrack.Watcher, out string,
	handle func(context.Context, *urltrack.File) error,
) error {
	c.attach(w, "Reading", out)
	err := w.Scan(ctx, handle)
	if failures, ok := err.(interface{ Unwrap() []error }); ok {
		return fmt.Errorf("%s failed", numberOf(len(failures.Unwrap()), "file"))
	}
	if err == nil && !c.Quiet && c.saved == 0 {
		advice := "Add -r to look in folders too, or -fresh to count again."
		if w.Recursive {
			advice = "Add -fresh to count again."
		}
		c.printMessage("No new or changed files. " + advice)
	}
	return err
}

func (c *WatchConsole) attach(w *urltrack.Watcher, verb, out string) {
	c.failing, c.toldAt = map[string]bool{}, time.Now()
	c.toScreen, c.onScreen = term.IsTerminal(int(os.Stdout.Fd())), term.IsTerminal(int(os.Stderr.Fd()))
	if w.OnError = c.printFailure; c.Quiet {
		return
	}
	dir, _ := filepath.Abs(w.Dir) // the Store has resolved it already
	c.greeting = fmt.Sprintf("%s %s; results go to %s", verb, Quoted(dir), Quoted(out))
	w.OnProgress, w.Logger = c.showProgress, c.Logger()
}

// Logger returns a logger that prints plain lines on standard error.
func (c *WatchConsole) Logger() *slog.Logger { return slog.New(watchLog{c}) }

// watchLog prints the Watcher's log as plain lines.
type watchLog struct{ console *WatchConsole }

func (l watchLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (l watchLog) WithAttrs([]slog.Attr) slog.Handler               { return l }
func (l watchLog) WithGroup(string) slog.Handler                    { return l }

func (l watchLog) Handle(_ context.Context, r slog.Record) error {
	parts := []string{l.console.Program}
	for a := range r.Attrs {
		parts = append(parts, Quoted(a.Value.String()))
	}
	l.console.printMessage(strings.Join(append(parts, strings.ReplaceAll(r.Message, "Watcher.Hidden", "-hidden")), ": "))
	return nil
}

func (c *WatchConsole) printFailure(name string, err error) {
	c.printMessage(c.Program + ": " + Quoted(name) + ": " + Quoted(oneLine(err)))
	if !c.JSON || c.Events || name == "." || errors.Is(err, urltrack.ErrUnreadable) { // that one has been saved
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.failing[name] {
		c.failing[name] = true
		c.printResult(c.savedJSON(urltrack.Saved{Time: time.Now(), Name: name, Counts: urltrack.Counts{}, Err: err}))
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

func (c *WatchConsole) printSaved(s urltrack.Saved) {
	var line string
	switch {
	case c.Events && len(s.Added) == 0:
		return
	case c.Events, c.JSON && (!c.Quiet || s.Err != nil):
		line = c.savedJSON(s)
	case c.Quiet, s.Err != nil && len(s.Counts) == 0:
		return
	default:
		line = savedText(s)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.failing, s.Name)
	c.printResult(line)
}

func (c *WatchConsole) savedJSON(s urltrack.Saved) string {
	object := struct {
		Time  time.Time       `json:"time"`
		Name  string          `json:"name"`
		Hosts urltrack.Counts `json:"hosts,omitzero"`
		Added urltrack.Counts `json:"added"`
		New   []string        `json:"new"`
		Error string          `json:"error,omitempty"`
	}{s.Time, s.Name, s.Counts, s.Added, append([]string{}, s.New...), ""}
	if c.Events {
		object.Hosts = nil
	}
	if s.Added == nil {
		object.Added = urltrack.Counts{}
	}
	if s.Err != nil {
		object.Error = oneLine(s.Err)
	}
	line, _ := json.Marshal(object) // these types cannot fail
	return string(line)
}

func savedText(s urltrack.Saved) string {
	const shown = 3
	more := ""
	if s.Counts == nil { // a large log, of which only the end was read
		s.Counts, more = s.Added, "+"
	}
	urls, top := 0, make([]hostCount, 0, shown+1)
	for host, n := range s.Counts { // cheaper than sorting them all
		urls += n
		top = append(top, hostCount{host, n})
		for i := len(top) - 1; i > 0 && top[i].compare(top[i-1]) < 0; i-- {
			top[i], top[i-1] = top[i-1], top[i]
		}
		top = top[:min(len(top), shown)]
	}
	line := fmt.Sprintf("%s: %s%s, %s", Quoted(s.Name), more, numberOf(urls, "URL"), numberOf(len(s.Counts), "host"))
	if urls > 0 {
		parts := make([]string, len(top))
		for i, h := range top {
			parts[i] = h.host + " " + strconv.Itoa(h.count)
		}
		line += " (" + strings.Join(parts, ", ") + ")"
	}
	if s.Err != nil {
		line += ", in the part that could be read"
	}
	return line
}

// printResult is called with c locked.
func (c *WatchConsole) printResult(line string) {
	if c.saved++; c.toScreen {
		c.bar.Clear()
	}
	if _, err := fmt.Fprintln(os.Stdout, line); err != nil && c.lost == nil {
		c.lost = err
		fmt.Fprintf(os.Stderr, "%s: %v; the next run prints the lines from here on\n", c.Program, err)
	}
}

func (c *WatchConsole) printMessage(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bar.Clear()
	fmt.Fprintln(os.Stderr, line)
}

func (c *WatchConsole) showProgress(done, total int) {
	const largeBacklog, barEvery, lineEvery = 200, 100 * time.Millisecond, 2 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.greeting != "" {
		fmt.Fprintln(os.Stderr, c.greeting)
		c.greeting = ""
	}
	switch waited := time.Since(c.toldAt); {
	case done == total:
		c.bar.Clear()
		c.doneAtEnd = done
	case total-c.doneAtEnd < largeBacklog:
	case c.onScreen && waited > barEvery:
		c.bar.Show(done-c.doneAtEnd, total-c.doneAtEnd)
	case waited > lineEvery:
		fmt.Fprintf(os.Stderr, "%d of %d files done\n", done-c.doneAtEnd, total-c.doneAtEnd)
	default:
		return
	}
	c.toldAt = time.Now()
}

func numberOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Quoted returns text as it is if a terminal can show it safely, and otherwise in Go's quotes,
// so that a file's name stays whole though it holds line breaks, escapes or invalid UTF-8.
func Quoted(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\uFFFD' || !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
