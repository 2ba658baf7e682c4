package htmltree

import (
	"fmt"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// A Selector is a CSS selector, or several with commas between them. Only cascadia
// says what matches. The other fields spare it the nodes that cannot matter.
type Selector struct {
	group    cascadia.SelectorGroup
	needs    needs
	subjects []subject // a match is like one of these
}

// needs says how much of the tree a selector may look at.
type needs int

const (
	needsAncestors needs = iota
	needsElements        // as for :first-child, :has or "+"
	needsText            // as for :contains or :empty
)

// A subject is what the last part of a selector demands, as li.item does in "ul > li.item".
type subject struct {
	isNamed bool
	atom    atom.Atom // 0 for an unusual name
	word    string    // an id or a class, or ""
}

// compiled spares a scraper that selects in a loop from compiling in it.
var compiled = sync.OnceValue(func() *lru.Cache[string, *Selector] {
	cache, _ := lru.New[string, *Selector](256) // it fails only for a size below 1
	return cache
})

// ParseSelector compiles a selector.
func ParseSelector(css string) (*Selector, error) {
	if s, ok := compiled().Get(css); ok {
		return s, nil
	}
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", css, err)
	}
	s := &Selector{group: group}
	s.needs, s.subjects = analyze(css)
	compiled().Add(css, s)
	return s, nil
}

var (
	hardToRead = lazy.Regexp(`(?i)\\|/\*|#=|:matches`) // escapes, comments and regular expressions
	readsText  = lazy.Regexp(`(?i):(contains|empty)`)
	quoted     = lazy.Regexp(`"[^"]*"|'[^']*'`)
	bracketed  = lazy.Regexp(`\[[^\]]*\]|\([^()]*\)`)
	lastPart   = lazy.Regexp(`([^\s>+~.#:*]*)(?:[^\s>+~.#]*[.#]([^\s>+~.#:*]+))?[^\s>+~]*\s*$`)
)

// analyze reads a sound selector. Where in doubt, it demands nothing of a subject and needs everything.
func analyze(css string) (n needs, subjects []subject) {
	if hardToRead().MatchString(css) {
		return needsText, []subject{{}}
	}
	outline := quoted().ReplaceAllString(css, "")
	for bracketed().MatchString(outline) {
		outline = bracketed().ReplaceAllString(outline, "*")
	}
	switch {
	case readsText().MatchString(css):
		n = needsText
	case strings.ContainsAny(outline, ":+~"):
		n = needsElements
	}
	for one := range strings.SplitSeq(outline, ",") {
		m := lastPart().FindStringSubmatch(one)
		subjects = append(subjects, subject{m[1] != "", atom.Lookup([]byte(strings.ToLower(m[1]))), m[2]})
	}
	return n, subjects
}

// mayMatch reports whether an element is like one of the selector's subjects.
func (s *Selector) mayMatch(n *node, source string) bool {
	for _, want := range s.subjects {
		if want.isNamed && want.atom != n.atom {
			continue
		}
		if tag := n.span.In(source); strings.Contains(tag, want.word) || strings.Contains(tag, "&") {
			return true
		}
	}
	return false
}
