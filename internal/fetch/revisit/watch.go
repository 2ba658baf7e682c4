package revisit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/fetch/diff"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/scan/termscan"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// A Watch says what is looked at in a page besides its counts. The fields are those of a urltrack.PeriodicFetcher.
type Watch struct {
	Diff     bool
	Ignore   []*regexp.Regexp
	Require  *pagetext.Search // nil for no phrases
	CertDays int

	id string
}

// NewRequire returns the search for some required phrases, or nil if there are none.
func NewRequire(phrases []string) (*pagetext.Search, error) {
	if len(phrases) == 0 {
		return nil, nil
	}
	matcher, err := termscan.New(phrases, termscan.Options{})
	if err != nil {
		return nil, fmt.Errorf("a required phrase: %w", err)
	}
	return pagetext.NewSearch(matcher, false), nil
}

// newID differs for watches that may judge an unchanged page differently.
func (w Watch) newID() string {
	if !w.Diff && w.Require == nil {
		return ""
	}
	settings := fmt.Sprintf("%t %q", w.Diff, w.Ignore)
	if w.Require != nil {
		settings += fmt.Sprintf(" %q", w.Require.Terms())
	}
	return fmt.Sprintf("%x", xxhash.Sum64String(settings))
}

// check returns an error if the page lacks a required phrase.
func (w Watch) check(page pagetext.Page) error {
	if w.Require == nil {
		return nil
	}
	counts, err := w.Require.CountPage(page)
	for _, phrase := range w.Require.Terms() {
		if counts[phrase] == 0 && (err == nil || errors.Is(err, failure.Empty)) {
			return fmt.Errorf("%w %q", failure.PhraseMissing, phrase)
		}
	}
	return err
}

// A Text is the blocks of a page, each followed by a line end. That of a page without
// any is one line end, and "" is an unknown text.
type Text string

func (w Watch) newText(blocks []string) Text { return Text(strings.Join(w.blank(blocks), "\n") + "\n") }

func (t Text) blocks() []string {
	return slices.DeleteFunc(strings.Split(string(t), "\n"), func(block string) bool { return block == "" })
}

// blank takes what is ignored out of blocks, in place.
func (w Watch) blank(blocks []string) []string {
	for _, ignored := range w.Ignore {
		for i, block := range blocks {
			if ignored.MatchString(block) {
				blocks[i] = strings.Join(strings.Fields(ignored.ReplaceAllString(block, " ")), " ")
			}
		}
	}
	return slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
}

// edits compares a page's text with its last, if that is known.
func (w Watch) edits(last, now State) []diff.Edit {
	if last.Text == "" || now.Text == "" || last.Text == now.Text {
		return nil
	}
	before := last.Text.blocks()
	if last.Version.Watch != now.Version.Watch { // more may be ignored now
		before = w.blank(before)
	}
	return diff.Blocks(before, now.Text.blocks())
}

// textMoved tells the rule of doubt whether blocks went, and whether any came. A wall has a
// few words of its own, so they have come only if they are many, and half as many as went.
func textMoved(edits []diff.Edit) (went, came bool) {
	gone, come := 0, 0
	for _, e := range edits {
		gone, come = gone+min(len(e.Before), 1), come+min(len(e.After), 1)
	}
	return gone > 0, come >= max(fewBlocks, gone/2)
}
