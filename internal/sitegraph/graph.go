// Package sitegraph holds what a crawl has learnt about each URL, and builds the
// page tree from that. It does not care in what order the records came.
package sitegraph

import (
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/transport"
)

// A Record is the outcome of requesting one URL: a redirect, a URL left out, a
// failure or a page.
type Record struct {
	URL      string `json:"url"`
	Redirect string `json:"redirect,omitempty"`
	LeftOut  bool   `json:"leftOut,omitempty"` // forbidden by robots.txt, or a redirect that is not followed

	Error  string `json:"error,omitempty"`
	Status int    `json:"status,omitempty"` // of a failure

	Title     string         `json:"title,omitempty"`
	Links     []string       `json:"links,omitempty"`     // in scope and in document order; may repeat
	Truncated string         `json:"truncated,omitempty"` // the limit that kept others out of Links
	Canonical string         `json:"canonical,omitempty"` // if not URL
	NoIndex   bool           `json:"noindex,omitempty"`
	Modified  time.Time      `json:"modified,omitzero"`
	Counts    map[string]int `json:"counts,omitempty"`
}

// An ID numbers the URLs of a Graph from 0, in the order they were first met.
type ID int32

// A Graph is a set of records with the links between them. It is not safe for
// concurrent use.
type Graph struct {
	ids      map[string]ID
	vertices []vertex
	bytes    int // what the URLs take up
}

type vertex struct {
	url      string
	record   *Record // nil until requested; without its Links
	links    []ID    // each once; for a redirect, its target
	listedBy ID      // 1 + the last page whose links were seen to hold this one
}

// vertexBytes is about what a URL costs beyond its text.
const vertexBytes = 128

// New returns an empty Graph.
func New() *Graph { return &Graph{ids: map[string]ID{}} }

// Len returns the number of URLs.
func (g *Graph) Len() int { return len(g.vertices) }

// URL returns the URL with an ID.
func (g *Graph) URL(id ID) string { return g.vertices[id].url }

// ID returns the ID of a URL, adding the URL if it is new.
func (g *Graph) ID(url string) ID {
	id, ok := g.ids[url]
	if !ok {
		id = ID(len(g.vertices))
		g.ids[url] = id
		g.vertices = append(g.vertices, vertex{url: url})
		g.bytes += len(url) + vertexBytes
	}
	return id
}

// Add takes in a URL's one record. Once the graph's URLs fill maxBytes, links to
// new ones are dropped, and the record says so.
func (g *Graph) Add(r Record, maxBytes int) ID {
	id := g.ID(r.URL)
	links := make([]ID, 0, min(len(r.Links), 128))
	if r.Redirect != "" {
		links = append(links, g.ID(r.Redirect))
	}
	for _, url := range r.Links {
		if g.bytes >= maxBytes {
			if _, known := g.ids[url]; !known {
				r.Truncated = ByMemory
				continue
			}
		}
		if link := g.ID(url); g.vertices[link].listedBy != id+1 {
			g.vertices[link].listedBy = id + 1
			links = append(links, link)
		}
	}
	r.Links = nil
	g.vertices[id].record, g.vertices[id].links = &r, links
	return id
}

// Next returns where a URL leads, as far as is known, and whether that takes a
// click: a page leads to its links, and a redirect to the end of its chain.
func (g *Graph) Next(id ID) (next []ID, click bool) {
	if !g.redirects(id) {
		return g.vertices[id].links, true
	}
	if end, ok := g.follow(id); ok {
		return []ID{end}, false
	}
	return nil, false
}

// Loop returns the URLs that the redirects from id pass through, if they go round for ever.
func (g *Graph) Loop(id ID) (way []ID) {
	for ; g.redirects(id) && len(way) <= transport.MaxRedirects; id = g.vertices[id].links[0] {
		if slices.Contains(way, id) {
			return way
		}
		way = append(way, id)
	}
	return nil
}

func (g *Graph) redirects(id ID) bool {
	r := g.vertices[id].record
	return r != nil && r.Redirect != ""
}

// follow returns the end of the redirects from id. If there are too many, it
// returns id and false.
func (g *Graph) follow(id ID) (end ID, ok bool) {
	end = id
	for range transport.MaxRedirects + 1 {
		if !g.redirects(end) {
			return end, true
		}
		end = g.vertices[end].links[0]
	}
	return id, false
}
