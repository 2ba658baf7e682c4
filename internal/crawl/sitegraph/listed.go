package sitegraph

import (
	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A listing is a page in a sitemap.
type listing struct {
	sitemap string
	page    ID
}

// listings returns the pages in the root's sitemaps, in order.
func (b *builder) listings() (listings []listing) {
	type file struct {
		id      ID
		nesting int
	}
	seen := map[ID]bool{}
	for queue := []file{{b.pages[0].id, 0}}; len(queue) > 0; queue = queue[1:] {
		v := &b.vertices[queue[0].id]
		if v.facts == nil {
			b.truncate(0, b.endedBy)
			continue
		}
		b.truncate(0, v.facts.Truncated)
		_, url := crawlstep.SplitKey(v.key)
		for _, link := range v.links {
			if b.Kind(link) == crawlstep.Page {
				if v.facts.IsSitemap {
					listings = append(listings, listing{url, link})
				}
			} else if nesting, ok := b.Limits.Step(b.Kind(queue[0].id), queue[0].nesting, crawlstep.Sitemap); !ok {
				b.truncate(0, ByDepth)
			} else if !seen[link] {
				seen[link], queue = true, append(queue, file{link, nesting})
			}
		}
	}
	return listings
}

// survey finds the pages that are within the depth limit when a listed one is one
// click from the root. It returns, by ID, whether one of them links a page.
func (b *builder) survey(listings []listing) (linked []bool) {
	if len(listings) == 0 || b.Limits.Depth == 0 {
		return nil
	}
	b.inReach, linked = make([]bool, b.Len()), make([]bool, b.Len())
	var level, next []ID
	reach := func(id ID) {
		if !b.inReach[id] {
			b.inReach[id], next = true, append(next, id)
		}
	}
	for _, start := range b.pages {
		level, b.inReach[start.id] = append(level, start.id), true
	}
	for _, l := range listings {
		reach(b.end(l.page))
	}
	for depth := 0; len(level) > 0; depth++ {
		for _, id := range level {
			for _, link := range b.pageLinks(id) {
				link = b.end(link)
				linked[link] = linked[link] || link != id
				if depth < b.Limits.Depth && b.Kind(link) == crawlstep.Page {
					reach(link)
				}
			}
		}
		level, next = next, nil
	}
	return linked
}

// placeListed puts under the root the listed pages that links have not led to.
// Those that nothing links go first, so that the pages they link keep their places.
func (b *builder) placeListed(listings []listing, linked []bool) {
	rootIsSitemap := b.pages[0].IsSitemap
	isLinked := func(l listing) bool { return linked != nil && linked[b.end(l.page)] }
	adopt := func(l listing) {
		if b.attach(0, l.page) {
			page := &b.pages[len(b.pages)-1]
			// With no start page, being linked at all, or being the home page, is enough.
			excused := rootIsSitemap && (isLinked(l) || weburl.Split(page.URL).Target == "/")
			page.Orphan = !excused && !page.IsBroken() && !b.skipped.has(b.Key(l.page)) // a skipped link is still a link
		}
	}
	for _, l := range listings {
		if rootIsSitemap || !isLinked(l) {
			adopt(l)
		}
	}
	b.expand()
	for _, l := range listings {
		adopt(l) // any that are left are in rings of pages that link only each other
		b.expand()
	}
	for _, l := range listings {
		b.noteLink(l.sitemap, l.page)
	}
}
