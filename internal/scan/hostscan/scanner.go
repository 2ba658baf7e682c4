// Package hostscan finds URLs and their hosts in a stream of bytes.
//
// The scanner jumps from scheme to scheme and looks at a bounded window round
// each, so its memory is constant and its results do not depend on how the
// reads fall. A rule that looks past a line end must ask for more input when
// it reaches the end of the window: see [candidate.reachEnd].
package hostscan

import (
	"fmt"
	"io"
	"sync"
)

// Options say what a Scanner looks for.
type Options struct {
	Schemes []string // none means http and https
	Bare    bool     // host names with no scheme too
}

// A Kind says what is known of an input.
type Kind uint8

// The kinds of input.
const (
	Raw   Kind = iota // text or binary data
	Text              // never binary
	HTML              // every link attribute is a whole URL, however it is written
	Links             // every line is a whole URL, with no escapes
)

// An Input is one stream. No URL spans two.
type Input struct {
	io.Reader
	Kind     Kind
	Numbered bool // its matches get line numbers
	// Only, if set, says which hosts Matches is to pass on, which spares building the URLs of the others.
	Only func(host []byte) bool
}

// A Scanner finds URLs, and counts their hosts over any number of inputs. It serves one goroutine.
type Scanner struct {
	options Options
	schemes schemeList
	webOnly bool     // no scheme but http and https, so the anchor finds them all
	endsOne *charSet // the bytes that may stand before a scheme's colon

	stream    stream
	current   candidate
	parser    hostParser
	cursors   []cursor
	unwrapped []byte
	narrowed  []byte
	url       []byte
	tally     tally
	buffer    [bufferSize]byte
}

var scanners = sync.Pool{New: func() any {
	s := new(Scanner)
	s.tally.found = s.tally.count
	return s
}}

// New returns a scanner. Release it after use.
func New(options Options) (*Scanner, error) {
	for _, scheme := range options.Schemes {
		if !validScheme().MatchString(normalScheme(scheme)) {
			return nil, fmt.Errorf("%q is not a URL scheme, such as https or ftp", scheme)
		}
	}
	return newScanner(options), nil
}

func newScanner(options Options) *Scanner {
	s := scanners.Get().(*Scanner)
	s.options, s.schemes, s.endsOne, s.webOnly = options, webSchemes, webSchemeEnds, true
	if len(options.Schemes) > 0 {
		s.schemes = listSchemes(NormalSchemes(options.Schemes))
		s.endsOne, s.webOnly = s.schemes.ends(), s.schemes.webOnly()
	}
	s.parser.schemes, s.tally.limit = s.schemes, MaxHosts
	return s
}

// Release lets a later New reuse the scanner's memory.
func (s *Scanner) Release() {
	s.stream, s.parser.spellings, s.parser.parsed = stream{}, nil, 0
	s.tally.reset()
	scanners.Put(s)
}
