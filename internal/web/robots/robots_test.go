package robots

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

func TestConformance(t *testing.T) {
	ran := 0
	for _, c := range testweb.Conformance[[]struct {
		File, Agent, URL string
		Robots           []byte `json:"robots_base64"`
		Allowed          bool
	}](t, "robots.json") {
		target := weburl.Split(weburl.Resolve("", c.URL)).Target
		// RFC 9309 always allows robots.txt itself, a crawl escapes its URLs, and real agents have digits.
		if target == "/robots.txt" || strings.ContainsFunc(c.URL, func(r rune) bool { return r > '~' }) || strings.ContainsAny(c.Agent, "0123456789") {
			continue
		}
		ran++
		if got := Parse(c.Robots, Agent(c.Agent)).Allows(target); got != c.Allowed {
			t.Errorf("%s: agent %q, %s: allowed = %v", c.File, c.Agent, c.URL, got)
		}
	}
	if ran < 300 {
		t.Errorf("only %d cases ran", ran)
	}
}

func TestAllows(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ file, allowed, forbidden string }{
		{all + "Disallow: /", "/robots.txt", "/ /a"},
		{"\xff\xfe" + strings.Join(strings.Split(all+"Disallow: /a", ""), "\x00") + "\x00", "/", "/a"},
		{all + "Disallow:", "/ /a", ""},
		{all + "Disallow: /a\nAllow: /a/b", "/ /A /a/b/c", "/a /ab /a/c"},
		{all + "Disallow: /a\nAllow: /a", "/a", ""},
		{all + "Disallow: /*.pdf$\nDisallow: /*?*sort=", "/a.pdf?x /sort=", "/a.pdf /a.pdf.pdf /l?a&sort=1"},
		{all + "Disallow: /~joe\nDisallow: /%7Eann", "/joe", "/~joe /%7ejoe /~ann"},
		{all + "Disallow: /admin", "/%2Fadmin", "/%61dmin"},
		{all + "Disallow: /é\nDisallow: /a b", "/e", "/%C3%A9 /%c3%a9 /a%20b"},
		{all + "Disallow: /a%2Ab\nDisallow: /c%24\nDisallow: /d$e", "/axb /c", "/a*b /c$ /d$e"},
		{all + "Disallow: /\n\nUser-agent: Bot2/1.0\nDisallow: /a\nUser-agent: bot2\nDisallow: /b", "/", "/a /b"},
		{all + "Disallow: /\n\nUser-agent: bot2", "/", ""},
		{"User-agent: bot\nUser-agent: bot22\nDisallow: /", "/", ""},
		{"\uFEFF USER-AGENT : * # all\r\n\r\n\tdisallow :/a # not a\r", "/", "/a"},
		{all + "Disallow: /a\n" + strings.Repeat("#", MaxBytes-len(all)-len("Disallow: /a\n\nDisallow: /")) + "\nDisallow: /cut", "/ /cut", "/a"},
	} {
		rules := Parse([]byte(c.file), "bot2")
		for targets, want := range map[string]bool{c.allowed: true, c.forbidden: false} {
			for target := range strings.FieldsSeq(targets) {
				if rules.Allows(target) != want {
					t.Errorf("%.80q: Allows(%s) = %v", c.file, target, !want)
				}
			}
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	for file, want := range map[string]time.Duration{
		"User-agent: *\nCrawl-delay: 0.5":                                 time.Second / 2,
		"User-agent: *\nCrawl-delay: 1\nUser-agent: slow\nCrawl-delay: 9": time.Second,
		"User-agent: slow\nCrawl-delay: 9\nUser-agent: *\nDisallow:":      0,
		"User-agent: *\nCrawl-delay: 9\nAllow: /\nUser-agent: bot":        0,
		"User-agent: *\nCrawl-delay: 1e99":                                maxDelay,
		"User-agent: *\nCrawl-delay: NaN\nCrawl-delay: -1":                0,
	} {
		if got := Parse([]byte(file), "bot").Delay; got != want {
			t.Errorf("%q: delay %v, want %v", file, got, want)
		}
	}
}

func TestAgent(t *testing.T) {
	for _, userAgent := range []string{"My-Bot", "my-bot/1.0 (+https://site.test)", "Mozilla/5.0 (compatible; My-Bot/2.1)"} {
		if got := Agent(userAgent); got != "my-bot" {
			t.Errorf("Agent(%q) = %q", userAgent, got)
		}
	}
}

func TestDirectives(t *testing.T) {
	for value, want := range map[string]Directives{
		"NOINDEX":                           {NoIndex: true},
		"index, nofollow":                   {NoFollow: true},
		"none":                              {true, true},
		"noindex nofollow":                  {true, true},
		"other: noindex, nofollow":          {},
		"other: noindex, bot: nofollow":     {NoFollow: true},
		"max-image-preview: none, nofollow": {NoFollow: true},
		"unavailable_after: Fri, 25 Jun 2030 15:00:00 GMT, noindex": {NoIndex: true},
	} {
		var got Directives
		if got.AddHeader(value, "bot"); got != want {
			t.Errorf("%q: %+v", value, got)
		}
	}
}

// FuzzPattern holds the matcher to a regular expression.
func FuzzPattern(f *testing.F) {
	f.Add("/a*b*$", "/aab")
	f.Add("/%7e*%2a", "/~x*")
	f.Fuzz(func(t *testing.T, pattern, target string) {
		Parse([]byte("User-agent: *\nDisallow: "+pattern), "bot").Allows(target)
		var rules Rules
		rules.add(false, pattern)
		rule, target := rules.rules[0], normalize(target, false)
		expr := "^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(rule.parts, "*")), `\*`, ".*")
		if rule.anchored {
			expr += "$"
		}
		if got := rule.matches(target); got != regexp.MustCompile(expr).MatchString(target) {
			t.Errorf("%q on %q: %v", pattern, target, got)
		}
	})
}
