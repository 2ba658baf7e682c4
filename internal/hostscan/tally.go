package hostscan

import (
	"errors"
	"io"
)

// MaxHosts is the most distinct hosts that a Tally holds.
const MaxHosts = 10_000_000

// ErrTooManyHosts reports input with more than MaxHosts distinct hosts.
var ErrTooManyHosts = errors.New("more than 10 million distinct hosts; split the input")

// A Tally counts the hosts in any number of streams.
type Tally struct {
	scanner *Scanner
	limit   int
	counts  []int
	// The maps lead into counts, because a lookup, unlike an update, does not copy its key.
	hosts     map[string]int
	spellings map[string]int // authorities as written, with the byte that ends them
}

// NewTally returns an empty tally of the URLs that s finds.
func NewTally(s *Scanner) *Tally {
	return &Tally{scanner: s, limit: MaxHosts, hosts: map[string]int{}, spellings: map[string]int{}}
}

// Add counts the hosts in r. If r fails, those before the failure stay counted.
func (t *Tally) Add(r io.Reader) error { return t.scanner.scan(r, t.count) }

func (t *Tally) count(c candidate) error {
	// Most URLs start as an earlier one did, which leaves nothing to decode or check.
	spelling := spellingOf(c.text)
	if i, known := t.spellings[string(spelling)]; known {
		t.counts[i]++
		return nil
	}
	a, ok := t.scanner.parser.parse(c)
	if !ok {
		return nil
	}
	i, known := t.hosts[string(a.host)]
	switch {
	case known:
		t.counts[i]++
		if spelling != nil && len(t.spellings) < maxSpellings {
			t.spellings[string(spelling)] = i
		}
	case len(t.counts) == t.limit:
		return ErrTooManyHosts
	default:
		t.hosts[string(a.host)], t.counts = len(t.counts), append(t.counts, 1)
	}
	return nil
}

const maxSpellings = 1 << 15

var (
	spellingChars = setOf(alphanumericChars + joinerChars + ":").withNonASCII()
	// No rule looks past one of spellingEnds that follows spellingChars.
	spellingEnds = setOf("/ \t\r\n\x00\"'>,;")
)

// spellingOf returns the start of text if that alone decides the host, and otherwise nil.
func spellingOf(text []byte) []byte {
	const longest = 96
	if n := spellingChars.span(text[:min(len(text), longest)]); spellingEnds.starts(text[n:]) {
		return text[:n+1]
	}
	return nil
}

// Counts returns how often each host was found. It is the tally's last use.
func (t *Tally) Counts() map[string]int {
	for host, i := range t.hosts {
		t.hosts[host] = t.counts[i]
	}
	return t.hosts
}
