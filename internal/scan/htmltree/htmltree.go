// Package htmltree parses a page into the tree that html.Parse gives, and
// selects from it with cascadia.
//
// html.Parse would take most of a scraper's time. Most pages need few of its
// repairs, so a builder here makes their trees from the quick walk of htmlscan.
// At the first tag that needs any other repair, it leaves the page to html.Parse.
// A fuzz test and a test on real pages hold the two to the same trees.
package htmltree

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/andybalholm/cascadia"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// Parse returns the tree of a page. It shares no memory with source.
func Parse(source htmlscan.Source) *html.Node {
	if root, isExact := build(source, false); isExact {
		return root
	}
	root, err := html.Parse(bytes.NewReader(source.Text))
	if err != nil { // it refuses a page nested deeper than maxDepth, which a browser flattens
		root, _ = build(source, true)
	}
	return root
}

// A Document is a parsed page, with what it takes to resolve its links.
type Document struct {
	Root *html.Node

	source htmlscan.Source // for its charset; it has no text
	base   func() string
	key    key
}

// Resolve returns the absolute form of a link in the page, or "" if it is not a URL.
func (d *Document) Resolve(href string) string {
	return weburl.Resolve(d.base(), d.source.AsSent(href))
}

// baseHref returns the first <base href> below n, or nil.
func baseHref(n *html.Node) []byte {
	for n = n.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode || n.Namespace != "" || n.DataAtom == atom.Template {
			continue
		}
		if n.DataAtom == atom.Base && HasAttr(n, "href") {
			return append([]byte{}, Attr(n, "href")...)
		}
		if href := baseHref(n); href != nil {
			return href
		}
	}
	return nil
}

// A Cache lets several calls on one page share a Document. It does not keep the
// Document from the garbage collector. The zero value is ready for concurrent use.
type Cache struct {
	last atomic.Value // of weak.Pointer[Document]
}

// A key tells whether a page is still the one that was parsed.
type key struct {
	url, contentType string
	body             uint64
}

var seed = maphash.MakeSeed()

// Parse returns the Document of an HTML page.
func (c *Cache) Parse(url, contentType string, body []byte) *Document {
	k := key{url, contentType, maphash.Bytes(seed, body)}
	last, _ := c.last.Load().(weak.Pointer[Document])
	if d := last.Value(); d != nil && d.key == k {
		return d
	}
	d := &Document{source: htmlscan.Read(body, contentType), key: k}
	d.Root = Parse(d.source)
	d.source.Text = nil
	d.base = sync.OnceValue(func() string { return weburl.Base(weburl.Resolve("", url), baseHref(d.Root)) })
	c.last.Store(weak.Make(d))
	return d
}

// A Selector is a CSS selector, or several with commas between them.
type Selector struct{ group cascadia.SelectorGroup }

// compiled spares a scraper that selects in a loop from compiling in it.
var compiled = sync.OnceValue(func() *lru.Cache[string, *Selector] {
	cache, _ := lru.New[string, *Selector](256) // it fails only for a size below 1
	return cache
})

// ParseSelector compiles a selector.
func ParseSelector(css string) (*Selector, error) {
	if s, ok := compiled().Get(css); ok {
		return s, nil
	}
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", css, err)
	}
	s := &Selector{group}
	compiled().Add(css, s)
	return s, nil
}

// Match reports whether an element matches.
func (s *Selector) Match(n *html.Node) bool { return s.group.Match(n) }

// All returns the elements below root that match, in document order.
func (s *Selector) All(root *html.Node) []*html.Node { return s.appendAll(nil, root) }

func (s *Selector) appendAll(found []*html.Node, parent *html.Node) []*html.Node {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		if s.group.Match(n) {
			found = append(found, n)
		}
		found = s.appendAll(found, n)
	}
	return found
}

// Attr returns the value of an element's attribute, or "".
func Attr(n *html.Node, name string) string {
	if i := attrIndex(n, name); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// HasAttr reports whether an element has an attribute, even an empty one.
func HasAttr(n *html.Node, name string) bool { return attrIndex(n, name) >= 0 }

func attrIndex(n *html.Node, name string) int {
	return slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return len(a.Key) == len(name) && strings.EqualFold(a.Key, name) })
}
