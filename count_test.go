package urltrack_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/urltrack/urltrack"
)

// The answers in hosts.json are model-labelled.
func TestHostCases(t *testing.T) {
	data, err := os.ReadFile("testdata/hosts.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Text, Encoding string
		Want                 urltrack.Counts
		Bare                 bool
		OnlyIn               string `json:"only_in"`
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			e := urltrack.HostExtractor{Bare: c.Bare}
			if c.Encoding != "" {
				c.Text = encoded(t, c.Text, c.Encoding)
			}
			if c.OnlyIn == "" || c.OnlyIn == "a file that starts with it" {
				checkCounts(t, e, c.Text, c.Want)
			}
			if strings.HasPrefix(c.Text, "<a ") {
				checkCounts(t, e, "MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n"+c.Text, c.Want)
			}
		})
	}
}

func encoded(t *testing.T, text, charset string) string {
	t.Helper()
	encoding, err := htmlindex.Get(charset)
	if err == nil {
		text, err = encoding.NewEncoder().String(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// checkCounts checks that Count, however the reads fall, and Matches agree on want.
func checkCounts(t *testing.T, e urltrack.HostExtractor, text string, want urltrack.Counts) {
	t.Helper()
	for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		if got, err := e.Count(r); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	matched := urltrack.Counts{}
	for _, m := range matchesIn(t, e, text) {
		matched[m.Host]++
	}
	if !maps.Equal(matched, want) {
		t.Errorf("%q: matched %v; want %v", text, matched, want)
	}
}

func matchesIn(t *testing.T, e urltrack.HostExtractor, text string) (found []urltrack.Match) {
	t.Helper()
	for m, err := range e.Matches(t.Context(), strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, m)
	}
	return found
}

// zipWith returns an archive of the headers' members, each stored as its Comment.
func zipWith(t *testing.T, members ...zip.FileHeader) string {
	t.Helper()
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, header := range members {
		content := header.Comment
		header.Comment, header.CRC32 = "", header.CRC32+crc32.ChecksumIEEE([]byte(content))
		header.CompressedSize64, header.UncompressedSize64 = uint64(len(content)), uint64(len(content))
		member, err := w.CreateRaw(&header)
		if err == nil {
			_, err = io.WriteString(member, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestURLsInTablesAndOfOtherSchemes(t *testing.T) {
	for text, want := range map[string]string{
		"0,https://a.example.com/p,alice":           "https://a.example.com/p",
		"0;https://a.example.com/p,q?a&amp;b;alice": "https://a.example.com/p,q?a&b",
		`0,"https://a.example.com/p,q",alice`:       "https://a.example.com/p,q",
		"see https://a.example.com/@1,2;z":          "https://a.example.com/@1,2;z",
		"&gt;https://a.example.com/p;id=1":          "https://a.example.com/p;id=1",
		"0,www.example.com/p,alice":                 "www.example.com/p",
		"GET FTP://ann@Files.example.net:21/a -":    "ftp://ann@files.example.net:21/a",
		"CONNECT [2001:db8::7]:443 -":               "[2001:db8::7]:443",
	} {
		if got := matchesIn(t, urltrack.HostExtractor{Bare: true}, text); len(got) != 1 || got[0].URL != want {
			t.Errorf("%s: got %+v, want %s", text, got, want)
		}
	}
}

func TestMatchesSayWhere(t *testing.T) {
	archive := zipWith(t, zip.FileHeader{Name: "app.log", Comment: "start\n\nGET hxxp://bad[.]example/a https://example.com/b\n"})
	const from = "From ann@example.net Mon Jan  4 09:00:00 2027\nMIME-Version: 1.0\n"
	mailbox := from + "\nhello\n\n" + from + "Content-Type: application/zip; name=logs.zip\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(archive)) + "\n"
	want := []urltrack.Match{
		{URL: "http://bad.example/a", Host: "bad.example", Member: "message 2/logs.zip/app.log", Line: 3, Defanged: true},
		{URL: "https://example.com/b", Host: "example.com", Member: "message 2/logs.zip/app.log", Line: 3},
	}
	var e urltrack.HostExtractor
	if got := matchesIn(t, e, mailbox); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var urls []string
	for url, err := range e.URLs(strings.NewReader(mailbox)) {
		if urls = append(urls, url); err != nil {
			t.Error(err)
		}
	}
	if !slices.Equal(urls, []string{want[1].URL}) {
		t.Errorf("URLs must leave out what is defanged: got %q", urls)
	}
}

func TestNoFormOfAMessageHidesALink(t *testing.T) {
	const mail = `MIME-Version: 1.0
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain

https://a.example/1 https://a.example/hidden https://a.example/2 https://plain.example/ https://b.example/
--b
Content-Type: text/html

<a href="https://a.example/1">1</a> <a href="https://a.example/2">2</a> <a href="https://b.example/">https://b.example/</a>
--b--
`
	var e urltrack.HostExtractor
	checkCounts(t, e, mail, urltrack.Counts{"a.example": 3, "b.example": 2, "plain.example": 1})
	if got := matchesIn(t, e, mail); !slices.ContainsFunc(got, func(m urltrack.Match) bool { return m.URL == "https://a.example/hidden" }) {
		t.Errorf("the link that only the plain form has is not among %v", got)
	}
}

func TestUnreadableMemberAndCause(t *testing.T) {
	for cause, bad := range map[urltrack.Cause]zip.FileHeader{
		urltrack.Encrypted:   {Flags: 1},
		urltrack.Damaged:     {CRC32: 1},
		urltrack.Unsupported: {Method: 77},
	} {
		bad.Name, bad.Comment = "dir/bad.txt", "some text"
		archive := zipWith(t, bad, zip.FileHeader{Name: "good.txt", Comment: "http://example.com/"})
		counts, err := urltrack.HostExtractor{}.Count(strings.NewReader(archive))
		problem, ok := errors.AsType[*urltrack.UnreadableError](err)
		if !ok || problem.Member != bad.Name || problem.Cause != cause || !errors.Is(err, urltrack.ErrUnreadable) ||
			counts["example.com"] != 1 {
			t.Errorf("%s: got %v, %#v", cause, counts, problem)
		}
	}
}

// endlessGzip is a compressed stream of URLs that never ends.
type endlessGzip struct {
	member []byte
	at     int
}

func newEndlessGzip() *endlessGzip {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = io.WriteString(w, strings.Repeat("http://example.com/\n", 5000)) // a buffer cannot fail
	_ = w.Close()
	return &endlessGzip{member: member.Bytes()}
}

func (g *endlessGzip) Read(p []byte) (int, error) {
	n := copy(p, g.member[g.at:])
	g.at = (g.at + n) % len(g.member)
	return n, nil
}

func TestMaxBytes(t *testing.T) {
	counts, err := urltrack.HostExtractor{MaxBytes: 1 << 20}.Count(newEndlessGzip())
	problem, ok := errors.AsType[*urltrack.UnreadableError](err)
	if n := counts["example.com"]; !ok || problem.Cause != urltrack.PastLimit || n == 0 || n > 100_000 {
		t.Errorf("got %v, %v", counts, err)
	}
}

func TestMaxMemory(t *testing.T) {
	const hosts, maxMemory = 200_000, 8 << 20
	var text strings.Builder
	for n := range hosts {
		fmt.Fprintf(&text, "http://host%d.example.com/\n", n)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	counts, err := urltrack.HostExtractor{MaxMemory: maxMemory}.Count(strings.NewReader(text.String()))
	runtime.ReadMemStats(&after)
	problem, ok := errors.AsType[*urltrack.UnreadableError](err)
	if !ok || problem.Cause != urltrack.PastLimit || counts["host0.example.com"] != 1 || len(counts) > hosts/2 {
		t.Errorf("got %d hosts, %v", len(counts), err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2*maxMemory { // with its garbage
		t.Errorf("the count allocated %d bytes", allocated)
	}
	if counts, err := (urltrack.HostExtractor{MaxMemory: 5 * maxMemory}).Count(strings.NewReader(text.String())); err != nil ||
		len(counts) != hosts {
		t.Errorf("with room for them, got %d hosts, %v", len(counts), err)
	}

	// Matches keeps the hosts of a message that comes in several forms.
	mail := "MIME-Version: 1.0\nContent-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/html\n\n" + text.String()
	extractor := urltrack.HostExtractor{MaxMemory: maxMemory}
	for _, matchErr := range extractor.Matches(t.Context(), strings.NewReader(mail)) {
		err = matchErr
	}
	if problem, ok := errors.AsType[*urltrack.UnreadableError](err); !ok || problem.Cause != urltrack.PastLimit {
		t.Errorf("Matches ended with %v", err)
	}
}

func TestCancellingStopsUnpacking(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range (urltrack.HostExtractor{}).Matches(ctx, newEndlessGzip()) {
		cancel()
		errs = append(errs, err)
	}
	if len(errs) != 2 || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("Matches yielded %d times, and ended with %v", len(errs), errs[len(errs)-1])
	}

	ctx, cancel = context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	counts, err := urltrack.HostExtractor{}.CountContext(ctx, newEndlessGzip())
	if counts != nil || !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, urltrack.ErrUnreadable) {
		t.Errorf("CountContext: got %v, %v", counts, err)
	}
}

// failingFile cannot be read past an offset.
type failingFile struct {
	*strings.Reader
	from int64
}

func (f failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset > f.from {
		return 0, urltrack.ErrChanged
	}
	return f.Reader.ReadAt(p, offset)
}

func TestLargeFile(t *testing.T) {
	line := "http://example.com/ " + strings.Repeat("x", 980) + "\n"
	const lines = 34_000
	text := strings.Repeat(line, lines)
	var e urltrack.HostExtractor
	if got, err := e.Count(strings.NewReader(text)); err != nil || !maps.Equal(got, urltrack.Counts{"example.com": lines}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := e.Count(failingFile{strings.NewReader(text), 9 << 20}); got != nil || !errors.Is(err, urltrack.ErrChanged) {
		t.Errorf("a file that fails: got %v, %v", got, err)
	}
}

func TestFingerprint(t *testing.T) {
	same := urltrack.HostExtractor{Schemes: []string{"HTTPS://", "http", "https"}}
	if zero := (urltrack.HostExtractor{}); same.Fingerprint() != zero.Fingerprint() {
		t.Errorf("%q and %q count alike", same.Fingerprint(), zero.Fingerprint())
	}
	for _, other := range []urltrack.HostExtractor{{Bare: true}, {MaxBytes: 1}, {MaxMemory: 1}, {Schemes: []string{"https"}}} {
		if other.Fingerprint() == same.Fingerprint() {
			t.Errorf("%+v has the default fingerprint", other)
		}
	}
}

func TestHostExtractorAccepts(t *testing.T) {
	for contentType, want := range map[string]bool{"": true, "application/pdf": true, "Image/SVG+xml": true, "image/png": false,
		"video/mp4": false} {
		if got := (urltrack.HostExtractor{}).Accepts(contentType); got != want {
			t.Errorf("Accepts(%q) = %t", contentType, got)
		}
	}
}

func TestHostExtractorFailures(t *testing.T) {
	errDisk := errors.New("disk")
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader("http://example.com/\n"), iotest.ErrReader(errDisk))
	}
	var e urltrack.HostExtractor
	if counts, err := e.Count(broken()); counts != nil || !errors.Is(err, errDisk) || errors.Is(err, urltrack.ErrUnreadable) {
		t.Errorf("a failing reader: got %v, %v", counts, err)
	}
	var last error
	for _, err := range e.URLs(broken()) {
		last = err
	}
	if !errors.Is(last, errDisk) {
		t.Errorf("URLs ended with %v", last)
	}
	if _, err := (urltrack.HostExtractor{Schemes: []string{"a b"}}).Count(broken()); err == nil || errors.Is(err, errDisk) {
		t.Errorf("a bad scheme: got %v", err)
	}
}

func TestURLsStopsWhenTheLoopDoes(t *testing.T) {
	r := strings.NewReader(strings.Repeat("http://example.com/\n", 100_000))
	for url, err := range (urltrack.HostExtractor{}).URLs(r) {
		if url != "http://example.com/" || err != nil {
			t.Errorf("got %q, %v", url, err)
		}
		break
	}
	if r.Len() == 0 {
		t.Error("the whole input was read")
	}
}

func TestHostsOfAPageInItsOwnCharset(t *testing.T) {
	page := &urltrack.Page{Body: []byte("<meta charset=latin1><a href='http://www.b\xfccher.example/'>")}
	if got, err := (urltrack.HostExtractor{}).CountPage(page); err != nil || got["www.xn--bcher-kva.example"] != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDomain(t *testing.T) {
	counts := urltrack.Counts{
		"example.com": 1, "www.example.com": 2, "notexample.com": 4, "shop.example.co.uk": 8,
		"xn--bcher-kva.example": 16, "192.0.2.1": 32, "2001:db8::7": 64, "telecom": 128,
	}
	for name, want := range map[string]int{
		"com": 7, ".COM": 7, "example.com": 3, "https://example.com/": 3, "co.uk": 8, "bücher.example": 16,
		"192.0.2.1": 32, "1": 0, "2.1": 0, "[2001:DB8:0::7]": 64, "": 0, "org": 0,
	} {
		if got := counts.Domain(name); got != want {
			t.Errorf("Domain(%q) = %d, want %d", name, got, want)
		}
	}
}
