package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// CheckCounts refuses counts that could not be read back from a result.
func CheckCounts(counts map[string]int) error {
	for host, count := range counts {
		if count < 0 || !plausibleHost([]byte(host)) {
			return fmt.Errorf("cannot save %q %d as a host and its count", host, count)
		}
	}
	return nil
}

// plausibleHost reports whether host can stand in a result. It is lenient,
// because other programs' results hold odd hosts.
func plausibleHost(host []byte) bool {
	return len(host) > 0 && (plainLength(host) == len(host) ||
		utf8.Valid(host) && !bytes.ContainsFunc(host, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }))
}

var isPlain = func() (is [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789-_." {
		is[c] = true
	}
	return is
}()

// plainLength returns how many bytes at the start of text are those of an ordinary host in normal form.
func plainLength(text []byte) int {
	for i, c := range text {
		if !isPlain[c] {
			return i
		}
	}
	return len(text)
}

// ErrBadLine reports a line of a result that is no host and count.
var ErrBadLine = errors.New(`want a host and a count, such as "example.com 3"`)

// ParseResult calls visit with each host in a result, in normal form and valid during the call.
// The result may be of another program's making. An error of its own starts with the number of the line.
func ParseResult(text []byte, visit func(host []byte, count int) error) error {
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		text, _, _ = transform.Bytes(textunicode.BOMOverride(transform.Nop), text) // a decoder replaces what is invalid
	}
	for number := 1; len(text) > 0; number++ {
		host, count, rest := cutPlainLine(text)
		if host == nil {
			var line []byte
			line, rest = cutLine(text)
			if host, count = parseLine(line); host == nil && len(line) > 0 {
				return fmt.Errorf("%d: %w, but found %.80q", number, ErrBadLine, line)
			}
		}
		if text = rest; host == nil {
			continue
		}
		if err := visit(host, count); err != nil {
			return err
		}
	}
	return nil
}

// cutLine returns the first line, less the spaces round it, and what follows its CR, LF or both.
func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 {
		return bytes.TrimSpace(text), nil
	}
	return bytes.TrimSpace(text[:end]), bytes.TrimPrefix(bytes.TrimPrefix(text[end:], []byte("\r")), []byte("\n"))
}

// cutPlainLine reads a line such as the Store writes. For any other, host is nil.
func cutPlainLine(text []byte) (host []byte, count int, rest []byte) {
	const maxDigits = 9 // which fit any int
	gap := plainLength(text)
	if gap == 0 || gap == len(text) || text[gap] != ' ' || text[0] == '.' || text[gap-1] == '.' {
		return nil, 0, nil
	}
	end := gap + 1
	for ; end < len(text) && end <= gap+maxDigits && text[end]-'0' <= 9; end++ {
		count = 10*count + int(text[end]-'0')
	}
	if end == gap+1 || end == len(text) || text[end] != '\n' {
		return nil, 0, nil
	}
	return text[:gap], count, text[end+1:]
}

func parseLine(line []byte) (host []byte, count int) {
	gap := bytes.LastIndexAny(line, " \t")
	host = bytes.TrimSpace(line[:max(gap, 0)])
	count, err := strconv.Atoi(string(line[gap+1:]))
	if err != nil || count < 0 || !plausibleHost(host) {
		return nil, 0
	}
	return []byte(hostscan.Normalize(string(host))), count
}

// ReadResult returns the counts in the result at path, up to a bad line if it has one, and describes the file.
func ReadResult(path string) (map[string]int, fs.FileInfo, error) {
	f, err := filestate.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	text, readErr := io.ReadAll(f)
	info, err := f.Stat()
	counts := map[string]int{}
	_ = ParseResult(text, func(host []byte, count int) error {
		counts[string(host)] += count
		return nil
	})
	return counts, info, errors.Join(readErr, err)
}
