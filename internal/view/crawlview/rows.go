package crawlview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// smallTree is the number of pages up to which every branch starts unfolded.
	smallTree = 60
	// fewReferrers is the number of pages up to which those of a broken link start unfolded.
	fewReferrers = 3
)

// A brokenTarget is a URL that leads nowhere, or an href that is no URL.
type brokenTarget struct {
	url       string
	failure   failure.Failure
	referrers []referrer
}

// A referrer is a page that holds a broken link, and the link as written.
type referrer struct{ page, href string }

// brokenTargets groups the [BrokenLinks] by where they lead, and counts them.
func brokenTargets(root *urltrack.PageNode) (targets []*brokenTarget, places int) {
	byURL := map[string]*brokenTarget{}
	for page, link := range BrokenLinks(root) {
		url := cmp.Or(link.URL, link.Href)
		target := byURL[url]
		if target == nil {
			target = &brokenTarget{url: url, failure: failure.Failure{Error: link.Error, Cause: failure.Kind(link.Cause)}}
			byURL[url], targets = target, append(targets, target)
		}
		target.referrers = append(target.referrers, referrer{page, link.Href})
		places++
	}
	return targets, places
}

func (v *crawlView) writeBroken(out io.Writer, root *urltrack.PageNode) {
	if len(v.Broken) == 0 {
		return
	}
	titles := make(map[string]string, v.Pages)
	for page := range root.All() {
		titles[page.URL] = page.Title
	}
	webpage.WriteList(out, "list broken", "more broken link", len(v.Broken), func(i int) {
		target := v.Broken[i]
		label := webpage.Anchor(target.url, v.short(target.url)) + " " + webpage.Failure(target.failure)
		if n := len(target.referrers); n > 1 {
			label += " " + webpage.Styled("below", "in "+webpage.Count(n, "place"))
		}
		fmt.Fprint(out, webpage.OpenBranch(len(target.referrers) <= fewReferrers, label))
		for _, r := range target.referrers {
			fmt.Fprint(out, "<li>on "+v.name(r.page, titles[r.page]))
			if r.href != target.url {
				fmt.Fprint(out, " as <code>"+webpage.Text(r.href)+"</code>")
			}
			fmt.Fprint(out, "\n")
		}
		fmt.Fprint(out, webpage.CloseBranch)
	})
}

func (v *crawlView) writeTree(out io.Writer, root *urltrack.PageNode) {
	below := pagesBelow(root)
	for s := range Walk(root) {
		label := v.name(s.URL, s.Title) + v.tags(s)
		// Browsers nest only so deep, so the deepest pages form one flat list.
		if len(s.Nodes) == 0 || s.Depth >= MaxIndent {
			fmt.Fprint(out, "<li>"+label+"</li>\n")
		} else {
			if n := below[s.PageNode]; n > 0 {
				label += " " + webpage.Styled("below", webpage.Count(n, "page")+" below")
			}
			fmt.Fprint(out, webpage.OpenBranch(s.Depth == 0 || v.Pages <= smallTree, label))
		}
		fmt.Fprint(out, strings.Repeat(webpage.CloseBranch, min(s.Depth, MaxIndent)-min(s.Depth-s.Closes, MaxIndent)))
	}
}

// pagesBelow returns for each branch how many pages it holds, without those that failed.
func pagesBelow(root *urltrack.PageNode) map[*urltrack.PageNode]int {
	below := map[*urltrack.PageNode]int{}
	for _, page := range slices.Backward(slices.Collect(root.All())) {
		for _, child := range page.Nodes {
			if below[page] += below[child]; !child.Failed() {
				below[page]++
			}
		}
	}
	return below
}

// tags returns what there is to say about a page besides its name.
func (v *crawlView) tags(s Step) string {
	var tags strings.Builder
	tag := func(class, text string) { tags.WriteString(" " + webpage.Styled(class, text)) }
	if s.Depth > MaxIndent {
		tag("tag", fmt.Sprint("depth ", s.Depth))
	}
	if s.Error != "" {
		tag("tag bad", webpage.Cause(failure.Failure{Error: s.Error, Cause: failure.Kind(s.Cause)}))
	}
	if len(s.Broken) > 0 {
		tag("tag bad", webpage.Count(len(s.Broken), "broken link"))
	}
	if s.Orphan {
		tag("tag warn", "orphan")
	}
	if s.Truncated != "" && len(s.Nodes) == 0 {
		tag("tag warn", "links not followed")
	}
	if s.NoIndex {
		tag("tag", "noindex")
	}
	if s.Canonical != "" {
		tag("tag", "canonical: "+v.short(s.Canonical))
	}
	if n := len(s.RedirectedFrom); n == 1 {
		tag("tag", "redirected from "+v.short(s.RedirectedFrom[0]))
	} else if n > 1 {
		tag("tag", fmt.Sprintf("redirected from %s and %d more", v.short(s.RedirectedFrom[0]), n-1))
	}
	if len(s.Counts) > 0 {
		for name, count := range s.Counts.Sorted() {
			tag("tag", fmt.Sprintf("%s: %d", name, count))
		}
	}
	return tags.String()
}
