package unpack

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func calendarOf(lines string) string { return "BEGIN:VCALENDAR\r\n" + lines + "\r\nEND:VCALENDAR\r\n" }

// uuencoded returns the lines that follow "begin".
func uuencoded(content string) (lines string) {
	digits := base64.NewEncoding("`!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_").WithPadding(base64.NoPadding)
	for line := range slices.Chunk([]byte(content), 45) {
		lines += string(rune(' '+len(line))) + digits.EncodeToString(line) + "\n"
	}
	return lines + "`\nend\n"
}

func textCases() map[string]walkCase {
	const quoted = "From: x\nContent-Transfer-Encoding: quoted-printable\n\nhttp://=\na"
	return map[string]walkCase{
		"folded":       {calendarOf("DESCRIPTION:ht\r\n tp://a\r\n\tb\\nhttp://c\\, x"), "ab c", ""},
		"padded lines": {strings.ReplaceAll(calendarOf("URL:http://a\r\n b \r\n c"), "\r", " \r"), "ab", ""},
		"CR line ends": {strings.ReplaceAll(calendarOf("URL:http://\r\n a"), "\n", ""), "a", ""},
		"a vCard": {
			bom + "begin:vcard\nURL:http\\://a\nNOTE;ENCODING=QUOTED-PRINTABLE:http://=\n=62=0D=0Ax\nEND:VCARD", "a b", "",
		},
		"an attached file": {
			calendarOf("ATTACH;ENCODING=BASE64:H4\r\n " + base64.StdEncoding.EncodeToString([]byte(gzipped(a)))[2:] + "\r\nURL:" + b),
			"b a", "",
		},
		"a very long line": {
			calendarOf("DESCRIPTION:" + strings.Repeat(a+`\n`, 9000)), strings.TrimSpace(strings.Repeat("a ", 9000)), "",
		},
		"UTF-16 and no mark": {wide("see " + a + "\r\n"), "a", ""},
		"UTF-8 appended":     {"\xff\xfe" + wide(a+"\r\n") + b + " \r\n" + wide("http://c\r\n"), "a b c", ""},
		"lines before mail":  {"Exported by " + b + "\n\n" + quoted, "b a", ""},
		"a quoted header":    {"The log says:\nFrom: x\nTo: y\n\nhttp://a=\nb", "a", ""},
		"a comment": {
			"From: x\nContent-Transfer-Encoding: (as sent) base64\n\naHR0 cDov L2E=\n\nSent from my phone\n" + b, "a b", "",
		},
		"uuencoded in a body": {"From: x\nTo: y\n\n" + b + "\nbegin 644 a.gz\n" + uuencoded(gzipped(a)) + "http://c\n", "b a c", ""},
		"a uuencoded part": {
			"From: x\nContent-Type: a/b\nContent-Transfer-Encoding: x-uuencode\n\nbegin 600 a\n" + uuencoded(a), "a", "",
		},
		"a uuencoded file": {
			strings.NewReplacer("`\n", "\r\n", "`", " ").Replace("begin 644 a\n" + uuencoded(zipped("m", a))), "a", "",
		},
		"uuencoded and cut": {
			"begin 644 a\n" + strings.TrimSuffix(uuencoded(a+" http://cu"), "`\nend\n") + b, "a b", `member "a": damaged uuencoding`,
		},
		"prose that begins so": {"From: x\nTo: y\n\nbegin 644 times\n" + a, "a", ""},
		"signed in pieces":     {sample("signed.eml"), notes(), ""},
	}
}

func TestText(t *testing.T) { check(t, textCases()) }

func FuzzContainerLog(f *testing.F) {
	f.Add("2027-01-04T10:00:00Z stdout P a b\n2027-01-04T10:00:00Z stderr F c\n2027-01-04T10:00:00Z stdout F d\n")
	f.Add(`{"log":"a b","stream":"stdout"}` + "\n" + `{"log":"c\n","stream":"stdout"}` + "\n")
	f.Fuzz(fuzzOnce)
}

func FuzzText(f *testing.F) { fuzzCases(f, textCases()) }
func FuzzWeb(f *testing.F)  { fuzzCases(f, webCases()) }

// describe lists the streams that have a URL in them.
func describe(t *testing.T, w Walker, file string) (streams []string) {
	t.Helper()
	err := w.Walk(context.Background(), strings.NewReader(file), func(s *Stream) error {
		data, err := io.ReadAll(s)
		for i, line := range strings.Split(string(data), "\n") {
			for _, url := range urlPattern.FindAllStringSubmatch(line+"\n", -1) {
				where := []string{"raw", "text", "HTML", "link"}[s.Kind] + " " + url[1] + " in " + s.Member
				if s.Numbered {
					where += fmt.Sprint(":", i+1)
				}
				if s.Alternatives != nil {
					where += fmt.Sprint(" ", s.Alternatives)
				}
				streams = append(streams, where)
			}
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return streams
}

const alternatives = "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nhttp://a\n--b\nContent-Type: text/html\n\nhttp://b\n--b--\n"

func TestStreamsSayWhereTheyLie(t *testing.T) {
	const envelope = "From a Thu Jan  1 10:00:00 2026\n"
	attachment := "Content-Disposition: attachment; filename=logs.zip\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(zipped("app.log", gzipped("\n"+a))))
	twoPages := strings.Replace(pdfOf("/Annots["+linkOver(5, b)+"]", lines(a), "<</Type/Page/Contents 6 0 R>>", lines("http://c")),
		"[3 0 R]", "[3 0 R 5 0 R]", 1)
	for file, want := range map[string][]string{
		"\n\n" + a:          {"raw a in :3"},
		wide("one\r\n" + a): {"raw a in :2"},
		calendarOf("X:y\r\n z " + a + "\r\n b\r\nURL:" + b): {"raw ab in :3", "raw b in :5"},
		envelope + alternatives + envelope + attachment: {"HTML b in message 1 [{1 1}]", "raw a in message 1 [{1 2}]",
			"raw a in message 2/logs.zip/app.log:2"},
		twoPages: {"text a in page 1", "link b in page 1", "text c in page 2"},
		zipped("x.docx", docx(field("HYPERLINK "+a, run(b)))): {"text b in x.docx", "link a in x.docx"},
		warcOf(response("Server: x", "\n"+a)):                 {"text t in record 1", "raw a in record 1:2"},
		harOf("no link in here", a+" and more"):               {"raw t in ", "raw t in ", "raw a in entry 2:1"},
	} {
		if got := describe(t, Walker{}, file); !slices.Equal(got, want) {
			t.Errorf("%.20q:\n got %q\nwant %q", file, got, want)
		}
	}
}

// visible returns the visible text of a file, with single spaces between its words.
func visible(t *testing.T, file string) string {
	t.Helper()
	var all strings.Builder
	err := Walker{VisibleText: true}.Walk(context.Background(), strings.NewReader(file), func(s *Stream) error {
		_, err := io.Copy(&all, io.MultiReader(s, strings.NewReader("\n")))
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(all.String(), "\f", " ¶ ")), " ")
}

func TestVisibleText(t *testing.T) {
	for file, want := range map[string]string{
		docx(field("HYPERLINK "+a, run(a)) + run(" or ") +
			field("HYPERLINK "+b, run("here"))): a + " or here ¶",
		xlsx(`<c t="inlineStr"><is><t>word</t></is></c><c><v>12</v></c>`,
			""): "word ¶ 12 ¶",
		compound(workbookOf(biff(0xfc, u32(0)+u32(0)+narrow("word")),
			biff(0xfd, u32(0)+u16(0)+u32(0))+biff(0x27e, u32(0)+u16(0)+u32(150<<2|3)))...): "word ¶ 1.5 ¶",
		pdfOf("/Annots["+linkOver(0, a)+"]/AA<</O<</JS(script)>>>>",
			lines("here")): "here",
		`{\rtf1 one\par two{\*\template http://a}}`: "one ¶ two",
		alternatives: "Content-Type: multipart/alternative; boundary=b Content-Type: text/html " + b,
	} {
		if got := visible(t, file); got != want {
			t.Errorf("%.20q: got %q, want %q", file, got, want)
		}
	}
}

// inReads gives each piece in a read of its own, as a pipe may.
func inReads(pieces ...string) io.Reader {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
	}
	return io.MultiReader(readers...)
}

func TestLiveTextIsNotWaitedFor(t *testing.T) {
	for _, line := range []string{"GET " + a + "\n", "INFO: " + a + "\n", "2027-01-04T10:00:00 " + a + "\n", `{"url":"` + a + "\"}\n",
		"2027-01-04T10:00:00Z stdout F " + a + "\n"} {
		for _, lines := range []int{1, 2, 200} {
			waits := readerFunc(func([]byte) (int, error) {
				t.Errorf("waited for more than %d of %q", lines, line)
				return 0, io.EOF
			})
			err := walk(io.MultiReader(inReads(slices.Repeat([]string{line}, lines)...), waits), func(r io.Reader) error {
				must(io.ReadFull(r, make([]byte, lines*len(line))))
				return errOwn
			})
			checkOwn(t, line, err)
		}
	}
}

func TestFilesThatComeALineAtATime(t *testing.T) {
	const mail = "From: x\nContent-Transfer-Encoding: quoted-printable\n\nhttp://=62\n"
	for _, file := range []string{
		"note " + a + "\n" + mail,
		"Comments: x\n " + a + "\n" + mail,
		strings.Repeat("X-Spam: no\n", 12) + "List-Help: <http://\n a>\n" + mail,
		"\nBEGIN:VCARD\nURL:http://\n a\nURL:" + b + "\n",
		a + "\nX-Note: " + b + "\n",
	} {
		if got, err := found(inReads(strings.SplitAfter(file, "\n")...)); got != "a b" || err != nil {
			t.Errorf("%.60q: found %q with error %v", file, got, err)
		}
	}
}

func TestUTF16AgreesWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "some plain words ", "é", "日本語", "😀", strings.Repeat("x", 9001),
			strings.Repeat("語", 3001)}))
		text := "text " + strings.Join(pieces.Draw(t, "pieces"), "")
		order := rapid.SampledFrom([]unicode.Endianness{unicode.BigEndian, unicode.LittleEndian}).Draw(t, "order")
		var got []byte
		err := walk(iotest.HalfReader(strings.NewReader(must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)))),
			func(r io.Reader) (err error) {
				got, err = io.ReadAll(r)
				return err
			})
		if string(got) != text || err != nil {
			t.Fatalf("got %d bytes for %d, with error %v", len(got), len(text), err)
		}
	})
}

func BenchmarkShortLine(b *testing.B) {
	var r strings.Reader
	buf := make([]byte, 4096)
	visit := func(s *Stream) error {
		_, err := s.Read(buf)
		return err
	}
	for b.Loop() {
		r.Reset("GET https://www.example.com/index.html 200\n")
		must(0, Walker{}.Walk(context.Background(), &r, visit))
	}
}
