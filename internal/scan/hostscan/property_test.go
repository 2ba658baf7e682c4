package hostscan

import (
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// checkInvariants holds for any text: splitting the reads changes nothing, nor does
// the way of searching, and there is one URL that net/url accepts for each count of its host.
func (u setup) checkInvariants(t testingT, text string, readSize int) {
	t.Helper()
	split := func() io.Reader {
		r := strings.NewReader(text)
		return readerFunc(func(p []byte) (int, error) { return r.Read(p[:min(len(p), readSize)]) })
	}
	counts, found := u.count(t, strings.NewReader(text)), u.matches(t, strings.NewReader(text))
	if got := u.count(t, split()); !maps.Equal(got, counts) {
		t.Fatalf("%q in reads of %d: %v, but whole: %v", text, readSize, got, counts)
	}
	if got := u.matches(t, split()); !slices.Equal(got, found) {
		t.Fatalf("%q in reads of %d: %v, but whole: %v", text, readSize, got, found)
	}
	if !strings.Contains(text, "\x00") { // whose place in the head matters
		// Many colons bring in the anchor, and many URLs the remembered spellings.
		warm := u.count(t, strings.NewReader(strings.Repeat(":::: http://Warm.example/\n", 20)+text))
		if delete(warm, "warm.example"); !maps.Equal(warm, counts) {
			t.Fatalf("%q after other URLs: %v, but alone: %v", text, warm, counts)
		}
	}
	if len(text) < 1000 && !strings.ContainsAny(text, "\x00\"'=") { // whose effects reach past a line end
		// The later copies take the short cuts.
		once, often := u.count(t, strings.NewReader(text+"\n")), u.count(t, strings.NewReader(strings.Repeat(text+"\n", 12)))
		if !maps.EqualFunc(once, often, func(a, b int) bool { return 12*a == b }) {
			t.Fatalf("%q has %v, but 12 copies have %v", text, once, often)
		}
	}
	fromURLs := map[string]int{}
	for _, m := range found {
		raw := m.URL
		if scheme, _, _ := strings.Cut(raw, "://"); u.Bare && (scheme == raw || strings.ContainsAny(scheme, "/?#")) {
			raw = "//" + raw
		}
		if parsed, err := url.Parse(raw); err != nil || len(m.URL) > MaxURL || parsed.Hostname() != m.Host {
			t.Fatalf("%q gave %+v: %v", text, m, err)
		}
		fromURLs[m.Host]++
	}
	if !maps.Equal(fromURLs, counts) {
		t.Fatalf("%q: the URLs have the hosts %v, but the counts are %v", text, fromURLs, counts)
	}
}

var setups = []setup{plain, bare, {kind: HTML}, {kind: Links}, {Options{Bare: true}, HTML}}

func randomText() *rapid.Generator[string] {
	pieces := strings.Fields(`http:// http:// https:\/\/ http%3A%2F%2F http hxxp ftp:// : / a example example.com
		.com . - _ @ :80 [ ] ::1 %41 % &#46; &amp;
		\u00fc \ ü ☕ 中国 ${x} <b> <wbr> urldefense.proofpoint.com/v2/url?u=http-3A__ /v3/__
		* ( ) = 1 ? # , ; " ' > [.] [:] [dot] A s &#104;ttp &colon;`)
	pieces = append(pieces, " ", "\n", "CONNECT ", "\xff", "\u00ad", "\u200b", "\x1b[0m", ` href="`, ` href="http://`, ` x='https://`,
		" src=",
		strings.Repeat("x", 3000))
	binary := append(slices.Clone(pieces), "\x00", inUTF16("http://"), inUTF16("example.com"), inUTF16("/上"))
	return rapid.Custom(func(t *rapid.T) string {
		from := rapid.SampledFrom([][]string{pieces, binary}).Draw(t, "alphabet")
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 0, 200).Draw(t, "pieces"), "")
	})
}

func TestSplitReadsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := rapid.SampledFrom(setups).Draw(t, "setup")
		u.checkInvariants(t, randomText().Draw(t, "text"), rapid.IntRange(1, 50).Draw(t, "read size"))
	})
}

func TestSeveralCoresCountAsOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, unit := plain, randomText().Draw(t, "text")+"."
		gap := strings.Repeat(" ", overlap)
		text := unit + gap + unit + gap + unit
		segment := len(unit) + len(gap) + rapid.IntRange(0, len(unit)).Draw(t, "cut")
		s := newScanner(u.Options)
		defer s.Release()
		file := io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
		if err := s.countSplit(context.Background(), file, int64(segment), 3); err != nil {
			t.Fatal(err)
		}
		if got, want := s.Counts(), u.count(t, strings.NewReader(text)); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func FuzzScan(f *testing.F) {
	for _, cases := range []map[string]string{hostCases, valueCases, disguiseCases, binaryCases, bareCases} {
		for text := range cases {
			f.Add(text, uint8(0), uint8(len(text)))
		}
	}
	f.Fuzz(func(t *testing.T, text string, readSize, setup uint8) {
		setups[int(setup)%len(setups)].checkInvariants(t, text, int(readSize)+1)
	})
}

// BenchmarkWorstCases shows that no input costs more for each byte as it grows.
func BenchmarkWorstCases(b *testing.B) {
	for _, unit := range []string{
		":", "htt", "http[", "%", "http:", "http://", "http%3A", "http%3A%2F%2F", "http://a%41", "http://[", "http://bücher.example/ ",
		"hxxp://a[.]io/", "http://a.io,", "http://a.io\x1b[m", "\x1b[m.a", ` href="http://a.io/`, ` href='http:`, " src=http://a.io/",
		"'src=http:", " href= ", " href=\"\n",
		inUTF16("http://a.io/"), inUTF16("http%3A"), "a.", "a.com,", "a.com/", "a[.]", "ü.", "a\\.", "x.name ",
	} {
		for _, size := range []int{1 << 18, 1 << 21} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%dKiB", unit, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					setup{Options{Bare: true}, HTML}.count(b, strings.NewReader(text))
				}
			})
		}
	}
}

func TestLinksLeadWhereABrowserWould(t *testing.T) {
	pieces := strings.Fields(`bank.example.com evil.net EVIL.NET . . / \ @ @ : :81 , ; & ? # %2e %41 - _ x ü 。 ∕ 中国 ' ( 192.0.2.7 0x7f`)
	pieces = append(pieces, " ", "\t", "\n", "\u200b", "\u00ad")
	rapid.Check(t, func(t *rapid.T) {
		link := rapid.SampledFrom([]string{"https://", "https://", "HTTP:", `https:\\`, "http:/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), "")
		host, _, _ := strings.Cut(weburl.Split(weburl.Resolve("", link)).Host, ":")
		if host = strings.TrimSuffix(host, "."); !validName([]byte(host)) || !endsLikeAHost([]byte(host)) {
			return
		}
		for _, u := range []setup{plain, {kind: HTML}} {
			if got := u.count(t, strings.NewReader(`<a href="`+html.EscapeString(link)+`">`)); !maps.Equal(got, map[string]int{host: 1}) {
				t.Fatalf("%q leads to %s, but got %v", link, host, got)
			}
		}
	})
}
