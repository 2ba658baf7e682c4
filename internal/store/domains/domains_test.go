package domains

import (
	"slices"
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
