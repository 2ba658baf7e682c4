package unpack_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/urltrack/urltrack"
)

// formatSample reads a file made by testdata/generate.sh.
func formatSample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// underExample counts each name, with .example.com added unless it ends in a dot.
func underExample(names string) urltrack.Counts {
	counts := urltrack.Counts{}
	for name := range strings.FieldsSeq(names) {
		if whole, ok := strings.CutSuffix(name, "."); ok {
			counts[whole]++
		} else {
			counts[name+".example.com"]++
		}
	}
	return counts
}

// checkFormat counts in file with and without random access, and a byte at a time.
func checkFormat(t *testing.T, file, hosts, problem string) {
	t.Helper()
	want := underExample(hosts)
	for how, r := range map[string]io.Reader{
		"in place":  strings.NewReader(file),
		"streamed":  iotest.DataErrReader(strings.NewReader(file)),
		"bytewise":  iotest.OneByteReader(strings.NewReader(file)),
		"by halves": iotest.HalfReader(strings.NewReader(file)),
	} {
		got, err := urltrack.HostExtractor{}.Count(r)
		if !maps.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", how, got, want)
		}
		if problem == "" && err != nil || problem != "" &&
			(!errors.Is(err, urltrack.ErrUnreadable) || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%s: error %v, want %q", how, err, problem)
		}
	}
}

const (
	hostsOnPaper = `header footer plain runs tab target own bank bank.example.com.example.net. twice twice
		xn--bcher-kva.example. noted footnote box cell
		a-linked-host-name-that-is-much-too-long.to-fit-on-one-line-of-this-page
		an-unlinked-host-name-that-is-too-long.to-fit-on-one-line-of-this-page`
	hostsInLetter = hostsOnPaper + " comment"
	hostsInSheet  = "plain plain runs target own shared shared shared shared shared shared formula own-formula computed prefix comment"
	hostsInSlides = "plain plain runs target own notes"
)

func TestFilesOfRealPrograms(t *testing.T) {
	for _, c := range []struct{ files, hosts, problem string }{
		{"letter.docx letter.odt letter.doc letter.rtf", hostsInLetter, ""},
		{"sheet.xlsx sheet.ods sheet.xls", hostsInSheet, ""},
		{"slides.pptx slides.odp slides.ppt.gz", hostsInSlides, ""},
		{"letter.pdf packed.pdf rc4-40.pdf rc4-128.pdf aes-128.pdf aes-256.pdf", hostsOnPaper, ""},
		{"attachments.pdf", hostsOnPaper + " plain " + hostsInSlides, ""},
		{"letter.epub", strings.TrimPrefix(hostsOnPaper, "header footer"), ""},
		{"notes.deb", "own plain", ""},
		{"pandoc.docx", "own target", ""},
		{"password.docx password.odt password.pdf", "", "encrypted"},
		{"password.zip", strings.Repeat("plain ", 100), `member "note.txt": encrypted`},
		{"bzip2.zip", strings.Repeat("plain ", 100), ""},
		{"note.tar.bz2", "plain", ""},
	} {
		for name := range strings.FieldsSeq(c.files) {
			t.Run(name, func(t *testing.T) { checkFormat(t, formatSample(t, name), c.hosts, c.problem) })
		}
	}
}

func TestURLsOfDocumentsAreWhole(t *testing.T) {
	for _, name := range []string{"letter.docx", "letter.odt", "letter.pdf", "sheet.xlsx", "sheet.ods", "slides.pptx", "slides.odp",
		"letter.doc", "letter.rtf", "sheet.xls", "slides.ppt.gz"} {
		var urls []string
		for url, err := range (urltrack.HostExtractor{}).URLs(strings.NewReader(formatSample(t, name))) {
			if err != nil {
				t.Fatal(err)
			}
			urls = append(urls, url)
		}
		if !slices.Contains(urls, "https://target.example.com/?a=1&b=2") {
			t.Errorf("%s: got %q", name, urls)
		}
	}
}

func TestMadeSamples(t *testing.T) {
	var samples []struct {
		File string
		Want json.RawMessage // the counts, or "error"
	}
	if err := json.Unmarshal([]byte(formatSample(t, "made/expected.json")), &samples); err != nil || len(samples) == 0 {
		t.Fatal(err)
	}
	for _, sample := range samples {
		var want urltrack.Counts
		wantsError := json.Unmarshal(sample.Want, &want) != nil
		got, err := urltrack.HostExtractor{}.Count(strings.NewReader(formatSample(t, "made/"+sample.File)))
		if !maps.Equal(got, want) || errors.Is(err, urltrack.ErrUnreadable) != wantsError {
			t.Errorf("%s: got %v with error %v, want %s", sample.File, got, err, sample.Want)
		}
	}
}

// TestPublicSamples reads test files of Apache POI, Apache Tika and warcio, which are not kept here.
func TestPublicSamples(t *testing.T) {
	dir := os.Getenv("URLTRACK_SAMPLES")
	if dir == "" {
		t.Skip("URLTRACK_SAMPLES does not name the folder of samples")
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var samples []struct {
		File  string
		Hosts []string
	}
	if err := json.Unmarshal(read("expected.json"), &samples); err != nil || len(samples) == 0 {
		t.Fatal(err)
	}
	for _, sample := range samples {
		counts, err := urltrack.HostExtractor{}.Count(bytes.NewReader(read(sample.File)))
		if err != nil {
			t.Errorf("%s: %v", sample.File, err)
		}
		for _, host := range sample.Hosts {
			if counts[host] == 0 {
				t.Errorf("%s: %s is missing", sample.File, host)
			}
			delete(counts, host)
		}
		delete(counts, "hk.yimg.com") // a linked picture, which the list lacks
		if len(counts) > 0 {
			t.Errorf("%s: also found %v", sample.File, counts)
		}
	}
}

func TestWatcherLinksNoFormatReader(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: -short builds no program")
	}
	program := filepath.Join(t.TempDir(), "watcher")
	if out, err := exec.Command("go", "build", "-o", program, "./testdata/watcher").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	symbols, err := exec.Command("go", "tool", "nm", program).Output()
	if err != nil || !bytes.Contains(symbols, []byte("urltrack.(*Watcher)")) {
		t.Fatalf("%d bytes of symbols, with error %v", len(symbols), err)
	}
	reader := regexp.MustCompile(`.*(internal/unpack|(tar|zip|xz|rardecode/v2|mscfb)\.\(\*(Reader|File)\)).*`)
	for _, symbol := range reader.FindAll(symbols, 10) {
		t.Errorf("linked: %s", symbol)
	}
}

func inBase64(s string) string {
	var lines [][]byte
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(s)), 76) {
		lines = append(lines, line)
	}
	return string(bytes.Join(lines, []byte("\n"))) + "\n"
}

func multipartOf(kind string, parts ...string) string {
	delimiter := "--=_" + kind
	return "Content-Type: multipart/" + kind + ";\n\tboundary==_" + kind + "\n\n" +
		delimiter + "\n" + strings.Join(parts, "\n"+delimiter+" \n") + "\n" + delimiter + "--\n"
}

func attachmentOf(name, content string) string {
	return "Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=\"" + name + "\"\n" + base64Header +
		inBase64(content)
}

const (
	mailHeader   = "X-Comes-First: yes\nFrom: a@example.org\nSubject: hello\n"
	mboxLine     = "From a@example.org Thu Jan  1 10:00:00 2026\n"
	base64Header = "Content-Transfer-Encoding: BASE64\n\n"
	quotedHeader = "Content-Transfer-Encoding: quoted-printable\n\n"
)

func TestMail(t *testing.T) {
	const (
		plain = "Content-Type: text/plain\n\nhttp://plain.example.com"
		html  = "Content-Type: TEXT/HTML\n" + quotedHeader + "<a href=3D\"http://ht=\nml.example.com\">"
	)
	for name, c := range map[string]struct{ message, hosts, problem string }{
		"quoted-printable": {quotedHeader + "http://a.exa=  \nmple=2Ecom=20and http://b.example.com/?x=y=\n", "a b", ""},
		"a line longer than any buffer": {quotedHeader + strings.Repeat("=68ttp://a=2eexample.com ", 3000),
			strings.Repeat("a ", 3000), ""},
		"base64":                {base64Header + inBase64(strings.Repeat("http://a.example.com ", 9)), strings.Repeat("a ", 9), ""},
		"unpadded, uneven":      {base64Header + "aHR0cDo\nvL2EuZXhhbXBsZS5!jb20\n", "a", ""},
		"padded on each line":   {base64Header + inBase64("http://a.e") + inBase64("xample.com"), "a", ""},
		"a footer after base64": {base64Header + inBase64("http://a.example.com ") + "_____\nList\nhttp://b.example.com\n", "a b", ""},
		"not base64 after all":  {base64Header + "http://a.example.com\n", "a", ""},
		"latin-1": {
			"Content-Type: text/plain; charset=ISO-8859-1\n" + quotedHeader + "http://b=FCcher.example/", "xn--bcher-kva.example.", "",
		},
		"utf-16 with no mark": {"Content-Type: text/plain; charset=utf-16le\n" + base64Header +
			inBase64(strings.Join(strings.Split("http://a.example.com", ""), "\x00")+"\x00"), "a", ""},
		"utf-16, big end first": {"Content-Type: text/plain; charset=utf-16\n" + base64Header +
			inBase64("\x00"+strings.Join(strings.Split("http://a.example.com", ""), "\x00")), "a", ""},
		"utf-16 it is not": {"Content-Type: text/plain; charset=utf-16\n\nhttp://a.example.com", "a", ""},
		"unknown charset":  {"Content-Type: text/plain; charset=x-none\n\nhttp://a.example.com", "a", ""},
		"flowed": {
			"Content-Type: text/plain; format=flowed; delsp=yes\n\n> http://a.exa \n> mple.com  \n> on http://b.example.com \nnew", "a b",
			"",
		},
		"flowed at spaces": {"Content-Type: text/plain; format=flowed\n\nhttp://a.example.com \nand", "a", ""},
		"encoded words": {
			"X-Link: =?utf-8?Q?http://a.exa?=\n =?koi8-r?B?bXBsZS5jb20=?=\nList-Help: <http://b.example.com>\n\n", "a b", "",
		},

		"alternative": {multipartOf("alternative", plain, html), "html plain", ""},
		"the same in both": {
			multipartOf("alternative", plain+" http://html.example.com http://html.example.com", html), "html html plain", "",
		},
		"richest first":        {multipartOf("alternative", html, plain), "html plain", ""},
		"an invitation":        {multipartOf("alternative", plain, "Content-Type: text/calendar\n\nhttp://c.example.com"), "plain c", ""},
		"empty HTML":           {multipartOf("alternative", plain, "Content-Type: text/html\n\n"), "plain", ""},
		"related":              {multipartOf("alternative", plain, multipartOf("related", html)), "html plain", ""},
		"misplaced attachment": {multipartOf("alternative", plain, html, attachmentOf("a", "http://a.example.com")), "html plain a", ""},
		"attachments": {multipartOf("mixed", plain, attachmentOf("a", formatSample(t, "slides.pptx")),
			attachmentOf("b", formatSample(t, "packed.pdf"))),
			"plain " + hostsInSlides + " " + hostsOnPaper, ""},
		"forwarded": {
			multipartOf("mixed", "Content-Type: message/rfc822\n\n"+mailHeader+multipartOf("alternative", plain, html)), "html plain", "",
		},
		"around the parts": {
			strings.Replace(multipartOf("mixed", html), "\n\n", "\n\nhttp://a.example.com\n", 1) + "http://b.example.com", "a html b", "",
		},
		"encoded boundary": {"Content-Type: multipart/mixed; boundary*=\"ansi-x3.4-1968''x\"\n\n--x\n" + html, "html", ""},
		"no boundary":      {"Content-Type: multipart/mixed; boundary=x\n\n--y\nhttp://a.example.com", "a", ""},
		"never closed":     {"Content-Type: multipart/alternative; boundary=x\n\n--x\n" + plain, "plain", ""},
		"no blank line":    {"see http://a.example.com", "a", ""},

		"a locked attachment": {
			multipartOf("mixed", attachmentOf("=?utf-8?Q?b=C3=BCro.pdf?=", formatSample(t, "password.pdf")), plain), "plain",
			`büro.pdf": encrypted`,
		},
		"PGP": {multipartOf("encrypted", "\nVersion: 1"), "", "encrypted"},
		"S/MIME": {
			"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n" + base64Header + "AAAA", "", "encrypted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			message := mailHeader + c.message
			checkFormat(t, message, c.hosts, c.problem)
			checkFormat(t, "\ufeff\r\n"+strings.ReplaceAll(message, "\n", "\r\n"), c.hosts, c.problem)
			checkFormat(t, strings.ReplaceAll(message, "\n", "\r"), c.hosts, c.problem)
			checkFormat(t, mboxLine+message+"\n"+mboxLine+mailHeader+html, c.hosts+" html", c.problem)
			checkFormat(t, strings.ReplaceAll(mboxLine+message, "\n", "\r"), c.hosts, c.problem)
			checkFormat(t, "\x01\x01\x01\x01\n"+mboxLine+message, c.hosts, c.problem) // MMDF
			checkFormat(t, "1234      \n"+message, c.hosts, c.problem)                // as Apple Mail saves it
		})
	}
}

func TestMailboxGoesOnPastBadMessages(t *testing.T) {
	checkFormat(t, mboxLine+"no header at all http://a.example.com\n\n"+
		mboxLine+mailHeader+quotedHeader+"Dear you,\n\nFrom here on http://b.exa=\nmple.com\n\n"+
		mboxLine+mailHeader+attachmentOf("log.lz", "LZIP\x01")+"\n"+
		mboxLine+mailHeader+base64Header+inBase64("http://c.example.com"),
		"a b c", `member "message 3/log.lz": lzip compression is not supported`)
}

func TestFormatsWhoseBytesMislead(t *testing.T) {
	for start, command := range map[string]string{
		"SQLite format 3\x00\x10\x00":      "sqlite3 FILE .dump",
		"\x37\x7f\x06\x82\x00\x2d\xe2\x18": "sqlite3 DATABASE .dump",
		"checksumDUCK\x40\x00":             "EXPORT DATABASE",
		"PGDMP\x01\x0e\x00":                "pg_restore",
		"PAR1\x15\x04\x15":                 "read_parquet",
		"ORC\x0a\x00\x00":                  "orc-contents",
		"Obj\x01\x04\x14avro.codec":        "fastavro",
		"ARROW1\x00\x00\xff\xff":           "read_feather",
		"LPKSHHRH\x00\x00":                 "journalctl",
		"\xd4\xc3\xb2\xa1\x02\x00":         "tshark",
		"\n\r\r\n\x1c\x00\x00\x00":         "tshark",
	} {
		file := start + "http://www.example.comtext/"
		checkFormat(t, file, "", command)
		_, err := urltrack.HostExtractor{}.Count(strings.NewReader(file))
		if problem, ok := errors.AsType[*urltrack.UnreadableError](err); !ok || problem.Cause != urltrack.Unsupported {
			t.Errorf("%q gave %v", start, err)
		}
	}
	for _, start := range []string{"ORCID\tname\n", "PAR1 is a gene\n", "The old DUCK\n", "\n\r\r\n"} {
		checkFormat(t, start+"http://a.example.com/\n", "a", "")
	}
}

func TestTextThatStartsLikeAFormat(t *testing.T) {
	for _, start := range []string{
		"", "From here on ", "From me\nTo: you\n", "BZh9 ", "MZ", "PK", "x^2 ", "Rar! ", "%PDF-1.4 starts a PDF: ", "%PDF-1.7\n",
		"a %PDF-1.4\n1 0 obj\n", "Subject: ", "MIME-Version: ", "Subject: hi\n\n", "from: a\nto: b\nurl: ", "12\n\n", "\r\r",
		mboxLine, strings.TrimSpace(mboxLine) + " ", strings.Repeat("From: a\nContent-Type: text/html\n\n", 9),
		"HTTP/1.1 200 OK\r\nContent-Transfer-Encoding: base64\r\n\r\n",
		"Date: today\nContent-Type: text/html; charset=utf-16\n\n",
		strings.Repeat("x", 257) + "ustar " + strings.Repeat("y ", 300),
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", "\x7fELF\x00",
	} {
		checkFormat(t, start+"http://a.example.com", "a", "")
		checkFormat(t, start+"http://a.example.com/?q=41=\nhttp://b.example.com", "a b", "")
	}
}
