package revisit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/fetch/diff"
)

// A Text is the blocks of a page, each followed by a line end. That of a page without
// any is one line end, and "" is an unknown text.
type Text string

func newText(blocks []string) Text { return Text(strings.Join(blocks, "\n") + "\n") }

func (t Text) blocks() []string {
	return slices.DeleteFunc(strings.Split(string(t), "\n"), func(block string) bool { return block == "" })
}

// compileStored returns those of some stored expressions that are sound.
func compileStored(sources []string) (expressions []*regexp.Regexp) {
	for _, source := range sources {
		if expression, err := regexp.Compile(source); err == nil {
			expressions = append(expressions, expression)
		}
	}
	return expressions
}

// withoutIgnored takes what is ignored out of blocks, in place.
func withoutIgnored(ignore []*regexp.Regexp, blocks []string) []string {
	for _, ignored := range ignore {
		for i, block := range blocks {
			if ignored.MatchString(block) {
				blocks[i] = strings.Join(strings.Fields(ignored.ReplaceAllString(block, " ")), " ")
			}
		}
	}
	return slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
}

// edits compares two texts that were read with the same settings, if both are known.
func (p *Pipeline) edits(then, again *Memory) []diff.Edit {
	if !p.Diff || then.Text == "" || again.Text == "" || then.Text == again.Text {
		return nil
	}
	if then.Settings != nil && !slices.Equal(then.Settings.Ignore, p.settings.Ignore) { // more may be ignored now
		return diff.Blocks(withoutIgnored(p.Ignore, then.Text.blocks()), withoutIgnored(p.Ignore, again.Text.blocks()))
	}
	return diff.Blocks(then.Text.blocks(), again.Text.blocks())
}

// textMoved reports whether blocks went, and whether others came in their place. A robot check has
// a few words of its own, so new blocks count only if they are many, and half as many as went.
func textMoved(edits []diff.Edit) (went, came bool) {
	gone, come := 0, 0
	for _, e := range edits {
		gone, come = gone+min(len(e.Before), 1), come+min(len(e.After), 1)
	}
	return gone > 0, come >= max(fewBlocks, gone/2)
}
