// Package htmltree selects from a page as html.Parse and cascadia do, at a fraction of the cost.
//
// A tree of html.Nodes takes eight times a page's size, and making and collecting
// it would be most of a scraper's work. So a builder (builder.go, tags.go,
// formatting.go, svg.go) turns the quick walk of htmlscan into a compact list of
// nodes. A draft (draft.go) makes html.Nodes of only those that a call needs, in
// memory that the next call uses again, and cascadia does the matching (selector.go).
//
// The builder knows the repairs that most pages need. At the first tag that needs
// another, it leaves the page to html.Parse. Fuzz tests and real pages hold the two
// to the same trees.
package htmltree

import (
	"bytes"
	"hash/maphash"
	"math"
	"sync"
	"sync/atomic"
	"weak"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A document is a parsed page. It is safe for concurrent use.
type document struct {
	source string
	nodes  []node // nil if html.Parse read the page

	wholeOnce sync.Once
	whole     []*html.Node // by index in nodes

	url      string
	charset  htmlscan.Source // it has no text
	baseOnce sync.Once
	base     string

	key key
}

// A node is an html.Node in a fifth of the space, with nothing for the garbage
// collector to follow. Nodes are listed as they were made, which for elements is
// document order. The first is the document.
type node struct {
	span   htmlscan.Span // of its start tag or its text; empty for an implied element
	parent int32
	atom   atom.Atom
	kind   kind
}

type kind uint8

const (
	documentNode kind = iota
	htmlElement
	svgElement
	textNode
	rawTextNode // its references are not replaced
	commentNode
	doctypeNode
)

func (n *node) isElement() bool { return n.kind == htmlElement || n.kind == svgElement }

// Parse returns the root of the HTML page at a URL. It shares no memory with source.
func Parse(url string, source htmlscan.Source) Element {
	d := &document{url: url, charset: source}
	d.charset.Text = nil
	if len(source.Text) <= math.MaxInt32 {
		var isExact bool
		if d.source, d.nodes, isExact = build(source, false); isExact {
			return Element{doc: d}
		}
	}
	root, err := html.Parse(bytes.NewReader(source.Text))
	if err != nil { // it refuses a page nested deeper than maxDepth, which a browser flattens
		source.Text = source.Text[:min(len(source.Text), math.MaxInt32)]
		d.source, d.nodes, _ = build(source, true)
		return Element{doc: d}
	}
	d.source, d.nodes = "", nil
	d.wholeOnce.Do(func() { d.whole = []*html.Node{root} })
	return d.root()
}

func (d *document) root() Element {
	if d.nodes == nil {
		return Element{doc: d, node: d.whole[0]}
	}
	return Element{doc: d}
}

var baseSelector = sync.OnceValue(func() *Selector {
	s, _ := ParseSelector("base[href]") // it is sound
	return s
})

// baseURL returns the URL that the page's links are resolved against.
func (d *document) baseURL() string {
	d.baseOnce.Do(func() {
		var href []byte
		for _, base := range d.root().Select(baseSelector()) {
			if n := base.Node(); href == nil && n.Namespace == "" && !isInTemplate(n) {
				href = append([]byte{}, Attr(n, "href")...)
			}
		}
		d.base = weburl.Base(weburl.Resolve("", d.url), href)
	})
	return d.base
}

func isInTemplate(n *html.Node) bool {
	for n != nil && n.DataAtom != atom.Template {
		n = n.Parent
	}
	return n != nil
}

// A Cache lets several calls on one page share its parsing. It keeps nothing
// from the garbage collector. The zero value is ready for concurrent use.
type Cache struct {
	last atomic.Value // of weak.Pointer[document]
}

// A key tells whether a page is still the one that was parsed.
type key struct {
	url, contentType string
	body             uint64
}

var seed = maphash.MakeSeed()

// Parse is [Parse] for a body.
func (c *Cache) Parse(url, contentType string, body []byte) Element {
	k := key{url, contentType, maphash.Bytes(seed, body)}
	last, _ := c.last.Load().(weak.Pointer[document])
	if d := last.Value(); d != nil && d.key == k {
		return d.root()
	}
	root := Parse(url, htmlscan.Read(body, contentType))
	root.doc.key = k
	c.last.Store(weak.Make(root.doc))
	return root
}
