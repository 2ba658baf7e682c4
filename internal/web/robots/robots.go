// Package robots reads what a site asks of crawlers: robots.txt to RFC 9309,
// with Crawl-delay, and the directives of X-Robots-Tag and the robots meta tag.
package robots

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// MaxBytes is how much of a robots.txt is read. RFC 9309 asks for 500 KiB.
const MaxBytes = 512 << 10

const maxDelay = 24 * time.Hour

// Rules are the part of a robots.txt that is meant for one crawler. The zero
// value allows everything.
type Rules struct {
	Delay    time.Duration // from Crawl-delay
	Sitemaps []string      // as written; they are meant for all crawlers
	rules    []rule        // the most specific first
}

type rule struct {
	allow    bool
	length   int
	parts    []string // the pattern, split at each "*"
	anchored bool     // it ended in "$"
}

var productToken = lazy.Regexp(`^(?:.*\bcompatible;)?\s*([\w-]*)`)

// Agent returns the name that a User-Agent goes by in robots.txt, in lower case:
// "mybot" for "MyBot/1.0" and for "Mozilla/5.0 (compatible; MyBot/1.0)".
func Agent(userAgent string) string {
	return strings.ToLower(productToken().FindStringSubmatch(userAgent)[1])
}

// names reports whether a User-agent line is for an Agent. RFC 9309 ends a name
// at a digit, but crawlers with digits in theirs are matched whole too.
func names(line, agent string) bool {
	rest, ok := strings.CutPrefix(Agent(line), agent)
	return ok && agent != "" && (rest == "" || isDigit(rest[0]) && !isDigit(agent[len(agent)-1]))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// audience says whom the lines of a group address.
type audience struct{ us, everybody bool }

// Parse returns the rules for an Agent: those of the groups that name it or, if
// none does, of the groups for "*". A file of MaxBytes is taken to be cut short.
func Parse(file []byte, agent string) Rules {
	if len(file) >= MaxBytes {
		file = file[:bytes.LastIndexAny(file[:MaxBytes], "\r\n")+1]
	}
	file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file) // decoders replace bad input, and do not fail
	for _, b := range []byte("\uFEFF") {                                   // part of a byte-order mark
		file = bytes.TrimPrefix(file, []byte{b})
	}
	var (
		ours, general Rules
		named         bool
		sitemaps      []string
		// Crawl-delay does not end a group's list of agents, but is meant only for those just above it.
		group, delayFor     audience
		sawRule, sawAnyLine bool
	)
	for line := range strings.FieldsFuncSeq(string(file), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "user-agent":
			if sawRule {
				group = audience{}
			}
			if sawAnyLine {
				delayFor = audience{}
			}
			sawRule, sawAnyLine = false, false
			if value == "*" || strings.HasPrefix(value, "* ") {
				group.everybody, delayFor.everybody = true, true
			} else if names(value, agent) {
				group.us, delayFor.us, named = true, true, true
			}
		case "allow", "disallow":
			sawRule, sawAnyLine = true, true
			if r := group.choose(&ours, &general); r != nil && value != "" {
				r.add(key == "allow", value)
			}
		case "sitemap":
			sitemaps = append(sitemaps, strings.Clone(value))
		case "crawl-delay":
			sawAnyLine = true
			seconds, _ := strconv.ParseFloat(value, 64)
			if r := delayFor.choose(&ours, &general); r != nil && seconds > 0 {
				r.Delay = time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
			}
		}
	}
	if !named {
		ours = general
	}
	ours.Sitemaps = sitemaps
	slices.SortStableFunc(ours.rules, func(a, b rule) int { return cmp.Compare(b.rank(), a.rank()) })
	return ours
}

// choose returns the rules, if any, that a line for this audience adds to.
func (a audience) choose(ours, general *Rules) *Rules {
	switch {
	case a.us:
		return ours
	case a.everybody:
		return general
	}
	return nil
}

func (r *Rules) add(allow bool, pattern string) {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	added := rule{allow: allow, parts: strings.Split(pattern, "*"), anchored: anchored}
	for i, part := range added.parts {
		added.parts[i] = normalize(part, false)
		added.length += len(added.parts[i]) + len("*")
	}
	if anchored {
		added.length++
	}
	r.rules = append(r.rules, added)
}

// rank puts longer patterns first, and Allow before a Disallow of the same length.
func (r rule) rank() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

// Allows reports whether a path, with its query, may be requested.
func (r Rules) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	written, decoded := normalize(target, false), normalize(target, true)
	for i := range r.rules {
		if rule := &r.rules[i]; rule.matches(written) || len(decoded) != len(written) && rule.matches(decoded) {
			return rule.allow
		}
	}
	return true
}

func (r *rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.parts[0])
	for i := 1; ok && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, ok = strings.Cut(rest, r.parts[i])
	}
	return ok && (!r.anchored || rest == "")
}

// normalize gives each character of a path one spelling, escaped or not.
// Escaped letters and digits are decoded only if asked.
func normalize(path string, decodeLetters bool) string {
	out := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c := path[i]
		escape := c <= ' ' || c > '~' || strings.IndexByte("\"$%'*<>\\^`{|}", c) >= 0
		if c == '%' && i+2 < len(path) {
			if code, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
				isLetter := (c|0x20)-'a' < 26 || isDigit(c)
				escape = strings.IndexByte("-._~", c) < 0 && (!isLetter || !decodeLetters)
			}
		}
		if escape {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
