package revisit

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

const (
	fewBlocks   = 12  // a page with fewer can be replaced whole by an ordinary edit
	almostNone  = 8   // one part in this many of a text
	littleText  = 100 // bytes
	maxWarnings = 10
)

// softFailure returns an error for a page that answered well, if what it has lost is more likely out
// of sight than gone. It is called only when matches went and none came. A page that is mostly as it was
// has changed, and not failed, unless a data request that used to work has failed.
//
// Where almost none of the earlier text is left, a wall such as a robot check stands in its place.
// But an ordinary edit can replace a short page, or one that is not HTML. That takes
// a sign that the last good fetch lacked: a temporary redirect, a password field, or
// HTML with no text at all.
func (p *Page) softFailure(then, now *Memory) error {
	for _, missing := range p.resp.Missing {
		if request, ok := p.dataRequestOf(missing); ok && slices.Contains(then.Signs.Worked, request) {
			return fmt.Errorf("%w: %w", failure.Incomplete, missing)
		}
	}
	before, after := then.pageText(), now.pageText()
	if left := before.Size() - before.SizeWithout(after); left*almostNone > before.Size() {
		return nil
	}
	if before == nil && after.Blocks() >= fewBlocks { // an earlier release kept no sketch, and this is no wall
		return nil
	}
	isHTML := htmlscan.IsHTML(p.contentType())
	evidence := "almost none of its text is left"
	if title := htmlscan.Title(p.resp.Body, p.contentType()); title != "" {
		evidence += fmt.Sprintf(", and its title is now %.200q", title)
	}
	switch asksForPassword := now.Signs.Password && !then.Signs.Password; {
	case now.Signs.Detour && (!then.Signs.Detour || asksForPassword):
		return fmt.Errorf("%w to %s: %s", failure.Diverted, withoutQuery(p.resp.URL), evidence)
	case asksForPassword:
		return fmt.Errorf("%w: it has begun to ask for a password; %s", failure.Incomplete, evidence)
	case isHTML && after == nil:
		return fmt.Errorf("%w of text", failure.Empty)
	case isHTML && before.Blocks() >= fewBlocks:
		return fmt.Errorf("%w: %s", failure.Incomplete, evidence)
	}
	return nil
}

// anyAbove reports whether a has a count that is above the same one in b.
func anyAbove(a, b map[string]int) bool {
	for term, n := range a {
		if n > b[term] {
			return true
		}
	}
	return false
}

// Signs are hints that a page may not show all its text. Sound pages have them too, so only a new one counts.
type Signs struct {
	Detour   bool     `json:"detour,omitempty"`   // a refresh or a temporary redirect led to it
	Password bool     `json:"password,omitempty"` // it shows a field for one
	Worked   []uint32 `json:"worked,omitempty"`   // the checksums of the endpoints at which no data request failed
}

func (p *Page) signs(password bool) Signs {
	signs := Signs{Detour: p.isDetour(), Password: password}
	if p.resp.Data == nil {
		return signs
	}
	for _, endpoint := range p.resp.Data.Answered() {
		signs.Worked = append(signs.Worked, checksum(endpoint))
	}
	for _, missing := range p.resp.Missing {
		if request, ok := p.dataRequestOf(missing); ok {
			signs.Worked = slices.DeleteFunc(signs.Worked, func(other uint32) bool { return other == request })
		}
	}
	return signs
}

// dataRequestOf returns the checksum of the endpoint that err tells of, if that is a data request.
func (p *Page) dataRequestOf(err error) (_ uint32, ok bool) {
	if request, ok := errors.AsType[*transport.RequestError](err); ok && request.Kind == transport.DataRequest && p.resp.Data != nil {
		return checksum(p.resp.Data.Endpoint(request.URL)), true
	}
	return 0, false
}

func checksum(endpoint string) uint32 { return crc32.ChecksumIEEE([]byte(endpoint)) }

// withoutQuery drops the part of a URL that may differ each time.
func withoutQuery(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return url
}

func (d *download) isDetour() bool {
	return d.refreshed || slices.ContainsFunc(d.hops, func(hop transport.Hop) bool {
		return hop.Status != http.StatusMovedPermanently && hop.Status != http.StatusPermanentRedirect
	})
}

// Warnings says what may have kept text from a page that was read all the same, and left the memory m.
func (p *Page) Warnings(m *Memory) (warnings []string) {
	if p.isStatusOnly {
		return nil
	}
	if m.Signs.Password && m.Signs.Detour {
		warnings = append(warnings, "it redirects to a page that asks for a password, "+withoutQuery(p.resp.URL))
	}
	if text := m.pageText(); !p.resp.Rendered && text.Blocks() < fewBlocks && text.Size() < littleText &&
		htmlscan.HasScripts(p.resp.Body, p.contentType()) {
		warnings = append(warnings, "it has scripts and very little text; if they add more, set RENDER=true (in a program, Client.Render)")
	}
	for _, missing := range p.resp.Missing[:min(len(p.resp.Missing), maxWarnings)] {
		warnings = append(warnings, missing.Error())
	}
	if more := len(p.resp.Missing) - maxWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more", more))
	}
	return warnings
}
