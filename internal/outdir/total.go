package outdir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/hostscan"
)

// Total adds up the .out files in and below root, or in the default folder if root is "".
func Total(ctx context.Context, root string) (map[string]int, error) {
	if root == "" {
		root = Default()
		if err := checkPrivate(root); err != nil {
			return nil, err
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	batches := make(chan []string)
	g.Go(func() error {
		defer close(batches)
		return listResults(ctx, root, batches)
	})
	var mu sync.Mutex
	total := map[string]int{}
	for range runtime.GOMAXPROCS(0) {
		g.Go(func() error {
			r := resultReader{sums: map[string]*int{}}
			for batch := range batches {
				for _, path := range batch {
					if err := r.addFile(path); err != nil {
						return err
					}
				}
			}
			mu.Lock()
			defer mu.Unlock()
			for host, sum := range r.sums {
				if host = hostscan.Normalize(host); total[host] > math.MaxInt-*sum {
					return fmt.Errorf("the total of %s is too large", host)
				}
				total[host] += *sum
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return total, nil
}

func listResults(ctx context.Context, root string, batches chan<- []string) error {
	const batchSize = 128
	var batch []string
	send := func() error {
		select {
		case batches <- batch:
			batch = make([]string, 0, batchSize)
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	var previous string
	others := false
	err := walk(root, func(path string, entry fs.DirEntry) error {
		// A file that is replaced during the listing can be listed twice.
		if !countsAsResult(path, entry) || path == previous {
			others = others || !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
			return nil
		}
		if previous, batch = path, append(batch, path); len(batch) < batchSize {
			return nil
		}
		return send()
	})
	switch {
	case err != nil:
		return err
	case previous == "" && others && !IsResults(root):
		return fmt.Errorf("%s holds no %s files; is it the results folder?", root, suffix)
	}
	return send()
}

func countsAsResult(path string, entry fs.DirEntry) bool {
	if !hasSuffix(entry.Name()) {
		return false
	}
	if entry.Type() == fs.ModeSymlink {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	}
	return entry.Type().IsRegular()
}

// A resultReader sums "host count" lines, by the host as it is written.
type resultReader struct {
	sums map[string]*int
	raw  bytes.Buffer
	text []byte
}

func (r *resultReader) addFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDONLY|noPolling, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the sniffer has just moved it
	} else if err != nil {
		return err
	}
	defer f.Close()
	r.raw.Reset()
	if _, err := r.raw.ReadFrom(f); err != nil {
		return err
	}
	if r.text, _, err = transform.Append(textunicode.BOMOverride(transform.Nop), r.text[:0], r.raw.Bytes()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if line, err := r.addLines(r.text); err != nil {
		return fmt.Errorf("%s:%d: %w", path, line, err)
	}
	return nil
}

// addLines returns the number of the line on which it failed.
func (r *resultReader) addLines(text []byte) (number int, err error) {
	for line := range bytes.Lines(text) {
		for part := range bytes.SplitSeq(bytes.TrimRight(line, "\r\n"), []byte("\r")) {
			number++
			if err := r.addLine(bytes.TrimSpace(part)); err != nil {
				return number, err
			}
		}
	}
	return 0, nil
}

func (r *resultReader) addLine(line []byte) error {
	if len(line) == 0 {
		return nil
	}
	gap := max(bytes.LastIndexByte(line, ' '), bytes.LastIndexByte(line, '\t'))
	host := bytes.TrimSpace(line[:max(gap, 0)])
	count, err := strconv.Atoi(string(line[gap+1:]))
	sum := r.sums[string(host)]
	if err != nil || count < 0 || sum == nil && !PlausibleHost(host) {
		return fmt.Errorf("want a host and a count, such as \"example.com 3\", but found %.80q", line)
	}
	if sum == nil {
		sum = new(int)
		r.sums[string(host)] = sum
	}
	if *sum > math.MaxInt-count {
		return fmt.Errorf("the total of %s is too large", host)
	}
	*sum += count
	return nil
}

// PlausibleHost reports whether host can stand in a result. It is lenient,
// because other programs' results hold odd hosts.
func PlausibleHost(host []byte) bool {
	return len(host) > 0 && utf8.Valid(host) &&
		!bytes.ContainsFunc(host, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}
