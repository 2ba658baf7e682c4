package hostscan

import (
	"bytes"
	"cmp"
	"errors"
	"math"
)

// MaxHosts is the most distinct hosts that a Scanner counts.
const MaxHosts = 10_000_000

// ErrTooManyHosts reports input with more than MaxHosts distinct hosts.
var ErrTooManyHosts = errors.New("more than 10 million distinct hosts; split the input")

// A tally is a scanner's counts.
type tally struct {
	table
	shortcuts table // from an authority as written before a slash, to its host's record
	streak    int   // how many URLs in a row have had one
	limit     int
	found     func(*candidate) error // the method count, bound once
	charge    func(bytes int) error  // if set, is told of each new host
}

// HostMemory is the most memory that a distinct host of some length takes, in the scanner and then in its Counts.
func HostMemory(length int) int { return 2*length + 128 }

// ChargeTo has the scanner tell charge of the memory that each new host takes. Its error ends the count.
// CountSplit cannot be used with it.
func (s *Scanner) ChargeTo(charge func(bytes int) error) { s.tally.charge = charge }

// Count adds the hosts in the input to the counts. If it fails, those before the failure stay counted.
func (s *Scanner) Count(in Input) error {
	s.stream = stream{Input: Input{Reader: in.Reader, Kind: in.Kind}, found: s.tally.found}
	if !s.options.Bare { // which must know where each URL ends
		s.stream.to = math.MaxInt64
	}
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

const (
	maxShortcuts    = 1 << 15 // with more hosts than this, most would miss
	longestShortcut = 96

	// The part of a batch that follows a miss is wasted, so batches wait for a streak.
	batchSize, streakForBatches = 32, 64
)

func (t *tally) count(c *candidate) error {
	t.streak = 0
	host := t.find(c.host)
	isRepeat := t.add(host, 1) > 1
	if !isRepeat && t.charge != nil {
		return cmp.Or(t.charge(HostMemory(len(c.host))), t.checkLimit())
	}
	if isRepeat && c.simple && hasPrefix(c.rest, "/") && t.names < maxShortcuts && t.shortcuts.names < maxShortcuts {
		if written := c.text[:len(c.text)-len(c.rest)]; len(written) < longestShortcut && string(c.host) != proofpointHost {
			t.shortcuts.set(t.shortcuts.find(written), int(host))
		}
	}
	return t.checkLimit()
}

// writtenAuthority returns what lies between the "://" that starts text and the next slash, or nil.
func writtenAuthority(text []byte) []byte {
	if !hasPrefix(text, "://") {
		return nil
	}
	text = firstBytes(text[len("://"):], longestShortcut)
	if slash := bytes.IndexByte(text, '/'); slash >= 0 {
		return text[:slash]
	}
	return nil
}

// countAgain counts the URL whose "://" starts text, if it has a shortcut.
// Most URLs start as an earlier one did, which leaves nothing to decode or check.
func (t *tally) countAgain(text []byte) bool {
	if t.shortcuts.names == 0 || t.names >= maxShortcuts {
		return false
	}
	name := writtenAuthority(text)
	return name != nil && t.takeShortcut(name, tagOf(name))
}

func (t *tally) takeShortcut(name []byte, tag uint64) bool {
	_, shortcut := t.shortcuts.probe(name, tag)
	if shortcut != 0 {
		t.add(record(t.shortcuts.get(shortcut)), 1)
		t.streak++
	}
	return shortcut != 0
}

// countRepeats counts the plain web URLs that have shortcuts, up to the first place that needs more. It does what
// examineScheme would if the anchor is the only cursor. Its lookups go in batches, so that they wait for memory together.
func (s *Scanner) countRepeats(anchor *cursor, buf []byte) {
	st, t := &s.stream, &s.tally
	var batch [batchSize]struct {
		at        int
		name      []byte
		tag, slot uint64
	}
	for n := len(batch); n == len(batch); {
		for n = 0; n < len(batch) && anchor.at < len(buf) && st.owns(anchor.at); n++ {
			at := anchor.at
			name := writtenAuthority(st.buf[at:])
			if name == nil || !hasSuffix(buf[:at], "https") && !hasSuffix(buf[:at], "http") || st.base+int64(at) < st.claimed {
				break
			}
			batch[n].at, batch[n].name, batch[n].tag = at, name, tagOf(name)
			anchor.at = nextAnchored(buf, at+1)
		}
		for i := range n {
			batch[i].slot = t.shortcuts.slots[t.shortcuts.home(batch[i].tag)]
		}
		for i := range n {
			if url := &batch[i]; url.slot == 0 || !t.takeShortcut(url.name, url.tag) {
				anchor.at = url.at
				return
			}
		}
	}
}

func (t *tally) reset() {
	t.charge, t.streak = nil, 0
	t.table.reset()
	t.shortcuts.reset()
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
