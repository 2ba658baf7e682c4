package crawlview

import (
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

// maxReferrers is the most places that are shown for an unverified URL.
const maxReferrers = 100

// writeTargets writes a list of URLs, each with up to most of the places that link it.
func (v *crawlView) writeTargets(out io.Writer, class string, targets []*Target, most int) {
	webpage.WriteList(out, "list "+class, "more "+class+" link", len(targets), func(i int) {
		target := targets[i]
		label := webpage.Anchor(target.URL, v.short(target.URL)) + " " + webpage.Failure(target.Failure)
		if n := len(target.Links); n > 1 {
			label += " " + webpage.Styled("below", "in "+webpage.Count(n, "place"))
		}
		fmt.Fprint(out, webpage.OpenBranch(len(target.Links) <= fewReferrers, label))
		for _, link := range target.Links[:min(len(target.Links), most)] {
			if link.Page.File != "" {
				fmt.Fprint(out, "<li>in "+webpage.Text(link.Place()))
			} else {
				fmt.Fprint(out, "<li>on "+v.name(link.Page.URL, link.Page.Title))
			}
			if link.Href != target.URL {
				fmt.Fprint(out, " as <code>"+webpage.Text(link.Href)+"</code>")
			}
			fmt.Fprint(out, "\n")
		}
		if more := len(target.Links) - most; more > 0 {
			fmt.Fprint(out, "<li>and in "+webpage.Count(more, "more place")+", which the JSON lists\n")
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
	if why := webpage.Cause(failure.Failure{Error: s.Error, Cause: failure.Kind(s.Cause)}); s.Failed() {
		tag("tag bad", why)
	} else if s.Error != "" {
		tag("tag warn", why)
	}
	if s.Depth > 0 { // the root's are at the top of the page
		for _, warning := range s.Warnings {
			tag("tag warn", warning)
		}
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
