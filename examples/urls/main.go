// Urls prints each URL in some files, or in standard input.
//
//	go run ./examples/urls -json inbox.mbox
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/urltrack/urltrack"
)

const usage = `Usage: urls [flags] [FILE...]

Prints each URL in the files, or in standard input. It reads text, archives,
mail and documents. A defanged URL is printed with hxxp.

Example:
  urls -json inbox.mbox
  urls -r -schemes https,ftp ~/Mail

Flags:
`

// A row is one line of -json.
type row struct {
	URL    string `json:"url"`
	Host   string `json:"host"`
	File   string `json:"file"`
	Member string `json:"member"`
	Line   int    `json:"line"`
}

func main() {
	var extractor urltrack.HostExtractor
	flag.BoolVar(&extractor.Bare, "bare", false, "also print host names that have no scheme")
	asJSON := flag.Bool("json", false, "print a line of JSON for each URL, with its host, file, member and line")
	recursive := flag.Bool("r", false, "read every file in and below each folder")
	flag.Func("schemes", "the URL schemes to look for, a `LIST` with commas (default http,https)", func(list string) error {
		extractor.Schemes = append(extractor.Schemes, strings.Split(list, ",")...)
		_, err := extractor.Count(strings.NewReader(""))
		return err
	})
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	var files []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow a file
		files = append(files, flag.Arg(0))
	}
	if len(files) == 0 && *recursive {
		files = []string{"."}
	} else if len(files) == 0 {
		files = []string{"-"}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { // a read from a pipe cannot be interrupted
		time.Sleep(200 * time.Millisecond)
		os.Exit(0)
	})
	defer stop()
	out, status := bufio.NewWriterSize(os.Stdout, 64<<10), 0
	for name, err := range walk(ctx, files, *recursive) {
		if err == nil {
			err = printURLs(ctx, out, extractor, name, *asJSON)
		}
		if err := out.Flush(); err != nil {
			complain(err.Error())
			os.Exit(1)
		}
		if err != nil && ctx.Err() == nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				complain(name + ": " + strings.TrimPrefix(line, "open "+name+": "))
			}
			status = 1
		}
	}
	os.Exit(status)
}

// walk yields the names, and for a folder the regular files in and below it. It follows only the links that are named.
func walk(ctx context.Context, names []string, recursive bool) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, name := range names {
			more := true
			switch info, err := os.Stat(name); {
			case name == "-" || err != nil || !info.IsDir():
				more = yield(name, nil)
			case !recursive:
				more = yield(name, errors.New("is a folder; add -r to read the files in it"))
			default:
				_ = filepath.WalkDir(name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
					if more = ctx.Err() == nil && (err == nil && !entry.Type().IsRegular() || yield(path, err)); !more {
						return fs.SkipAll
					}
					return nil
				})
			}
			if !more {
				return
			}
		}
	}
}

func printURLs(ctx context.Context, out *bufio.Writer, extractor urltrack.HostExtractor, name string, asJSON bool) (err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return err
		}
		defer file.Close()
	}
	var in io.Reader = file
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		in = flushingReader{file, out}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for m, err := range extractor.Matches(ctx, in) {
		switch {
		case err != nil:
		case asJSON:
			err = encoder.Encode(row{shown(m), m.Host, name, m.Member, m.Line})
		default:
			_, _ = out.WriteString(shown(m)) // a failure shows in the next write
			err = out.WriteByte('\n')
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shown returns the URL, with hxxp if it was defanged, so that the next command in the pipe cannot request it.
func shown(m urltrack.Match) string {
	if !m.Defanged {
		return m.URL
	}
	switch scheme, rest, found := strings.Cut(m.URL, "://"); {
	case !found || strings.HasPrefix(m.URL, m.Host) && strings.ContainsAny(scheme, "/?#"):
		m.URL = "http://" + m.URL // a bare name
	case scheme != "http" && scheme != "https":
		m.URL = scheme + "[://]" + rest
	}
	return defanger.Replace(m.URL)
}

var defanger = strings.NewReplacer("http://", "hxxp://", "https://", "hxxps://")

// A flushingReader shows what has been found before it waits for more, as after "tail -f".
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}

func complain(message string) {
	quoted := fmt.Sprintf("%q", message) // a name may hold terminal escapes
	fmt.Fprintln(os.Stderr, "urls:", strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1:len(quoted)-1]))
}
