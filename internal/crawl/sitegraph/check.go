package sitegraph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Link is urltrack.BrokenLink, which documents it.
type Link = struct {
	Href, URL, Error, Cause string
	Status, Line            int
}

func newLink(href, url string, line int, why failure.Failure) Link {
	return Link{Href: href, URL: url, Error: why.Error, Cause: string(why.Cause), Status: why.Status, Line: line}
}

// maxUnreached is how many links to pages that the crawl did not get to are listed in
// full. After that, each such URL is listed on one page alone.
const maxUnreached = 100_000

// Findings are the links of one page or style sheet that are not known to be sound.
type Findings struct{ Broken, Unverified []Link }

type verdict int

const (
	sound verdict = iota // or else left out by the caller's wish
	broken
	unverified
)

// checkLinks judges the links of each page, and of the style sheets that those load.
// A sheet with findings gets a place under the first page that loads it.
func (b *builder) checkLinks() {
	b.sheets, b.unreached = map[*Facts]bool{}, make([]bool, b.Len())
	for _, page := range b.pages {
		if page.Asset {
			b.sheets[page.Facts] = true
		}
	}
	for i := range len(b.pages) {
		findings, sheets := b.judgeAll(b.pages[i].Facts)
		b.pages[i].Findings = findings
		for ; len(sheets) > 0; sheets = sheets[1:] {
			sheet := b.outcome(sheets[0])
			findings, imported := b.judgeAll(sheet)
			if sheets = append(sheets, imported...); findings.Broken != nil || findings.Unverified != nil {
				b.pages = append(b.pages, Page{Facts: sheet, URL: cmp.Or(sheet.URL, b.Key(sheets[0])), Parent: i, Findings: findings})
			}
		}
	}
}

// judgeAll returns the findings of a page or sheet, and the sheets that it is the first to load.
func (b *builder) judgeAll(page *Facts) (f Findings, sheets []ID) {
	for ref := range page.refs.all() {
		target := b.outcome(ref.target)
		if target != nil && target.Asset && len(target.refs)+len(target.Skipped) > 0 && !b.sheets[target] {
			b.sheets[target], sheets = true, append(sheets, ref.target)
		}
		verdict, why := b.judge(ref, target)
		if verdict == sound {
			continue
		}
		url := b.Key(ref.target)
		link := newLink(string(ref.head)+url[len(url)-ref.shared:]+string(ref.fragment), url, ref.line, why)
		if why.Cause == failure.NoFragment {
			link.URL += strings.TrimSpace(string(ref.fragment))
		}
		if verdict == broken {
			f.Broken = append(f.Broken, link)
		} else if target != nil || b.listsUnreached(ref.target) {
			f.Unverified = append(f.Unverified, link)
		}
	}
	for _, skip := range page.Skipped {
		if why := whyUnverified[skip.Cause]; why != nil && b.outcome(b.ids[hashKey(skip.URL)]) == nil {
			f.Unverified = append(f.Unverified, newLink(skip.Href, skip.URL, skip.Line, failure.Of(why)))
		}
	}
	return Findings{inOrder(f.Broken), inOrder(f.Unverified)}, sheets
}

// inOrder sorts links by their lines, if they have any, and drops repeats within a line.
func inOrder(links []Link) []Link {
	slices.SortStableFunc(links, func(a, b Link) int { return a.Line - b.Line })
	return slices.Compact(links)
}

func (b *builder) listsUnreached(id ID) bool {
	wasListed := b.unreached[id]
	b.unreached[id], b.unreachedLinks = true, b.unreachedLinks+1
	return !wasListed || b.unreachedLinks <= maxUnreached
}

// judge gives the verdict on a reference, from the outcome of its target.
func (b *builder) judge(ref ref, target *Facts) (verdict, failure.Failure) {
	switch {
	case ref.target == 0:
		return broken, failure.Failure{Error: "not a valid URL", Cause: failure.InvalidURL}
	case target == nil:
		b.skips.add(b.Key(ref.target), Unverified)
		return unverified, b.notReached
	case target.Redirect != "":
		return broken, failure.Of(failure.Redirects)
	case target.IsBroken():
		return broken, target.Failure()
	case target.Error != "" && target.ErrorCause != string(failure.TooLarge) && target.ErrorCause != string(failure.Counter):
		b.skips.add(b.Key(ref.target), Unverified)
		return unverified, target.Failure()
	case target.LeftOut:
		b.skips.add(b.Key(ref.target), target.Cause)
		if why := whyUnverified[target.Cause]; why != nil {
			return unverified, failure.Of(why)
		}
	case target.hasAnchors && b.lacksAnchor(ref, target):
		return broken, failure.Of(failure.NoFragment)
	}
	return sound, failure.Failure{}
}

// lacksAnchor reports whether a link's fragment, or that of a redirect on its way, leads nowhere.
func (b *builder) lacksAnchor(ref ref, target *Facts) bool {
	if len(ref.fragment) == 0 {
		return false
	}
	fragment := string(ref.fragment)
	for id := ref.target; b.Redirect(id) != 0; id = b.Redirect(id) {
		fragment = cmp.Or(b.vertices[id].facts.Fragment, fragment)
	}
	fragment = cmp.Or(target.Fragment, fragment)
	return !weburl.FindsAnchor(fragment, target.anchors.has) && b.Verifies(b.Key(ref.target)+string(ref.fragment))
}

// outcome returns what came of requesting a URL and following its redirects, or
// nil if that was not done.
func (g *Graph) outcome(id ID) *Facts {
	v := &g.vertices[g.end(id)]
	if v.facts != nil && v.facts.away != 0 {
		v = &g.vertices[g.end(v.facts.away)]
	}
	return cmp.Or(v.facts, v.verdict)
}
