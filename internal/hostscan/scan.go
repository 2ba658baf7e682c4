// Package hostscan finds URLs and their hosts in a stream of bytes.
//
// The scanner jumps from scheme to scheme and looks at a bounded window after
// each, so its memory is constant and its results do not depend on how the
// reads fall. No rule may look past a line end.
package hostscan

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxScheme  = 32
	lookahead  = 4 * MaxURL // room for a URL of full length that is written with escapes
	bufferSize = 160 << 10  // stays in the processor's second-level cache
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// A Scanner finds the URLs of some schemes. It serves one goroutine.
type Scanner struct {
	schemes   schemeList
	byAnchor  []cursor
	byMark    [2]cursor
	endsOne   charSet // the last letters of the schemes
	parser    hostParser
	unwrapped []byte
}

var (
	webSchemes  = []string{"https", "http"}
	validScheme = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(fmt.Sprintf(`^[a-z][a-z0-9+.-]{1,%d}$`, maxScheme-1))
	})
)

// New returns a scanner for the schemes, or for http and https if there are none.
func New(schemes []string) (*Scanner, error) {
	s := &Scanner{byMark: [...]cursor{{find: mark(':').next}, {find: mark('%').next}}}
	s.schemes = NormalSchemes(schemes)
	for _, scheme := range s.schemes {
		if !validScheme().MatchString(scheme) {
			return nil, fmt.Errorf("%q is not a URL scheme, such as https or ftp", scheme)
		}
	}
	s.parser.schemes = s.schemes
	var anchors []anchor
	for _, scheme := range s.schemes {
		s.endsOne[scheme[len(scheme)-1]] = true
		if a := anchorOf(scheme); !slices.Contains(anchors, a) {
			anchors, s.byAnchor = append(anchors, a), append(s.byAnchor, cursor{find: a.next})
		}
	}
	return s, nil
}

// A candidate is what follows "scheme://". It is valid until the scan goes on.
type candidate struct {
	scheme  string
	text    []byte
	cut     bool   // text does not end where its author ended it
	wrapped []byte // of a wrapped link, its source from the colon on; text then ends after the authority
}

// scan calls found for each candidate in r, in order, until found fails.
func (s *Scanner) scan(r io.Reader, found func(candidate) error) error {
	array := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(array)
	buf, searched := array[:0], 0
	for {
		if cap(buf)-len(buf) < lookahead {
			drop := max(searched-maxScheme, 0)
			buf, searched = append(buf[:0], buf[drop:]...), searched-drop
		}
		filled := len(buf)
		n, readErr := r.Read(buf[filled:cap(buf)])
		buf = buf[:filled+n]

		// A colon can be judged once its window, its line or the input is complete.
		ready := len(buf)
		if readErr == nil {
			ready = max(searched, len(buf)-lookahead)
			tail := max(filled, len(buf)-256)
			if i := bytes.LastIndexByte(buf[tail:], '\n'); i >= 0 {
				ready = tail + i
			}
		}
		broken := readErr != nil && readErr != io.EOF
		if err := s.search(buf, searched, ready, broken, found); err != nil {
			return err
		}
		searched = ready
		if broken {
			return readErr
		} else if readErr != nil {
			return nil
		}
	}
}

// search reports the candidates whose colon, plain or percent-encoded, is in buf[from:to].
func (s *Scanner) search(buf []byte, from, to int, broken bool, found func(candidate) error) error {
	cursors := s.byAnchor
	if marksAreRare(buf[from:to]) {
		cursors = s.byMark[:]
	}
	for i := range cursors {
		cursors[i].at = -1
	}
	for ; ; from++ {
		at := to
		for i := range cursors {
			c := &cursors[i]
			if c.at < from {
				c.at = c.find(buf[:to], from)
			}
			at = min(at, c.at)
		}
		if from = at; at == to {
			return nil
		}
		if at > 0 && s.endsOne[lower(buf[at-1])] {
			if err := s.examine(buf, at, broken, found); err != nil {
				return err
			}
		}
	}
}

// examine reports the candidate whose colon is buf[at], if there is one.
func (s *Scanner) examine(buf []byte, at int, broken bool, found func(candidate) error) error {
	c := candidate{scheme: s.schemes.ending(buf[:at]), text: buf[at:min(at+lookahead, len(buf))]}
	if c.scheme == "" {
		return nil
	}
	c.cut = broken || len(c.text) == lookahead
	if wrapDepth(c.text) > 0 {
		c.wrapped, c.text = c.text, s.unwrap(c.text, authorityOnly)
	}
	var ok bool
	if c.text, ok = cutSeparator(c.text); !ok {
		return nil
	}
	if err := found(c); err != nil || c.wrapped != nil {
		return err
	}
	link := proofpointLink(c.text)
	if colon := bytes.IndexByte(link, '%'); colon >= 0 {
		return s.examine(link, colon, c.cut, found)
	}
	return nil
}

func (s *Scanner) unwrap(text []byte, need extent) []byte {
	s.unwrapped = appendUnwrapped(s.unwrapped[:0], text, wrapDepth(text), need)
	return s.unwrapped
}

// A schemeList is in lower case, longest first.
type schemeList []string

// ending returns the scheme that text ends with, in any case, or "".
func (list schemeList) ending(text []byte) string {
schemes:
	for _, scheme := range list {
		if len(text) < len(scheme) {
			continue
		}
		for i, c := range text[len(text)-len(scheme):] {
			if lower(c) != scheme[i] {
				continue schemes
			}
		}
		return scheme
	}
	return ""
}

// cutSeparator removes "://", whose slashes may be escaped, from the start of text.
func cutSeparator(text []byte) ([]byte, bool) {
	if len(text) > 3 && string(text[:3]) == "://" {
		return text[3:], true
	}
	for _, want := range "://" {
		r, size := decodeText(text)
		if r != want {
			return nil, false
		}
		text = text[size:]
	}
	return text, true
}

// NormalSchemes returns the schemes in lower case, longest first, each once. None means http and https.
func NormalSchemes(typed []string) []string {
	if len(typed) == 0 {
		return webSchemes
	}
	var schemes []string
	for _, scheme := range typed {
		schemes = append(schemes, strings.ToLower(strings.TrimRight(strings.TrimSpace(scheme), ":/")))
	}
	slices.SortFunc(schemes, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(schemes)
}
