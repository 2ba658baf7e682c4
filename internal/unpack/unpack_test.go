package unpack

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func written(write func(io.Writer) io.Closer) string {
	var out strings.Builder
	must(0, write(&out).Close())
	return out.String()
}

func gzipped(s string) string {
	return written(func(w io.Writer) io.Closer {
		z := gzip.NewWriter(w)
		must(io.WriteString(z, s))
		return z
	})
}

func deflated(s string) string {
	return written(func(w io.Writer) io.Closer {
		z := zlib.NewWriter(w)
		must(io.WriteString(z, s))
		return z
	})
}

// zipped and tarred take names and contents in turn.
func zipped(members ...string) string {
	return written(func(w io.Writer) io.Closer {
		z := zip.NewWriter(w)
		for i := 0; i < len(members); i += 2 {
			must(io.WriteString(must(z.Create(members[i])), members[i+1]))
		}
		return z
	})
}

func tarred(members ...string) string {
	return written(func(w io.Writer) io.Closer {
		t := tar.NewWriter(w)
		must(0, t.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "http://link"}))
		for i := 0; i < len(members); i += 2 {
			must(0, t.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
			must(io.WriteString(t, members[i+1]))
		}
		return t
	})
}

// claiming is a zip file whose one member has this header and no data.
func claiming(header zip.FileHeader) string {
	return written(func(w io.Writer) io.Closer {
		z := zip.NewWriter(w)
		must(z.CreateRaw(&header))
		return z
	})
}

func nested(depth int, wrap func(string) string, s string) string {
	for range depth {
		s = wrap(s)
	}
	return s
}

func sample(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// walk is Walk for a test that needs only the text.
func walk(r io.Reader, visit func(text io.Reader) error) error {
	return Walker{}.Walk(context.Background(), r, func(s *Stream) error { return visit(s) })
}

var urlPattern = regexp.MustCompile(`http://([\w./#-]+)[^\w./#-]`)

// found returns what follows each "http://" in r, but not where a stream broke off.
func found(r io.Reader) (string, error) {
	var urls []string
	err := walk(r, func(text io.Reader) error {
		data, err := io.ReadAll(text)
		if err == nil {
			data = append(data, '\n')
		}
		for _, match := range urlPattern.FindAllSubmatch(data, -1) {
			urls = append(urls, string(match[1]))
		}
		return err
	})
	return strings.Join(urls, " "), err
}

// A walkCase is a file, what is found in it, and the start of its error.
type walkCase struct{ file, want, problem string }

func check(t *testing.T, cases map[string]walkCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, r := range []io.Reader{strings.NewReader(c.file), iotest.HalfReader(strings.NewReader(c.file))} {
				got, err := found(r)
				if got != c.want {
					t.Errorf("found %q, want %q", got, c.want)
				}
				_, isError := errors.AsType[*Error](err)
				if c.problem == "" && err != nil ||
					c.problem != "" && (!isError || !strings.HasPrefix(err.Error(), c.problem) || strings.Contains(err.Error(), "\n")) {
					t.Errorf("error %v, want %q", err, c.problem)
				}
				if limit.Passed(err) != strings.Contains(c.problem, "limit") {
					t.Errorf("error %v: is limit.Err: %t", err, limit.Passed(err))
				}
			}
		})
	}
}

const (
	a, b = "http://a", "http://b"
	lzip = "LZIP\x01..."
)

func TestContainers(t *testing.T) {
	in := func(enc encoding.Encoding, s string) string { return must(enc.NewEncoder().String(s)) }
	inZip := func(s string) string { return zipped("z", s) }
	inTarGz := func(s string) string { return gzipped(tarred("t", s)) }
	longTar := tarred("one", a, "two", b+" "+strings.Repeat("http://cut", 1000))
	check(t, map[string]walkCase{
		"empty":             {"", "", ""},
		"UTF-16LE":          {in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), a), "a", ""},
		"UTF-16BE in gzip":  {gzipped(in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), a)), "a", ""},
		"UTF-32LE":          {in(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), a), "a", ""},
		"UTF-32BE mail":     {in(utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "Content-Transfer-Encoding: base64\n\naHR0cDovL2E="), "a", ""},
		"gzip members":      {gzipped("htt") + gzipped("") + gzipped("p://a"), "a", ""},
		"after gzip":        {gzipped(a) + "\x00\x00" + b, "a b", ""},
		"gzip cut":          {strings.TrimSuffix(gzipped(a+" "+b), "\x00"), "a", "damaged gzip: unexpected EOF"},
		"gzip cut in magic": {gzipped(a+" "+b) + "\x1f", "a", "damaged gzip: unexpected EOF"},
		"gzip cut in head":  {gzipped(a)[:5], "", "damaged gzip: unexpected EOF"},
		"bzip2 cut":         {sample("note.tar.bz2")[:50], "", "damaged bzip2"},
		"bzip2 padded":      {sample("note.tar.bz2") + strings.Repeat("\x00", 999), "plain.example.com", ""},
		"BZ after bzip2":    {sample("note.tar.bz2") + "BZ " + a, "plain.example.com a", ""},
		"a book cut short": {
			strings.Split(zipped("mimetype", "application/epub+zip", "x.opf", xmp+a), "PK\x01\x02")[0], "a", "damaged zip",
		},
		"after bzip2":      {sample("note.tar.bz2") + a, "plain.example.com a", ""},
		"zip of a pipe":    {sample("pipe.zip"), "plain.example.com", ""},
		"zip as a program": {"#!/bin/sh\n# " + a + "\n" + zipped("one", gzipped(b)), "a b", ""},
		"zip":              {zipped("dir/", "", "../one", a, "two", gzipped(b)), "a b", ""},
		"empty zip":        {zipped(), "", ""},
		"zip with no end":  {strings.TrimSuffix(zipped("one", a, "two", b), "\x00"), "a b", "damaged zip"},
		"docx cut":         {sample("letter.docx")[:7000], "plain.example.com", "damaged zip"},
		"locked docx cut":  {sample("password.docx")[:2000], "", "damaged Office file"},
		"zip cut":          {zipped("one", a)[:20], "", "damaged zip"},
		"tar":              {tarred("BZh91AY&SY", a, "two", b), "a b", ""},
		"tars joined":      {tarred("one", a) + tarred("two", b), "a b", ""},
		"tar cut":          {longTar[:2048+18], "a b", `member "two": damaged tar: unexpected EOF`},
		"tar.gz cut":       {gzipped(longTar[:2048+18]) + "\x1f", "a b", `member "two": damaged gzip: unexpected EOF`},
		"tar.gz unchecked": {strings.TrimSuffix(gzipped(tarred("one", a)), "\x00"), "a", "damaged gzip"},
		"a bad member": {
			zipped("one", a, "in.tar", tarred("x\n", lzip), "two", b), "a b", `member "in.tar/x\n": lzip compression is not supported`,
		},
		"a PPMd member": {claiming(zip.FileHeader{Name: "m", Method: 98}), "", `member "m": PPMd compression`},
		"five zips":     {nested(5, inZip, a), "a", ""},
		"five tar.gz":   {nested(5, inTarGz, a), "a", ""},
		"six zips": {
			zipped("deep", nested(5, inZip, a), "two", b), "b", `member "deep/z/z/z/z": limit passed: containers are nested`,
		},
		"six gzips": {nested(6, gzipped, a), "", "limit passed: containers are nested"},
		"zip bomb": {
			claiming(zip.FileHeader{Name: "m", Method: zip.Deflate, UncompressedSize64: 1 << 40}), "",
			`member "m": limit passed: the file unpacks`,
		},
		"zlib":             {deflated(a), "", "zlib compression"},
		"7z":               {"7z\xbc\xaf\x27\x1c" + a, "", "damaged 7z"},
		"rar":              {"Rar!\x1a\x07\x01\x00" + a, "", "damaged rar"},
		"a log of headers": {strings.Repeat("From: x\nTo: y\n\n", 9) + a, "a", ""},
		"deep multiparts":  {nested(60, numberedMultipart(), "\n"+a), "", "limit passed: multiparts are nested"},
	})
}

func numberedMultipart() func(string) string {
	n := 0
	return func(s string) string {
		n++
		return fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n%s\n--b%[1]d--\n", n, s)
	}
}

func TestProblemsAreBounded(t *testing.T) {
	var members []string
	for i := range maxProblems + 7 {
		members = append(members, fmt.Sprint(i), lzip)
	}
	got, err := found(strings.NewReader(tarred(append(members, "last", a)...)))
	if lines := strings.Split(err.Error(), "\n"); got != "a" || len(lines) != maxProblems+1 ||
		!strings.HasPrefix(lines[maxProblems], "7 more") {
		t.Errorf("found %q with error %v", got, err)
	}
}

// endless repeats s.
func endless(s string) io.Reader {
	at := 0
	return readerFunc(func(p []byte) (int, error) {
		n := copy(p, s[at:])
		at = (at + n) % len(s)
		return n, nil
	})
}

func discard(text io.Reader) error {
	_, err := io.Copy(io.Discard, text)
	return err
}

func TestEndlessInputIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: too slow for -short")
	}
	for problem, r := range map[string]io.Reader{
		"unpacks to more than 1 GiB": endless(gzipped(strings.Repeat(" ", 1<<20))),
		"more than 256 MiB":          endless("PK\x03\x04" + strings.Repeat(" ", 1<<20)),
	} {
		if err := walk(r, discard); !limit.Passed(err) || !strings.Contains(err.Error(), problem) {
			t.Errorf("error %v, want %q", err, problem)
		}
	}
}

func TestMailboxStreams(t *testing.T) {
	const size = 32 << 20
	head := "From a Thu Jan  1 10:00:00 2026\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Transfer-Encoding: base64\n\n"
	body := io.LimitReader(endless(strings.Repeat(strings.Repeat("YWFh", 19)+"\n", 100)), size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := walk(io.MultiReader(strings.NewReader(head), body), discard)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > size/8 {
		t.Errorf("allocated %d bytes, with error %v", allocated, err)
	}
}

// everyFormat has a file of each kind.
func everyFormat() []string {
	mail := "From a Thu Jan  1 10:00:00 2026\nSubject: =?utf-8?Q?a?=\nContent-Type: multipart/alternative; boundary=b\n\n" +
		"--b\nContent-Type: text/plain; format=flowed; delsp=yes; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\n" +
		"http://=61 \n\n" +
		"--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\naHR0cDovL2E=\n--b--\n"
	return []string{
		a, "\xff\xfea\x00", gzipped(tarred("one", a, "two", b)), zipped("one", a, "two", b), mail + mail,
		sample("note.tar.bz2"), sample("letter.docx"), sample("sheet.ods"), sample("packed.pdf"),
		sample("notes.txt.zst"), sample("notes.txt.xz"), sample("notes.txt.lz4"), sample("notes.7z"), sample("ppmd.7z"),
		sample("notes.deb"),
		rarOf("one", a), warcOf(response("Content-Encoding: gzip", gzipped(a))), harOf(a + " and more"), calendarOf("URL:http://\r\n a"),
		sample("letter.doc"), sample("sheet.xls"), sample("letter.rtf"), sample("letter.epub"), sample("made/smime-opaque.eml"),
		tnefOf(attribute(attBody, a)), compound(msgText(tagBody, a)...),
	}
}

var errOwn = errors.New("the caller's own")

func checkOwn(t *testing.T, file string, err error) {
	t.Helper()
	if _, isError := errors.AsType[*Error](err); isError || !errors.Is(err, errOwn) {
		t.Errorf("%.20q: error %v", file, err)
	}
}

// failingFile fails in place of giving random access, or its end.
type failingFile struct{ *strings.Reader }

func (failingFile) ReadAt([]byte, int64) (int, error) { return 0, errOwn }

func (f failingFile) Read(p []byte) (int, error) {
	if f.Len() == 0 {
		return 0, errOwn
	}
	return f.Reader.Read(p)
}

func TestReadErrorsAreNotDamage(t *testing.T) {
	for _, file := range everyFormat() {
		for _, n := range []int{0, len(file) / 2, len(file)} {
			checkOwn(t, file, walk(io.MultiReader(strings.NewReader(file[:n]), iotest.ErrReader(errOwn)), discard))
		}
		checkOwn(t, file, walk(failingFile{strings.NewReader(file)}, discard))
	}
}

func TestVisitStopsTheWalk(t *testing.T) {
	for _, file := range everyFormat() {
		calls := 0
		checkOwn(t, file, walk(strings.NewReader(file), func(io.Reader) error { calls++; return errOwn }))
		if calls != 1 {
			t.Errorf("%.20q: visited %d times", file, calls)
		}
		func() {
			defer func() {
				if p := recover(); p != "own" {
					t.Errorf("%.20q: recovered %v", file, p)
				}
			}()
			t.Error(walk(strings.NewReader(file), func(io.Reader) error { panic("own") }))
		}()
	}
}

func TestCallersReaderMayPanic(t *testing.T) {
	defer func() {
		if p := recover(); p != "own" {
			t.Errorf("recovered %v", p)
		}
	}()
	t.Error(walk(readerFunc(func([]byte) (int, error) { panic("own") }), discard))
}

func TestReaderPanicIsAnError(t *testing.T) {
	saved := formats
	defer func() { formats = saved }()
	formats = append([]format{
		{magic: "now", read: func(*walker, *input) error { panic("at once") }},
		{magic: "later", read: func(w *walker, in *input) error {
			return w.text(readerFunc(func([]byte) (int, error) { panic("under visit") }), in.place)
		}},
	}, saved...)
	check(t, map[string]walkCase{
		"at once":     {zipped("m", "now\x00", "n", a), "a", `member "m": damaged: its reader panicked: at once`},
		"under visit": {zipped("m", "later\x00", "n", a), "a", `member "m": damaged: its reader panicked: under visit`},
	})
}

func TestWalkStartsAtTheCurrentPosition(t *testing.T) {
	r := strings.NewReader(b + sample("packed.pdf"))
	must(r.Seek(int64(len(b)), io.SeekStart))
	if got, err := found(r); got != "plain.example.com" || err != nil {
		t.Errorf("found %q with error %v", got, err)
	}
}

func TestPipe(t *testing.T) {
	r, w, err := os.Pipe()
	must(0, err)
	defer r.Close()
	must(w.WriteString(zipped("one", a)))
	w.Close()
	if got, err := found(r); got != "a" || err != nil {
		t.Errorf("found %q with error %v", got, err)
	}
}
