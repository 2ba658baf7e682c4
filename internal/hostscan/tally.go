package hostscan

import "errors"

// MaxHosts is the most distinct hosts that a Scanner counts.
const MaxHosts = 10_000_000

// ErrTooManyHosts reports input with more than MaxHosts distinct hosts.
var ErrTooManyHosts = errors.New("more than 10 million distinct hosts; split the input")

// A tally is a scanner's counts.
type tally struct {
	table
	limit int
	found func(*candidate) error // the method count, bound once
}

// Count adds the hosts in the input to the counts. If it fails, those before the failure stay counted.
func (s *Scanner) Count(in Input) error {
	s.stream = stream{Input: Input{Reader: in.Reader, Kind: in.Kind}, found: s.tally.found}
	return s.scan()
}

// CountIf is like Count, for the hosts that keep accepts. It is asked once for each URL.
func (s *Scanner) CountIf(in Input, keep func(host []byte) bool) error {
	s.stream = stream{Input: Input{Reader: in.Reader, Kind: in.Kind}, found: func(c *candidate) error {
		if !keep(c.host) {
			return nil
		}
		return s.tally.count(c)
	}}
	return s.scan()
}

func (t *tally) count(c *candidate) error {
	if c.spelling == nil {
		t.add(t.find(c.host), 1)
		return t.checkLimit()
	}
	if c.spelling.record == 0 {
		c.spelling.record = t.find(c.host)
	}
	t.add(c.spelling.record, 1)
	return t.checkLimit()
}

func (t *tally) checkLimit() error {
	if t.names > t.limit {
		return ErrTooManyHosts
	}
	return nil
}

// Counts returns how often each host has been counted.
func (s *Scanner) Counts() map[string]int {
	counts := make(map[string]int, s.tally.names)
	for host, n := range s.tally.all() {
		counts[string(host)] = n
	}
	return counts
}
