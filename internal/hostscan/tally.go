package hostscan

import (
	"errors"
	"io"
	"strings"
)

// MaxHosts is the most distinct hosts that a Tally holds.
const MaxHosts = 10_000_000

// ErrTooManyHosts reports input with more than MaxHosts distinct hosts.
var ErrTooManyHosts = errors.New("more than 10 million distinct hosts; split the input")

// A Tally counts the hosts in any number of streams.
type Tally struct {
	scanner *Scanner
	limit   int
	index   map[string]int32 // into hosts; unlike an update, a lookup does not copy its key
	hosts   []hostCount
}

type hostCount struct {
	count  int
	dotted bool // so valid on its own, with no slash or port after it
}

// NewTally returns an empty tally of the URLs that s finds.
func NewTally(s *Scanner) *Tally {
	return &Tally{scanner: s, limit: MaxHosts, index: map[string]int32{}}
}

// Add counts the hosts in r. If r fails, those before the failure stay counted.
func (t *Tally) Add(r io.Reader) error { return t.scanner.scan(r, authorityOnly, t.count) }

func (t *Tally) count(c candidate) error {
	// Most URLs spell a known host exactly, which leaves nothing to decode or check.
	if n := hostChars.span(c.text); plainEnds.starts(c.text[n:]) {
		if i, known := t.index[string(c.text[:n])]; known && t.hosts[i].dotted {
			t.hosts[i].count++
			return nil
		}
	}
	a, ok := t.scanner.parser.parse(c)
	if !ok {
		return nil
	}
	if i, known := t.index[string(a.host)]; known {
		t.hosts[i].count++
		return nil
	}
	if len(t.hosts) == t.limit {
		return ErrTooManyHosts
	}
	host := string(a.host)
	t.index[host] = int32(len(t.hosts))
	t.hosts = append(t.hosts, hostCount{1, strings.Contains(host, ".")})
	return nil
}

// Counts returns how often each host was found.
func (t *Tally) Counts() map[string]int {
	counts := make(map[string]int, len(t.index))
	for host, i := range t.index {
		counts[host] = t.hosts[i].count
	}
	return counts
}
