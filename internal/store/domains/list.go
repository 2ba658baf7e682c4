package domains

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxList is far above the longest block lists, which have some tens of megabytes.
const maxList = 1 << 30

// ReadList reads a list of one entry on each line, or a hosts file. If onBad is nil, a bad line is an error.
func ReadList(r io.Reader, onBad func(line int, err error)) (*Set, error) {
	var content strings.Builder
	size, err := io.Copy(&content, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxList+1))
	if err != nil {
		return nil, err
	} else if size > maxList {
		return nil, fmt.Errorf("the list has over %d bytes", maxList)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(content.String(), "\r\n", "\n"), "\r", "\n")
	s, number := newSet(min(strings.Count(text, "\n"), len(text)/8)), 0
	for line := range strings.Lines(text) {
		number++
		if err := s.addLine(line); err != nil && onBad == nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		} else if err != nil {
			onBad(number, err)
		}
	}
	return s, nil
}

func (s *Set) addLine(line string) error {
	line, _, _ = strings.Cut(line, "#") // in a URL, it comes after the host
	if line = strings.TrimSpace(line); line == "" || line[0] == ';' {
		return nil
	}
	gap := strings.IndexAny(line, " \t")
	if gap < 0 {
		return s.add(line)
	}
	first, rest := line[:gap], strings.TrimSpace(line[gap:])
	address, err := netip.ParseAddr(first)
	switch {
	case rest[0] == ';':
		return s.add(first)
	case err != nil:
		return s.add(line)
	case address.IsGlobalUnicast() && first != "fe00::0": // no hosts file sends names there to block them, so it is listed itself
		if err := s.add(first); err != nil {
			return err
		}
	}
	for word := range strings.FieldsSeq(rest) {
		// A word with no dot is a remark, or a name of the machine itself, as every hosts file starts.
		if !strings.Contains(word, ".") || word == "localhost.localdomain" || word == "0.0.0.0" {
			continue
		}
		if err := s.add(word); err != nil {
			return err
		}
	}
	return nil
}

// A Filter picks the hosts of a query.
type Filter struct {
	// Names has the name of each place: the domains as they were typed, then those of the list in normal form.
	Names []string

	typed, list, allow *Set
}

// NewFilter returns the filter of the hosts that are under a typed domain or in list, and not in allow.
// With neither domains nor a list, that is every host. The sets may be nil.
func NewFilter(typed []string, list, allow *Set) (*Filter, error) {
	set, err := Parse(typed)
	f := &Filter{Names: slices.Grow(slices.Clone(typed), list.Len()), typed: set, list: list, allow: allow}
	for place := range list.Len() {
		f.Names = append(f.Names, list.entries[place].name)
	}
	return f, err
}

// Match appends the places of the domains that take in host, and reports whether the host is picked.
func (f *Filter) Match(places []int, host []byte) ([]int, bool) {
	if f.typed.Len() > 0 {
		places = f.typed.Match(places, host)
	}
	if f.list != nil {
		first := len(places)
		places = f.list.Match(places, host)
		for i := first; i < len(places); i++ {
			places[i] += f.typed.Len()
		}
	}
	return places, (len(places) > 0 || f.typed.Len() == 0 && f.list == nil) && !f.allow.Contains(host)
}
