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
	names map[string][]int // the places in the list of each domain
	// seen has a bit for each domain, by its length and first byte, which spares most lookups in names.
	seen       [256][4]uint64
	ranges     map[netip.Prefix][]int
	rangeSizes []int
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
	return defanging().ReplaceAllStringFunc(text, func(found string) string {
		if found = strings.Trim(found, `[](){}\`); strings.EqualFold(found, "dot") {
			return "."
		}
		return found
	})
}

// Parse reads domains as people type them: ".COM", "evil[.]com", a URL, an address, or "10.0.0.0/8".
func Parse(list []string) (*Set, error) {
	s := &Set{names: map[string][]int{}, ranges: map[netip.Prefix][]int{}}
	for i, typed := range list {
		text := refang(strings.TrimSpace(typed))
		if address, size, _ := strings.Cut(text, "/"); isAddress(address) && size != "" && strings.Trim(size, "0123456789") == "" {
			prefix, err := netip.ParsePrefix(text)
			if err != nil {
				return nil, fmt.Errorf("%q is not an address range, such as 10.0.0.0/8", typed)
			}
			s.addRange(prefix.Masked(), i)
			continue
		}
		name := hostscan.Normalize(text)
		if name == "" || !domainOrURL().MatchString(text) {
			return nil, fmt.Errorf("%q is not a domain", typed)
		}
		if address, err := netip.ParseAddr(name); err == nil {
			s.addRange(netip.PrefixFrom(address, address.BitLen()), i)
			continue
		}
		if !hostscan.Within("a."+name, name) {
			return nil, fmt.Errorf("%q is part of an address; write a range, such as 10.0.0.0/8", typed)
		}
		s.names[name] = append(s.names[name], i)
		s.seen[uint8(len(name))][name[0]/64] |= 1 << (name[0] % 64)
	}
	return s, nil
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (s *Set) addRange(prefix netip.Prefix, place int) {
	s.ranges[prefix] = append(s.ranges[prefix], place)
	if !slices.Contains(s.rangeSizes, prefix.Bits()) {
		s.rangeSizes = append(s.rangeSizes, prefix.Bits())
	}
}

// Match appends to places the place in the list of each domain that takes in host, which is in normal form.
func (s *Set) Match(places []int, host []byte) []int {
	numeric := true
	for i, c := range host {
		if i == 0 || host[i-1] == '.' {
			if s.seen[uint8(len(host)-i)][c/64]&(1<<(c%64)) != 0 {
				places = append(places, s.names[string(host[i:])]...)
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
			places = append(places, s.ranges[prefix]...)
		}
		// ::ffff:10.0.0.1 is one way to write 10.0.0.1.
		if prefix, err := address.Unmap().Prefix(size); err == nil && address.Is4In6() {
			places = append(places, s.ranges[prefix]...)
		}
	}
	return places
}
