package domains

import (
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
)

func TestMatch(t *testing.T) {
	for typed, hosts := range map[string]struct{ in, out string }{
		".COM":                   {"a.example.com", "com.org"},
		"*.example.com":          {"example.com", "notexample.com"},
		"evil[.]com":             {"www.evil.com", "evil.community"},
		"evil(DOT)com":           {"evil.com", "com"},
		"hxxps[://]evil{.}com/x": {"evil.com", "x"},
		"bücher.example":         {"xn--bcher-kva.example", "bucher.example"},
		"10.0.0.0/8":             {"10.255.0.1", "110.0.0.1"},
		"10[.]1.2.3/16":          {"::ffff:10.1.0.1", "10.1.example.com"},
		"http://10.1.2.3/8":      {"10.1.2.3", "10.1.2.4"},
		"2001:DB8::/32":          {"2001:db8::ab", "2001:db9::1"},
		"[::1]":                  {"::1", "::2"},
	} {
		set, err := Parse([]string{"other.test", typed})
		if err != nil || !slices.Equal(set.Match(nil, []byte(hosts.in)), []int{1}) || len(set.Match(nil, []byte(hosts.out))) > 0 {
			t.Errorf("%q does not take in %q alone: %v", typed, hosts.in, err)
		}
	}
}

func TestWhatCouldNeverMatchIsRefused(t *testing.T) {
	for _, typed := range []string{"", "com,org", "www.*", "http://", "10.0.0.0/33", "10.0", "a b"} {
		if _, err := Parse([]string{typed}); err == nil {
			t.Errorf("%q was taken", typed)
		}
	}
}

func FuzzAgreesWithWithin(f *testing.F) {
	f.Add("example.com", "www.example.com")
	f.Fuzz(func(t *testing.T, typed, host string) {
		set, err := Parse([]string{typed})
		if err != nil || len(set.ranges) > 0 || refang(typed) != typed || hostscan.Normalize(typed) != typed {
			return
		}
		if got, want := len(set.Match(nil, []byte(host))) > 0, hostscan.Within(host, typed); got != want {
			t.Errorf("%q under %q: %v", host, typed, got)
		}
	})
}

func TestListIsReadAsEditorsSaveIt(t *testing.T) {
	const list = "# Hosts\n\n  Evil.Example.\t# one\n::1 ip6-localhost\n0.0.0.0\tads.example\na b\n10.0.0.0/8 ; SBL1\n203.0.113.9\t5"
	for _, text := range []string{
		list, "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"), strings.ReplaceAll(list, "\n", "\r"),
		"\xff\xfe" + strings.Join(strings.Split(list, ""), "\x00") + "\x00",
	} {
		var bad []int
		set, err := ReadList(strings.NewReader(text), func(line int, _ error) { bad = append(bad, line) })
		if err != nil {
			t.Fatal(err)
		}
		f, _ := NewFilter(nil, set, nil)
		if !slices.Equal(f.Names, []string{"evil.example", "ads.example", "10.0.0.0/8", "203.0.113.9"}) || !slices.Equal(bad, []int{6}) {
			t.Errorf("%q: got %q, and the bad lines %v", text, f.Names, bad)
		}
	}
	if _, err := ReadList(strings.NewReader(list), nil); err == nil || !strings.HasPrefix(err.Error(), "line 6: ") {
		t.Errorf("with nobody to tell: %v", err)
	}
}

func FuzzList(f *testing.F) {
	f.Add("0.0.0.0 a.example b.example\nhxxp://c[.]example/#x\n::1/64")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ReadList(strings.NewReader(text), func(int, error) {})
		if err != nil {
			t.Fatal(err)
		}
		for name := range set.names {
			if !set.Contains([]byte(name)) {
				t.Errorf("%q is listed, and not contained", name)
			}
		}
	})
}
