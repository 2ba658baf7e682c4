package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/urltrack/urltrack"
)

// folder writes a config and its lists, and returns the config's path.
func folder(t *testing.T, config, terms, sites string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"conf": config, "Search.txt": terms, "Sites.txt": sites} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "conf")
}

func fetcherOf(name string) (*urltrack.PeriodicFetcher, error) {
	c, err := Load(name)
	if err != nil {
		return nil, err
	}
	return c.Fetcher(nil)
}

func ExampleLoad() {
	c, err := Load("../examples/fetcher/fetcher.conf")
	if err != nil {
		fmt.Println(err)
		return
	}
	sites, err := c.Sites()
	fmt.Println(c.Period, sites[0], err)
	// Output: 10s http://localhost:8000/ <nil>
}

func TestDefaults(t *testing.T) {
	want := Config{Name: "default", Period: 3 * time.Minute, Fetchers: 1, Parsers: 1, TermFile: "Search.txt", SiteFile: "Sites.txt"}
	if c, err := Load(""); err != nil || !reflect.DeepEqual(*c, want) {
		t.Errorf("got %+v and error %v", c, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	encoded := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	for name, save := range map[string]func(string) string{
		"clean":           func(s string) string { return s },
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"CR":              strings.NewReplacer("\n", "\r").Replace,
		"blanks":          strings.NewReplacer("\n", " \t\n\n \u00a0\n  ").Replace,
		"byte-order mark": func(s string) string { return "\ufeff" + s },
		"no last end":     strings.TrimSpace,
		"UTF-16LE":        encoded(unicode.LittleEndian),
		"UTF-16BE":        encoded(unicode.BigEndian),
	} {
		f, err := fetcherOf(folder(t, save("PERIOD_FETCH=5\nNUM_PARSE=2\n"), save("café\n#tag\ncafé\n"),
			save("# all\nexample.com/a#b\nexample.org # why\n")))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		terms := f.Counter.(*urltrack.TermCounter).Terms()
		if f.Period != 5*time.Second || f.Parsers != 2 || !slices.Equal(terms, []string{"café", "#tag"}) ||
			!slices.Equal(f.Sites, []string{"example.com/a#b", "example.org"}) {
			t.Errorf("%s: got %v, %d, %q and %q", name, f.Period, f.Parsers, terms, f.Sites)
		}
	}
}

func TestConfigAsPeopleTypeIt(t *testing.T) {
	name := folder(t, `; settings
		period_fetch = 1.5   # seconds
		Num_Fetch="8" ; workers
		SEARCH_FILE = 'my #1 terms.txt'
		SITE_FILE=C:\lists\
		CASE_SENSITIVE=TRUE
		whole_word=yes
		RAW_HTML=0`, "", "")
	dir := filepath.Dir(name)
	want := Config{
		Name: "conf", Period: 1500 * time.Millisecond, Fetchers: 8, Parsers: 1,
		TermFile: filepath.Join(dir, "my #1 terms.txt"), SiteFile: `C:\lists\`,
		Options: urltrack.TermOptions{CaseSensitive: true, WholeWord: true},
	}
	if !filepath.IsAbs(want.SiteFile) {
		want.SiteFile = filepath.Join(dir, want.SiteFile)
	}
	if c, err := Load(name); err != nil || !reflect.DeepEqual(*c, want) {
		t.Errorf("got %+v and error %v", c, err)
	}
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	const term, site = "sale", "example.com"
	for _, c := range []struct{ config, terms, sites, want string }{
		{"\nPERIOD=5", term, site, `conf:2: unknown key "PERIOD"`},
		{"NUM_FETCH 2", term, site, "conf:1: want KEY=VALUE"},
		{"NUM_FETCH=9", term, site, `conf:1: NUM_FETCH is "9": want a whole number from 1 to 8`},
		{"NUM_PARSE=0", term, site, "conf:1: NUM_PARSE"},
		{"PERIOD_FETCH=0", term, site, "conf:1: PERIOD_FETCH"},
		{"PERIOD_FETCH=soon", term, site, "conf:1: PERIOD_FETCH"},
		{"RAW_HTML=maybe", term, site, "conf:1: RAW_HTML"},
		{"SITE_FILE=", term, site, "conf:1: SITE_FILE"},
		{"NUM_FETCH=1\nnum_fetch=2", term, site, "conf:2: NUM_FETCH is also set on line 1"},
		{"SEARCH_FILE=none.txt", term, site, "none.txt"},
		{"", " \n", site, "Search.txt is empty"},
		{"", term, "# none", "Sites.txt is empty"},
		{"", "a\nre:(", site, `Search.txt:2: term "re:("`},
		{"", "a\ncaf\xe9", site, "Search.txt:2: not valid text"},
		{"", "a\x00b\x00", site, "Search.txt:1: not valid text"},
		{"", term, site + "\n\nnot a url", `Sites.txt:3: "not a url" is not`},
		{"", term, "ftp://me:secret@example.com", `Sites.txt:1: "ftp://me:xxxxx@example.com" is not`},
		{"", term, "https://example.com/a, https://example.com/b", "Sites.txt:1: more than one URL"},
	} {
		if _, err := fetcherOf(folder(t, c.config, c.terms, c.sites)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("num_fetch = '2' # two\r\nPERIOD_FETCH=5m")
	f.Fuzz(func(t *testing.T, text string) {
		name := folder(t, text, "", "")
		c, err := Load(name)
		if err != nil && !strings.HasPrefix(err.Error(), name+":") ||
			err == nil && (c.Period <= 0 || c.Fetchers < 1 || c.Fetchers > maxWorkers) {
			t.Errorf("got %+v and error %v", c, err)
		}
	})
}
