package hostscan

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

// The answers in this file are model-labelled.

var valueCases = map[string]string{
	// Decoys.
	`<a href='https://bank.example.com"x@evil.example.net'>`:                               "evil.example.net",
	`<a HREF = " https://bank.example.com    @evil.example.net">`:                          "evil.example.net",
	`<a data-url="https://bank.example.com&#64;evil.example.net">`:                         "evil.example.net",
	`<a href="https://bank.example.com\@evil.example.net/">`:                               "bank.example.com",
	`<a href="https://bank.example.com#@evil.example.net/">`:                               "bank.example.com",
	`<a href="https://bank.example.com&.evil.example.net/">`:                               "bank.example.com&.evil.example.net",
	`<a href="https://bank.example.com&x@${HOST}/">`:                                       "",
	`"<a href=\"https:\/\/bank.example.com&x@evil.example.net\">"`:                         "evil.example.net",
	`<a href="https://bank.example.com` + strings.Repeat("\u200b", 2000) + `.evil.test/">`: "bank.example.com.evil.test",
	`<a href="https://bank.example.com;` + strings.Repeat("x", 20_000) + `@evil.test/">`:   "evil.test",

	// What browsers repair.
	`<a href="https:/a.example.net"><img src="https:b.example.net">` +
		`<a href="https:////c.example.net">`: "a.example.net b.example.net c.example.net",
	`<a href="http://0xC0.0.2.7"><a href="http://0300.0.519:81/"><a href="http://[2001:DB8:0::7]">`: "192.0.2.7 192.0.2.7 2001:db8::7",
	`<a href="http://intranet"><a href="http://EXAMPLE.com.:80 ">`:                                  "intranet example.com",

	// Templates, programs and prose.
	`<a href="https://{{host}}/"><a href="https://api.${ZONE}"><a href="https://example.com{{.Path}}">`: "example.com",
	`url="https://api."+zone; base = "http://www" + rest; name="http:server"`:                           "",
	`msg="https://example.com failed for ann@example.net" list="http://a.example.com ` +
		`http://b.example"`: "example.com a.example.com b.example",
	`pattern="https://docs\.my\-site\.org" sites="https://a.example.com,b.example.com"`: "docs.my-site.org a.example.com",
	`<a href="https://example.com`: "example.com",

	// Wrapped links.
	`<a href="https://r.example/?u=https%3A%2F%2Fexample.com%2F"><a href="https%3A%2F%2Fexample.org">`: "r.example example.com example.org",

	// Running text.
	"https://bank.example.com&x@evil.example.net:8443 https://bank.example.com∕x@evil.example.net/": "evil.example.net evil.example.net",
	"https://example.com:8080,ann@example.net,https://example.org/":                                 "example.com example.org",
}

func TestValues(t *testing.T) {
	plain.checkHosts(t, valueCases)
	setup{kind: HTML}.checkHosts(t, valueCases)
	plain.checkURLs(t, map[string]string{
		"<a href=\"https://a.example/it's (x)\n/y.?a=1&amp;b=\\ \">": "https://a.example/it's%20(x)/y.?a=1&b=%5C",
		`<a href="https:\\a,b@c.example\x">`:                         "https://a,b@c.example/x",
		`<a href="https://a.example/x>text</a> <a href="y">`:         "https://a.example/x",
	})
}

func TestLinksInHTML(t *testing.T) {
	setup{kind: HTML}.checkHosts(t, map[string]string{
		"<a href=\"&#1; ht\ntps&#58//a.example.net\">":                              "a.example.net",
		`<a href=https://bank.example.com&x@evil.example.net>https://b.example</a>`: "evil.example.net b.example",
		`<a href="mailto:ann@example.net"><a href="/http"><a href="http">`:          "",
		`<a href="hxxp://a[.]example/"><a href="view-source:http://b.example/">`:    "a.example b.example",
	})
}

func TestLinksOfDocuments(t *testing.T) {
	setup{kind: Links}.checkURLs(t, map[string]string{
		"https://bank.example.com,x@evil.example.net\nhttps:\\\\a.example.net\\b c.\n" +
			"http://3221225991": "https://bank.example.com,x@evil.example.net https://a.example.net/b%20c. http://192.0.2.7",
		"mailto:ann@example.net\n../x\nhttps://${HOST}/\nhttps://a.example/?a&amp;b\n": "https://a.example/?a&amp;b",
		"https://r.example/?u=https%3A%2F%2Fa.example%2F\n": "https://r.example/?u=https%3A%2F%2Fa.example%2F " +
			"https://a.example/",
	})
}

var disguiseCases = map[string]string{
	`hxxp://a.example HXXPS[://]b[DOT]example http(:)//c{.}example hxxps:[//]d\[.\]example`: "a.example b.example c.example d.example",
	`hxxp://evil [.] example [.] com/ http://example.com [1] http://example.org (.)`:        "evil.example.com example.com example.org",
	`http[://example.com hxxp://a[.]${ZONE}`:                                                "",

	"\x1b[01;31m\x1b[Khttp\x1b[m\x1b[Ks://a.example \x1b[1mhttps\x1b[0m://b.example " +
		"https:\x1b[0m//c.example": "a.example b.example c.example",
	"\x1b[4mhttps://example.com\x1b[0mDone https://example.co\x1b[mm": "example.com example.com",
	`"https://www.\u001b[1mexample\u001b[0m.com"`:                     "www.example.com",

	`https://\:www\:.gnu\:.org/ http\://example.com "https://a\\.example\\.com"`: "www.gnu.org example.com a.example.com",
	`https://www\.example\.(com|org) https://api\.example\.\w+ https://a\.corp$`: "",
	`curl http://example.com\&x=1`: "example.com",
}

func TestDisguises(t *testing.T) {
	plain.checkHosts(t, disguiseCases)
	plain.checkURLs(t, map[string]string{
		"hxxps://a[.]example[:]8443/b[.]exe":          "https://a.example:8443/b.exe",
		"https://a.example/\x1b[1mb\x1b[0m/my\\_page": "https://a.example/b/my_page",
		"https://urldefense.com/v3/__https:/a.example/x__;!!AbC$": "https://urldefense.com/v3/__https:/a.example/x__;!!AbC$ " +
			"https://a.example/x",
	})
}

func TestWhatIsMarkedAsDefanged(t *testing.T) {
	for text, want := range map[string]string{
		"hxxp://a.example http://b.example http://c[.]example,http://d.example http[:]//e.example": "y n y n y",
		"hxxp://r.example/?u=http%3A%2F%2Fa.example%2F&v=http://b.example/ http://c.example":       "y y y n",
		"hxxps://urldefense.proofpoint.com/v2/url?u=http-3A__a.example_&d=x":                       "y y",
		"evil[.]example[.]com example.com http://a.example/payload[.]exe":                          "y n y",
	} {
		var marks []string
		for _, m := range bare.matches(t, strings.NewReader(text)) {
			marks = append(marks, map[bool]string{true: "y", false: "n"}[m.Defanged])
		}
		if got := strings.Join(marks, " "); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func inUTF16(text string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))) // a slice of integers cannot fail
	return string(encoded)
}

var binaryCases = map[string]string{
	"ELF\x00https://golang.orgbad value http://db.corp/ http://db.corp:81 http://192.0.2.7 " +
		"http://a.test ": "db.corp db.corp 192.0.2.7 a.test",
	"\x00\x00\x00\x00a truncated log: http://db.corp is up\n": "db.corp",

	"\x01\x02" + inUTF16("see https://a.example.net/x and hxxp://b[.]example.net") + "\x00\x00": "a.example.net b.example.net",
	"\x01" + inUTF16("http://bücher.example http://例子.中国/ http://www.exam") +
		"\x07\x00": "xn--bcher-kva.example xn--fsqu00a.xn--fiqs8s",
	"\x01\x00" + inUTF16("http://example.co") + "m)":                       "example.com", // big-endian
	"\x00\x00" + inUTF16("http://example.com") + "k\x9f":                   "example.com",
	inUTF16("http://r.example/?u=https%3A%2F%2Fexample.com%2F"):            "r.example example.com",
	strings.Repeat("a: text\n", 2000) + inUTF16("http://late.example\r\n"): "late.example",
}

func TestBinaryData(t *testing.T) {
	plain.checkHosts(t, binaryCases)
	long := "http://example.com/" + strings.Repeat("é", 900)
	plain.checkURLs(t, map[string]string{"\x01" + inUTF16(long) + "\x00\x00": long})
}

var bareCases = map[string]string{
	// Logs and lists.
	"dnsmasq[7]: query[AAAA] cdn.shop.page from 192.0.2.1\nreply onet.pl is 192.0.2.9":  "cdn.shop.page onet.pl",
	"client @0x7f 192.0.2.1#53 (api.example.io): query: api.example.io IN A +E(0)":      "api.example.io api.example.io",
	"info: 192.0.2.1 example.sh. A IN\n12:00 IP a > b: 7+ A? wWw.ExAmPle.CoM. (33)":     "example.sh www.example.com",
	"1.5\tCk\t192.0.2.1\t53\tudp\tt.me\t1\n{\"query\":\"login.example.id\",\"type\":1}": "t.me login.example.id",
	"example.de\r\nt.co\r\nshop.example.co.id\r\n0.0.0.0 ads.example.link\r\nbücher.de": "example.de t.co shop.example.co.id " +
		"ads.example.link xn--bcher-kva.de",
	"09:00:00 192.0.2.1 onet.pl A NOERROR\ngo.dev": "onet.pl go.dev",
	"\ufeffexample.page":                           "example.page",
	"CONNECT docs.rs:443 host=example.ai <script src=\"//cdn.example.com/a.js\">": "docs.rs example.ai cdn.example.com",
	"www.\x1b[01;31m\x1b[Kexample\x1b[m\x1b[K.com \x1b[1mexample\x1b[0m.org":      "www.example.com example.org",
	"evil[dot]zip bad(.)example evil [.] com example.com/a/b.org":                 "evil.zip bad.example evil.com example.com",

	// A name in a URL is not counted again.
	`https:\/\/a.example.com\/b.org ?u=https%3A%2F%2Fb.example.com https://www.exam<wbr>ple.com ` +
		`ftp://c.example.com`: "a.example.com b.example.com www.example.com c.example.com",
	"https://a.example.com,b.example.com https://${SUB}.example.com": "a.example.com b.example.com",

	// Not hosts.
	"john.name@example.com ann.co+x@example.org ann[@]example[.]com *.example.com":      "",
	"main.py:443 lib.rs:12 libc.so.6 configure.ac Makefile.in /etc/example.com a.local": "",
	"\treturn user.name\n\tc.net = f.data[0]\n\tlog.info(x) http.Post ASP.NET done.It":  "",
	"Ann <ann example.com> (ann at example.org) make_vms.com config.h.in":               "",
	"192.0.2.7 1.2.3.4 e.g. i.e. 3.14":                                                  "",
}

func TestBare(t *testing.T) {
	bare.checkHosts(t, bareCases)
	bare.checkURLs(t, map[string]string{"CONNECT Example.com:443 (example.org/a?b).": "example.com:443 example.org/a?b"})
}

func TestMoreWaysToWriteAHost(t *testing.T) {
	cases := map[string]string{
		"hxxp://a[.]example[.] Then hxxp://b[.]com[.] net gain, hxxp:// and http:// c.example": "a.example b.com",
		"https://evil.exam\\\nple.net/ http://example.com\\\n":                                 "example.com",
		`http://a\(hyb.example.net/ http://c\x2dd.example.net`:                                 "a-b.example.net c-d.example.net",
		`http://evil.exa<span>mple.net</span> <b>http://www.exam</b>ple.com <b>http://wiki.corp</b> ` +
			`http://db.corp<br>next`: "wiki.corp db.corp",
		`http://\fIhostname\fP/a`:                             "",
		`[see http://example.com.]Next http(s)://example.org`: "example.com",
	}
	for _, text := range []string{
		"http[s]://evil.example.net", "hxxp[s]://evil.example.net", "[hxxp]://evil.example.net", "[https]://evil.example.net",
		"h__p://evil.example.net", "h**ps://evil.example.net", `hxxp[:]\\evil.example.net`, "hxxp:// evil.example[.]net",
		"hxxp://evil[.example[.net/", "hxxp://evil.]example.]net/", "http://evil[ . ]example[ dot ]net", "http://evil[[.]]example.[.]net",
		"http://evil&#91;.&#93;example%5B.%5Dnet", "http://evil.example【.】net", "hxxp://evil[.] example[.] net",
		"http://evil.example [.]net",
		"hxxp://bank[.]com@evil.example[.]net/", "http://bank.com[@]evil.example.net", "hxxp://u[:]p[at]evil.example.net",
		"https://evil.\x1b[38:5:1mexample\x1b(B\x1b[m.net/", "https://evil.^[[1mexample#033[0m.net/",
		"\x1b[1mhttps\x1b(B\x1b[m://evil.example.net",
		`https://\fBevil\fP.example.net\fR`, `https://evil\x2eexample\056net/`,
		`<meta http-equiv=refresh content="0;url=https://bank.com,x@evil.example.net">`,
		`<META CONTENT = "5; URL='https://bank.com&x@evil.example.net'">`,
	} {
		cases[text] = "evil.example.net"
	}
	plain.checkHosts(t, cases)
	for text := range cases {
		plain.checkInvariants(t, text, 1)
	}
	plain.checkURLs(t, map[string]string{"hxxp://bank[.]com[@]evil[.]example/a[.b]": "http://bank.com@evil.example/a[.b]"})
}

func TestBareNamesInMoreLogs(t *testing.T) {
	bare.checkHosts(t, map[string]string{
		`{"rrname":"bad.zip"} {"query": "bad.sh"} host=bad.mov, cached setup.py`: "bad.zip bad.sh bad.mov",
		`"seen:\nexample.com\texample.org" q=at%20example.net#012example.edu`:    "example.com example.org example.net example.edu",
		`"C:\notes.com" "D:\dos\tree.com" dos\tree.com`:                          "",
		"TCP_MISS/200 GET - DIRECT/example.com text/html\naddress=/example.org/": "example.com example.org",
	})
}
