package htmlscan

import (
	"bytes"
	"fmt"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// A Selector is a CSS selector, or several with commas between them.
type Selector struct{ group cascadia.SelectorGroup }

// ParseSelector compiles a selector.
func ParseSelector(css string) (*Selector, error) {
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", css, err)
	}
	return &Selector{group}, nil
}

// A Tree is a parsed page, for selectors.
type Tree struct{ root *html.Node }

// Tree parses an HTML page.
func (s Source) Tree() (Tree, error) {
	root, err := html.Parse(bytes.NewReader(s.Text))
	return Tree{root}, err
}

// Select returns, as HTML in UTF-8, the elements that match, or nil if none does.
// Each is a block of its own, and is as visible as it was in the page. One inside
// another comes once.
func (t Tree) Select(s *Selector) []byte { return Parts(t.root, s.group.Match) }
