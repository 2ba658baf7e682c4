// Package sitegraph holds what a crawl has learnt about each URL, and builds the
// page tree from that. It does not care in what order the records came.
package sitegraph

import (
	"hash/maphash"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// An ID numbers the keys of a Graph from 1, in the order they were first met.
type ID int32

// A Graph is a set of records with the links between them. It is not safe for
// concurrent use.
type Graph struct {
	ids       map[keyHash]ID
	vertices  []vertex // by ID
	marks     []mark   // by ID
	bytes     int      // what the keys take up
	skipped   skipSet
	spellings map[ID]string // what to request for a key, as the first link to it had it
	warnings  []string
	scratch   []byte
	starts    []ID // the pages besides the root that are at depth 0
	due       []ID // the checks that may be made at once, and that TakeChecks has not returned
}

// A keyHash stands for its key, as comparing the key itself would cost a read from far away
// in memory for every link. Two of a million keys share one in one crawl of 30 million.
type keyHash uint64

var seed = maphash.MakeSeed()

func hashKey(key string) keyHash { return keyHash(maphash.String(seed, key)) }

// A vertex is a sitemap, or a URL whether it is crawled or only verified.
type vertex struct {
	key     string
	facts   *Facts // from crawling it
	verdict *Facts // from verifying it
	links   []ID   // each once
}

// A mark is the part of a vertex that is read for each link to it. Being small,
// many stay in the processor's cache.
type mark struct {
	redirect ID
	listedBy ID // the last page whose links were seen to hold this one

	kind   crawlstep.Kind // Page or Sitemap
	verify crawlstep.Kind // how to verify it, once something refers to it
	loops  bool
}

// Facts are a record as it is kept. What most pages have is here, with the lists packed.
// A Record that is left with nothing else is shared, as it is large.
type Facts struct {
	*crawlstep.Record
	Title    string
	Modified time.Time
	File     string

	hasAnchors bool
	away       ID
	refs       packedRefs
	anchors    anchorSet
}

var emptyRecord = new(crawlstep.Record)

// keep moves the rest of a record into f, once the graph has taken its links.
func (f *Facts) keep(r crawlstep.Record) {
	f.Title, f.Modified, f.File, f.hasAnchors, f.anchors = r.Title, r.Modified, r.File, r.HasAnchors, newAnchorSet(r.Anchors)
	r.Key, r.Title, r.Modified, r.File, r.HasAnchors = "", "", time.Time{}, "", false
	r.Links, r.Spellings, r.Refs, r.Anchors = nil, nil, nil, nil
	f.Record = emptyRecord
	if !reflect.ValueOf(&r).Elem().IsZero() {
		f.Record = new(r)
	}
}

// IsBroken reports whether the request failed in a way that breaks links to its URL.
func (f *Facts) IsBroken() bool {
	return f.Error != "" && !f.LeftOut && failure.Kind(f.ErrorCause).IsBroken()
}

// Failure returns why the request failed, if it did.
func (f *Facts) Failure() failure.Failure {
	return failure.Failure{Error: f.Error, Cause: failure.Kind(f.ErrorCause), Status: f.Status}
}

// vertexBytes is about what a key costs beyond its text.
const vertexBytes = 128

// New returns an empty Graph.
func New() *Graph {
	return &Graph{ids: map[keyHash]ID{}, spellings: map[ID]string{}, vertices: make([]vertex, 1), marks: make([]mark, 1)}
}

// Len returns one more than the highest ID.
func (g *Graph) Len() int { return len(g.vertices) }

// Key returns the key with an ID.
func (g *Graph) Key(id ID) string { return g.vertices[id].key }

// Spelling returns the URL to request for a key, or "" if that is the key's own.
func (g *Graph) Spelling(id ID) string { return g.spellings[id] }

// Kind returns Page or Sitemap.
func (g *Graph) Kind(id ID) crawlstep.Kind { return g.marks[id].kind }

// ID returns the ID of a page or sitemap, adding it if it is new.
func (g *Graph) ID(key string) ID {
	hash := hashKey(key)
	id, ok := g.ids[hash]
	if !ok {
		id = ID(len(g.vertices))
		g.ids[hash] = id
		kind, _ := crawlstep.SplitKey(key)
		g.vertices, g.marks = append(g.vertices, vertex{key: key}), append(g.marks, mark{kind: kind})
		g.bytes += len(key) + vertexBytes
	}
	return id
}

// idWithin is ID, but returns 0 for a new key once the keys fill maxBytes.
func (g *Graph) idWithin(key string, maxBytes int) ID {
	if g.bytes >= maxBytes {
		return g.ids[hashKey(key)]
	}
	return g.ID(key)
}

// Add takes over a key's record, and returns the ID of its page or sitemap. Once
// the graph's keys fill maxBytes, links to new ones are dropped, and the tree says so.
func (g *Graph) Add(r *crawlstep.Record, maxBytes int) ID {
	facts := &Facts{Record: r}
	defer func() { facts.keep(*r) }()
	for _, skip := range r.Skipped {
		g.skipped.add(skip.URL, skip.Cause)
	}
	unverified := slices.DeleteFunc(r.Skipped, func(skip crawlstep.Skip) bool { return skip.Href == "" })
	r.Skipped = append([]crawlstep.Skip(nil), unverified...)
	if kind, url := crawlstep.SplitKey(r.Key); kind.IsCheck() {
		id := g.ID(url)
		g.addRefs(facts, r.Refs, maxBytes)
		g.vertices[id].verdict = facts
		return id
	}

	id := g.ID(r.Key)
	g.marks[id].loops = r.Loops
	links := make([]ID, 0, min(len(r.Links), 1024))
	if g.marks[id].redirect = 0; r.Redirect != "" {
		target := g.ID(r.Redirect)
		g.marks[id].redirect = target
	}
	for _, key := range r.Links {
		if link := g.idWithin(key, maxBytes); link == 0 {
			facts.Truncated = ByMemory
		} else if g.marks[link].listedBy != id {
			g.marks[link].listedBy = id
			links = append(links, link)
		}
	}
	if r.Away != "" {
		kind, url := crawlstep.SplitKey(r.Away)
		facts.away = g.ID(url)
		g.wantCheck(facts.away, kind)
	}
	g.addRefs(facts, r.Refs, maxBytes)
	for key, spelling := range r.Spellings {
		if to := g.ids[hashKey(key)]; to != 0 && g.spellings[to] == "" {
			g.spellings[to], g.bytes = spelling, g.bytes+len(spelling)
		}
	}
	if r.Warning != "" {
		g.warnings = append(g.warnings, r.Warning)
	}
	g.vertices[id].facts, g.vertices[id].links = facts, links
	return id
}

// wantCheck notes that a URL is to be verified by a request of some kind.
func (g *Graph) wantCheck(id ID, kind crawlstep.Kind) {
	if m := &g.marks[id]; kind > m.verify {
		if m.verify = kind; kind != crawlstep.Inside {
			g.due = append(g.due, id)
		}
	}
}

// TakeChecks returns the URLs that have come to need a check since the last call,
// and whose check need not wait for the pages.
func (g *Graph) TakeChecks() (due []ID) {
	due, g.due = g.due, nil
	return due
}

// CheckKind returns the kind of request that verifies a URL.
func (g *Graph) CheckKind(id ID) crawlstep.Kind { return g.marks[id].verify }

// AdoptVerdict takes the check of a picture or the like for its record as a page, if
// fetching it again would tell no more. It reports whether it did.
func (g *Graph) AdoptVerdict(id ID) bool {
	v := &g.vertices[id]
	if f := v.verdict; f == nil || f.URL != "" || !f.Asset || f.IsUnavailable() {
		return false
	}
	v.facts = v.verdict
	return true
}

// AddStart makes a page one more start of the crawl, and returns its ID.
func (g *Graph) AddStart(job crawlstep.Job) ID {
	id := g.ID(job.Key)
	g.starts, g.spellings[id] = append(g.starts, id), job.URL
	return id
}

// Outcome returns what came of requesting a page and following its redirects, or nil.
func (g *Graph) Outcome(key string) *Facts { return g.vertices[g.end(g.ID(key))].facts }

// Next returns where a key leads, as far as is known, and whether by links: a
// redirect leads to the end of its chain.
func (g *Graph) Next(id ID) (next []ID, byLinks bool) {
	if g.Redirect(id) == 0 {
		return g.vertices[id].links, true
	}
	if end, ok := crawlstep.ChainEnd(id, g.Redirect); ok {
		return []ID{end}, false
	}
	return nil, false
}

// InLoop reports whether a page's link is one of those that seem to loop.
func (g *Graph) InLoop(page, link ID) bool {
	return g.marks[page].loops && crawlstep.InLoop(g.Key(page), g.Key(link))
}

// Redirect returns the page that a page redirects to, or 0.
func (g *Graph) Redirect(id ID) ID { return g.marks[id].redirect }

// end returns where the redirects from a page end, or the page itself if they do not.
func (g *Graph) end(id ID) ID {
	if g.Redirect(id) != 0 {
		id, _ = crawlstep.ChainEnd(id, g.Redirect)
	}
	return id
}

// Unchecked yields the URLs that pages refer to and that have no record of any kind.
func (g *Graph) Unchecked() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := range g.vertices {
			if v := &g.vertices[id]; g.marks[id].verify.IsCheck() && v.facts == nil && v.verdict == nil && !yield(ID(id)) {
				return
			}
		}
	}
}
