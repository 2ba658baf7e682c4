package hostscan

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// testingT is what *testing.T and *rapid.T share.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A setup is how a text is scanned.
type setup struct {
	Options
	kind Kind
}

func (u setup) count(t testingT, r io.Reader) map[string]int {
	t.Helper()
	s := newScanner(u.Options)
	defer s.Release()
	if err := s.Count(Input{Reader: r, Kind: u.kind}); err != nil {
		t.Fatalf("Count: %v", err)
	}
	return s.Counts()
}

func (u setup) matches(t testingT, r io.Reader) (found []Match) {
	t.Helper()
	s := newScanner(u.Options)
	defer s.Release()
	err := s.Matches(Input{Reader: r, Kind: u.kind, Numbered: true}, func(m Match) error {
		found = append(found, m)
		return nil
	})
	if err != nil {
		t.Fatalf("Matches: %v", err)
	}
	return found
}

func (u setup) urls(t testingT, r io.Reader) (found []string) {
	t.Helper()
	for _, m := range u.matches(t, r) {
		found = append(found, m.URL)
	}
	return found
}

// checkHosts checks a table that maps a text to its hosts.
func (u setup) checkHosts(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, hosts := range cases {
		want := map[string]int{}
		for host := range strings.FieldsSeq(hosts) {
			want[host]++
		}
		if got := u.count(t, strings.NewReader(text)); !maps.Equal(got, want) {
			t.Errorf("%q\n got %v\nwant %v", text, got, want)
		}
		u.checkInvariants(t, text, 1)
	}
}

// checkURLs checks a table that maps a text to its URLs.
func (u setup) checkURLs(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := u.urls(t, strings.NewReader(text)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
		u.checkInvariants(t, text, 1)
	}
}

var (
	plain = setup{}
	bare  = setup{Options: Options{Bare: true}}
)

// hostCases maps a text to its hosts, in order.
var hostCases = map[string]string{
	// Separators.
	`xhTTps://A.example`: "a.example",
	`http:\\/\\/a.example\\/ http:\u002F\u002fb.example\u002Fx`: "a.example b.example",
	`https:&#x2F;&#x2F;a.example&#x2F;x`:                        "a.example",
	`http:/a.example http:///a.example http: //a.example`:       "",

	// Wrapped links.
	`https://r.example/?url=https%3A%2F%2Fexample.com%2Fa&x=1`: "r.example example.com",
	`?u=https%3a%2f%2fexample.com&next=a@b.example`:            "example.com",
	`?u=http%253A%252F%252Fexample.com%252Fa`:                  "example.com",
	`?u=https%3A//example.com/a ?u=https:%2F%2Fexample.org`:    "example.com example.org",
	`?u=https%3A%2F%2Fann%3Apw%40b%C3%BCcher.example%3A81`:     "xn--bcher-kva.example",
	`?u=http%3A%2F%2Fwiki%2F ?u=http%3A%2F%2F%5B%3A%3A1%5D`:    "wiki ::1",
	`?u=https%3A%2F%2Fapi.%24%7BZONE%7D`:                       "",
	`?q=https%3A%2F%2Fexample.com+ann%40example.net`:           "example.com",

	`https://urldefense.proofpoint.com/v2/url?u=https-3A__my-2Dsite.example_a&d=x`: "urldefense.proofpoint.com my-site.example",

	// Users and ports.
	`https://$USER:$TOKEN@example.com/`:             "example.com",
	`https://ann@corp.example:pw@proxy.example/`:    "proxy.example",
	`https://ann.lee:p#ss@example.com/`:             "",
	`http://svc.space:${PORT}/ http://db:${PORT}/`:  "svc.space",
	`http://user:1234abc http://db:123456 http://@`: "",

	// Labels.
	"http://" + strings.Repeat("a", 63) + ".com":  strings.Repeat("a", 63) + ".com",
	"http://" + strings.Repeat("a", 64) + ".com":  "",
	"http://" + strings.Repeat("a.", 130) + "com": "",
	`http://.example.com http://a..b/ http://-/`:  "",
	`http://example.com...and http://www.ex..com`: "example.com",
	`http://intranet.corp, http://wiki./`:         "intranet.corp",

	// Addresses.
	`http://192.0.2.1:80 http://192.0.2.1. http://192.0.2.1访问`: "192.0.2.1 192.0.2.1 192.0.2.1",
	`http://010.0.0.1/ http://a.1/ http://1234/ http://0x7f/`:  "",
	`http://[fe80::1%25eth0]/ http://[::1 http://[192.0.2.1]/`: "fe80::1",

	// Escapes.
	"http://exam\u00adple.com http://exam&shy;ple.com http://exam%C2%ADple.com": "example.com example.com example.com",
	`http://www.b&uuml;cher.example http://b%C3%BCcher.example`:                 "www.xn--bcher-kva.example xn--bcher-kva.example",
	`http://example&#x2e;com http://\ud840\udc00.example`:                       "example.com xn--j50i.example",
	`http://example.com%2Fa http://www.exa%20mple.com`:                          "example.com",
	`"http://example.com\nnext" http://example.org&nbsp;x`:                      "example.com example.org",

	// Other scripts.
	"http://BÜCHER.example http://bu\u0308cher.example": "xn--bcher-kva.example xn--bcher-kva.example",
	`http://a_b.bücher.example`:                         "a_b.xn--bcher-kva.example",
	`http://пример.рф, «http://example.com»`:            "xn--e1afmkfd.xn--p1ai example.com",
	`http://例子.中国/ http://www.abc中文.com`:                "xn--fsqu00a.xn--fiqs8s www.xn--abc-x68do18h.com",
	`http://example.com或者www.example.org`:               "example.com",
	`http://intranet.corpです http://example.kr에서`:        "intranet.corp example.kr",
	`http://example.com.然后看.谢谢 http://例子.很好`:            "example.com",
	`http://ｅｘａｍｐｌｅ.com http://example.com😀`:            "example.com example.com",

	// Templates.
	`http://cdn.%s http://api.[zone] http://a.dev.[zone] http://a.dev.<zone>`:                 "",
	`http://a.example.{tld} http://www.example.* http://a.b-${env}.com http://10.0.0.$N`:      "",
	`http://api.v${N}.example.com http://a.co%d.example.com http://a.dev.#{zone}`:             "",
	`http://a.dev.&lt;zone&gt; http://a.dev.%7Bzone%7D http://a.dev.%(zone)s`:                 "",
	`http://example.com${path} http://example.com%s http://localhost{{.Port}}`:                "example.com example.com localhost",
	`http://example.com.[1] http://example.com.</p> http://example.com.<br> **http://a.io.**`: "example.com example.com example.com a.io",
	`[url]http://example.com[/url] http://example.com[the docs] *http://example.com*`:         "example.com example.com example.com",

	`*See https://example.com.* https://example.org.[citation needed]`:     "example.com example.org",
	`https://a.s3.<your region>.example.com https://a.io-<ID>.example.com`: "",

	// Glued text.
	`https://example.comhttps://example.org/ http://a.io--it is http://a--b.io http://a.xn--p1ai`: "example.com example.org a.io " +
		"a--b.io a.xn--p1ai",
	`https://docs.python.<wbr>org/ https://www.exam<wbr />ple.com/`: "docs.python.org www.example.com",
	"https://example.org\x92s page https://example.net\x97it":       "example.org example.net",

	// Pieces.
	"https://docs.my-\nsite.com 'https://s3.us-' + r https://www.col·legi.cat http://example.com-\n": "example.com",
	"http://example.comz\x12 http://example.org\x01 http://a.lan\x1b[0m":                             "example.org a.lan",
	"http://www.b\xfccher.example http://example.co\xffm http://www.bar\xe9.fr http://www.caf\xe9 ":  "",
	"http://www.b\ufffdcher.example http://www.b%FCcher.example":                                     "",
	"\x93http://example.com\x94 http://example.org\xa0and":                                           "example.com example.org",
	`http://www.exam…`: "",
	"http://www.exam=\r\nple.com http://www.exam\u200bple.com http://example.com\u200b": "example.com",
}

func TestHosts(t *testing.T) { plain.checkHosts(t, hostCases) }

func TestURLs(t *testing.T) {
	plain.checkURLs(t, map[string]string{
		`"?u=https%3A%2F%2Fa.example%2Fa\u0026sa=D" https://a.example/x<wbr>y`: "https://a.example/a https://a.example/xy",
		`see HTTP://Example.COM.:8080/A?b=C#d.`:                                "http://example.com:8080/A?b=C#d",
		`(https://a.example/x_(y)), [https://a.example/?f[a]=1]`:               "https://a.example/x_(y) https://a.example/?f[a]=1",
		`"https:\/\/a.example\/p?a=1\u0026b=2\n"`:                              "https://a.example/p?a=1&b=2",
		`href=https://a.example/?a=1&amp;b=2&copy=3>`:                          "https://a.example/?a=1&b=2&copy=3",
		`&quot;https://a.example/x&quot; 'https://a.example/y'`:                "https://a.example/x https://a.example/y",
		`https://a.example/t|42 https://a.example/路径。然后`:                       "https://a.example/t https://a.example/路径",
		`https://a.example/100%/%41 https://ann:5%@a.example`:                  "https://a.example/100%25/%41 https://ann:5%25@a.example",
		`https://bücher.example,x http://[2001:DB8::7]:81/ok!`:                 "https://xn--bcher-kva.example http://[2001:db8::7]:81/ok",
		`https://a.example/?u=http%3A%2F%2Fb.example%2Fp%3Fq%3D1&z`: "https://a.example/?u=http%3A%2F%2Fb.example%2Fp%3Fq%3D1&z " +
			"http://b.example/p?q=1",
		`**https://a.example/x**, https://a.example? https://a.io/x_-`: "https://a.example/x https://a.example https://a.io/x_-",
	})
}

func TestAURLInATablesFirstColumn(t *testing.T) {
	const rows = "https://a.example/p,ann,1\nhttps://a.example/q;r,\"b,c\",2\n"
	cases := map[string]string{
		rows: "https://a.example/p https://a.example/q;r",
		"\ufeffVisits\r\n\r\nurl,name,n\r\n" + rows: "https://a.example/p https://a.example/q;r",
		"sep=,\nurl,name,n\nx, y ,1\n" + rows:       "https://a.example/p https://a.example/q;r",
		"url;price\nhttps://a.example/p,q;1,50\n":   "https://a.example/p,q",
		"https://a.example/@1,2,3z\n":               "https://a.example/@1,2,3z",
		"https://a.example/\nhttps://a.example/1,2\nhttps://a.example/3,4": "https://a.example/ https://a.example/1,2 " +
			"https://a.example/3,4",
		"Hello, Ann\nHere, look:\nhttps://a.example/1,2\n": "https://a.example/1,2",
		strings.Repeat("a,b,c\n", 100_000) + rows:          "https://a.example/p https://a.example/q;r",
	}
	plain.checkURLs(t, cases)
}

func TestRepeatsAreCountedUpToAnyOtherURL(t *testing.T) {
	var text strings.Builder
	want := map[string]int{}
	for run := range 3 * streakForBatches {
		text.WriteString(strings.Repeat("12:00:00 https://a.example/ http://B.example:81/x\n", run))
		other := []string{"https://new%d.example/", "https://new%d.example ", "HTTP://new%d.example/",
			"https://a.example@new%d.example/"}[run%4]
		fmt.Fprintf(&text, other+" hxxp://a.example/\n", run)
		want["a.example"], want["b.example"], want[fmt.Sprintf("new%d.example", run)] = want["a.example"]+run+1, want["b.example"]+run, 1
	}
	if got := plain.count(t, strings.NewReader(text.String())); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestLongURLsAreCutBetweenCharacters(t *testing.T) {
	for _, unit := range []string{"a", "é", "%41", `\/`} {
		text := "http://example.com/" + strings.Repeat(unit, 100_000)
		got := plain.urls(t, strings.NewReader(text))
		if len(got) != 1 || len(got[0]) > MaxURL || len(got[0]) < MaxURL-3 {
			t.Errorf("a path of %q: got %d URLs, the first of %d bytes", unit, len(got), len(got[0]))
		}
		plain.checkInvariants(t, text, 1000)
	}
}

func TestSchemes(t *testing.T) {
	setup{Options: Options{Schemes: []string{"FTP://", "sftp", "s3"}}}.checkURLs(t, map[string]string{
		"sftp://a.example FTP://b.example s3://bucket/key http://c.example": "sftp://a.example ftp://b.example s3://bucket/key",
		"fxp://a[.]example hxxp://b.example":                                "ftp://a.example",
	})
	if _, err := New(Options{Schemes: []string{""}}); err == nil {
		t.Error("an empty scheme was accepted")
	}
}

func TestBrokenStreamDropsTheCutHost(t *testing.T) {
	errBroken := errors.New("broken")
	for _, cut := range []string{"http://example.co", `<a href="http://example.com&x`} {
		s := newScanner(Options{})
		err := s.Count(Input{Reader: io.MultiReader(strings.NewReader("http://example.org/ "+cut), iotest.ErrReader(errBroken))})
		if got := s.Counts(); !errors.Is(err, errBroken) || !maps.Equal(got, map[string]int{"example.org": 1}) {
			t.Errorf("cut after %q: got %v, %v", cut, got, err)
		}
	}
}

func TestHostLimit(t *testing.T) {
	s := newScanner(Options{})
	s.tally.limit = 2
	if err := s.Count(Input{Reader: strings.NewReader("http://a.io http://b.io http://A.io")}); err != nil {
		t.Fatalf("at the limit: %v", err)
	}
	if err := s.Count(Input{Reader: strings.NewReader("http://c.io")}); !errors.Is(err, ErrTooManyHosts) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestManyHosts(t *testing.T) {
	var text strings.Builder
	want := map[string]int{}
	for i := range 60_000 { // enough for several chunks of records
		host := fmt.Sprintf("www.site%d.example", i*7%50_021)
		want[host]++
		text.WriteString("https://" + host + "/\n")
	}
	if got := plain.count(t, strings.NewReader(text.String())); !maps.Equal(got, want) {
		t.Errorf("got %d hosts, want %d, or their counts differ", len(got), len(want))
	}
}

func TestURLsArriveAsLinesDo(t *testing.T) {
	errSeen := errors.New("seen")
	live := io.MultiReader(strings.NewReader("http://example.com/a\n"), readerFunc(func([]byte) (int, error) {
		t.Error("read on before yielding the first line's URL")
		return 0, io.EOF
	}))
	if err := newScanner(Options{}).Matches(Input{Reader: live}, func(Match) error { return errSeen }); !errors.Is(err, errSeen) {
		t.Error(err)
	}
}

func TestLineNumbers(t *testing.T) {
	var text strings.Builder
	var want, got []int
	for line := 1; text.Len() < 3*bufferSize; line++ {
		if text.WriteString(strings.Repeat("x", line%97)); line%50 == 1 {
			text.WriteString(" http://example.com/ example.org")
			want = append(want, line, line)
		}
		text.WriteString("\r\n")
	}
	for _, m := range bare.matches(t, strings.NewReader(text.String())) {
		got = append(got, m.Line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the lines %v, want %v", got, want)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestEveryOffsetAcrossTheBuffersEdges(t *testing.T) {
	const link = "https://ann@www.example.com:81/ "
	for shift := range len(link) {
		n := bufferSize/len(link) + 100
		got := plain.count(t, strings.NewReader(strings.Repeat(".", shift)+strings.Repeat(link, n)))
		if !maps.Equal(got, map[string]int{"www.example.com": n}) {
			t.Fatalf("shifted by %d: got %v, want %d", shift, got, n)
		}
	}
}

func TestKnownHostsCostNoAllocation(t *testing.T) {
	line := "http://example.com/ HTTP://Example.com:80 http://bücher.example/\n"
	allocations := testing.AllocsPerRun(3, func() { plain.count(t, strings.NewReader(strings.Repeat(line, 5000))) })
	if allocations > 100 {
		t.Errorf("%v allocations for 15,000 URLs of two hosts", allocations)
	}
}

func TestNormalize(t *testing.T) {
	for typed, want := range map[string]string{
		" .COM ": "com", "*.example.com.": "example.com", "BÜCHER.example": "xn--bcher-kva.example",
		"https://ann@Example.com:8080/a//b?c": "example.com", "example.com/a//b": "example.com",
		"[2001:DB8:0::7]:80": "2001:db8::7", "2001:DB8:0::7": "2001:db8::7", "例子。中国": "xn--fsqu00a.xn--fiqs8s",
	} {
		if got := Normalize(typed); got != want {
			t.Errorf("Normalize(%q) = %q, want %q", typed, got, want)
		}
	}
}
