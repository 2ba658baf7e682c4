// Package domains matches hosts against many domains and address ranges at once.
package domains

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
)

// A Set is a list of domains and ranges. It is safe for concurrent use.
type Set struct {
	names   map[string]int // the last place in the list of each domain
	entries []entry
	// seen has a bit for each domain, by its length and first byte, which spares most lookups in names.
	seen       [256][4]uint64
	ranges     map[netip.Prefix]int
	rangeSizes []int
}

type entry struct {
	name    string // in normal form
	earlier int    // the place before this one that has the same name, or -1
}

// domainOrURL catches what could only ever match nothing, such as "com,org" and "www.*".
var domainOrURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+://|\*?\.)?[\pL\pN_:[][\pL\pM\pN_.。:@\]-]*([/?#]\PC*)?$`)
})

var defanging = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[[({](\.|:|://|dot)[])}]|\\\.`)
})

// refang undoes the spellings that keep a name from being clicked, such as "evil[.]com".
func refang(text string) string {
	if !strings.ContainsAny(text, `[({\`) {
		return text
	}
	return defanging().ReplaceAllStringFunc(text, func(found string) string {
		if found = strings.Trim(found, `[](){}\`); strings.EqualFold(found, "dot") {
			return "."
		}
		return found
	})
}

func newSet(size int) *Set {
	return &Set{names: make(map[string]int, size), entries: make([]entry, 0, size), ranges: map[netip.Prefix]int{}}
}

// Parse reads domains as people type them: ".COM", "evil[.]com", a URL, an address, or "10.0.0.0/8".
func Parse(list []string) (*Set, error) {
	s := newSet(len(list))
	for _, typed := range list {
		if err := s.add(typed); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Len returns how many places the list has.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.entries)
}

// Contains reports whether any domain takes in host. A nil Set has none.
func (s *Set) Contains(host []byte) bool {
	return s != nil && len(s.Match(make([]int, 0, 8), host)) > 0
}

func (s *Set) add(typed string) error {
	if isNormalName(typed) {
		s.addName(typed)
		return nil
	}
	text := refang(strings.TrimSpace(typed))
	if address, size, _ := strings.Cut(text, "/"); isAddress(address) && size != "" && strings.Trim(size, "0123456789") == "" {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return fmt.Errorf("%.100q is not an address range, such as 10.0.0.0/8", typed)
		}
		s.addRange(prefix.Masked(), prefix.Masked().String())
		return nil
	}
	name := hostscan.Normalize(text)
	if address, err := netip.ParseAddr(name); err == nil {
		s.addRange(netip.PrefixFrom(address, address.BitLen()), name)
		return nil
	}
	switch {
	case name == "" || !domainOrURL().MatchString(text):
		return fmt.Errorf("%.100q is not a domain", typed)
	case !hostscan.Within("a."+name, name):
		return fmt.Errorf("%.100q is part of an address; write a range, such as 10.0.0.0/8", typed)
	}
	s.addName(name)
	return nil
}

// isNormalName reports whether text is a name that needs no closer look, as nearly all of a long list are.
func isNormalName(text string) bool {
	label := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '.' && i > label:
			label = i + 1
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-' && i > 0:
		default:
			return false
		}
	}
	return label < len(text) && text[label] >= 'a'
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// addEntry gives name the next place, under a key of places.
func addEntry[K comparable](s *Set, places map[K]int, key K, name string) {
	earlier, found := places[key]
	if !found {
		earlier = -1
	}
	places[key], s.entries = len(s.entries), append(s.entries, entry{name, earlier})
}

func (s *Set) addName(name string) {
	addEntry(s, s.names, name, name)
	s.seen[uint8(len(name))][name[0]/64] |= 1 << (name[0] % 64)
}

func (s *Set) addRange(prefix netip.Prefix, name string) {
	addEntry(s, s.ranges, prefix, name)
	if !slices.Contains(s.rangeSizes, prefix.Bits()) {
		s.rangeSizes = append(s.rangeSizes, prefix.Bits())
	}
}

// appendPlaces appends the last place of a name, if it has one, and the earlier ones.
func (s *Set) appendPlaces(places []int, last int, found bool) []int {
	for ; found && last >= 0; last = s.entries[last].earlier {
		places = append(places, last)
	}
	return places
}

// Match appends to places the place in the list of each domain that takes in host, which is in normal form.
func (s *Set) Match(places []int, host []byte) []int {
	numeric := true
	for i, c := range host {
		if i == 0 || host[i-1] == '.' {
			if s.seen[uint8(len(host)-i)][c/64]&(1<<(c%64)) != 0 {
				last, found := s.names[string(host[i:])]
				places = s.appendPlaces(places, last, found)
			}
			numeric = c <= '9'
		}
	}
	if len(s.ranges) > 0 && (numeric || slices.Contains(host, ':')) {
		return s.matchRanges(places, host)
	}
	return places
}

func (s *Set) matchRanges(places []int, host []byte) []int {
	address, err := netip.ParseAddr(string(host))
	if err != nil {
		return places
	}
	for _, size := range s.rangeSizes {
		if prefix, err := address.Prefix(size); err == nil {
			last, found := s.ranges[prefix]
			places = s.appendPlaces(places, last, found)
		}
		// ::ffff:10.0.0.1 is one way to write 10.0.0.1.
		if prefix, err := address.Unmap().Prefix(size); err == nil && address.Is4In6() {
			last, found := s.ranges[prefix]
			places = s.appendPlaces(places, last, found)
		}
	}
	return places
}
