package site

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/crawl/trap"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// maxHrefBytes is how much of an href is kept for the report.
const maxHrefBytes = 4096

// A linkReader sorts the links of a scanned page into its record.
type linkReader struct {
	*Site
	*scanner
	record   *crawlstep.Record
	base     string
	noFollow bool

	dir, origin string          // of base
	session     []byte          // a parameter that may be a session id, or nil
	marked      map[string]bool // the URLs of its actions, if the caller chooses the links
	line        int             // of the link being read, in a mounted file
}

// A role says what a crawl does with a URL that a page has.
type role int

const (
	link     role = iota // follow and verify it
	chosen               // follow it, as the caller's Links returned it
	mention              // verify it, if it does not turn out to be a page of the crawl
	resource             // verify it at once
	action               // skip it, as the page marks it as one that does something
)

// readAll reads the page's links. If choose is set, it says which of them are followed.
func (r *linkReader) readAll(ctx context.Context, choose func() []string) error {
	r.dir, r.links, r.refs = weburl.Dir(r.base), r.links[:0], r.refs[:0]
	r.origin = strings.TrimSuffix(r.base, weburl.Split(r.base).Target)
	r.session = trap.SharedSession(r.record.Key, r.outline.Links)
	if r.Check {
		r.hrefs, r.anchors = emptied(r.hrefs), emptied(r.anchors)
	}
	o, ownRole := &r.outline, link
	var choice [][]byte
	if choose != nil {
		ownRole, r.marked = mention, map[string]bool{}
		for _, href := range choose() {
			choice = append(choice, []byte(href))
		}
	}
	for _, list := range [...]struct {
		role  role
		hrefs [][]byte
		lines []int
	}{
		{ownRole, o.Links, o.Lines.Links}, {action, o.Actions, o.Lines.Actions}, {chosen, choice, nil},
		{resource, o.Resources, o.Lines.Resources}, {mention, o.Related, o.Lines.Related},
	} {
		if !r.Check && (list.role == mention || list.role == resource) {
			continue
		}
		for i, href := range list.hrefs {
			if r.mount != nil && i < len(list.lines) {
				r.line = list.lines[i]
			}
			if err := r.read(ctx, href, list.role); err != nil {
				return err
			}
		}
	}
	r.judgeLoop()
	r.record.Links, r.record.Refs = slices.Clone(r.links), slices.Clone(r.refs)
	return nil
}

// emptied returns an empty set, reusing a small one. Clearing a large one for every page would be slow.
func emptied(set map[string]bool) map[string]bool {
	if set == nil || len(set) > 1024 {
		return map[string]bool{}
	}
	clear(set)
	return set
}

func (r *linkReader) read(ctx context.Context, href []byte, role role) error {
	verifies := r.Check && role != chosen
	switch {
	case r.staysOnPage(href):
		if verifies && !r.hasOwnAnchor(href) {
			r.addRef(href, r.record.Key, crawlstep.Page)
		}
		return nil
	case hasOtherScheme(href):
		if verifies && r.wantsOtherScheme(href) {
			r.skip(href, weburl.HidePassword(string(href[:min(len(href), maxURLBytes)])), sitegraph.OtherScheme, true)
		}
		return nil
	case !verifies && r.scope.plainlyOutside(href):
		return nil
	case r.isInRepository() && leavesFolder(r.record.File, href):
		r.skip(href, string(href), sitegraph.AboveFolder, verifies)
		return nil
	}
	to, spelling, err := r.identify(ctx, href)
	if err != nil {
		return err
	}
	if r.isInRepository() && to.kind == crawlstep.Inside && r.mount.IsFolder(to.url) && r.mount.File(to.url) == "" {
		return nil // a repository's viewer lists a folder
	}
	if spelling != "" {
		addSpelling(r.record, to.url, spelling)
	}
	cause := r.causeToSkip(to, role)
	follow := cause == "" && role <= chosen && to.page != ""
	first := to.listedOn != r.pages
	switch {
	case follow && first:
		to.listedOn, r.links = r.pages, append(r.links, to.page)
	case cause != "" && (first || r.line > 0):
		to.listedOn = r.pages
		r.skip(href, to.url, cause, verifies && cause != sitegraph.NoFollow)
	}
	switch {
	case to.tooLong:
		r.record.Truncated = sitegraph.ByURLLength
	case !verifies || cause != "" && cause != sitegraph.NoFollow:
	case to.invalid:
		r.addRef(href, "", crawlstep.Page)
	case follow && to.verify == to.page:
		r.addRef(href, to.page, crawlstep.Page)
	case to.verify != "" && role == resource && to.kind == crawlstep.Inside:
		r.addRef(href, to.verify, crawlstep.Resource)
	case to.verify != "":
		r.addRef(href, to.verify, to.kind)
	}
	return nil
}

// isInRepository reports whether the page is a Markdown file in a mounted folder.
func (r *linkReader) isInRepository() bool { return r.format == markdownPage && r.mount != nil }

// causeToSkip returns why a link is not followed, if that is to be reported.
func (r *linkReader) causeToSkip(to *cached, role role) string {
	switch {
	case role == action && to.kind == crawlstep.Inside:
		if r.marked != nil {
			r.marked[to.url] = true
		}
		return sitegraph.Action
	case role == chosen && r.marked[to.url]:
		return sitegraph.Action
	case role <= chosen && r.noFollow && to.page != "":
		return sitegraph.NoFollow
	}
	return to.cause
}

// skip notes a link that is not followed and, if it was to be verified, where it stands.
func (r *linkReader) skip(href []byte, url, cause string, unverified bool) {
	skip := crawlstep.Skip{URL: url, Cause: cause}
	if unverified {
		skip.Href, skip.Line = string(href[:min(len(href), maxHrefBytes)]), r.line
	}
	r.record.Skipped = append(r.record.Skipped, skip)
}

// staysOnPage reports whether a link is to the page itself, or a place on it.
func (r *linkReader) staysOnPage(href []byte) bool {
	isRoute := r.scope.routes && (bytes.HasPrefix(href, []byte("#/")) || bytes.HasPrefix(href, []byte("#!/")))
	return (len(href) == 0 || href[0] == '#') && !isRoute && r.base == r.record.Key
}

// hasOwnAnchor reports whether a link within the page is sound.
func (r *linkReader) hasOwnAnchor(href []byte) bool {
	if len(r.anchors) == 0 {
		for _, anchor := range r.record.Anchors {
			r.anchors[anchor] = true
		}
	}
	return len(href) == 0 || r.anchors[string(href[1:])]
}

// addRef adds a reference to verify. One that is repeated is added once, unless its lines are known.
func (r *linkReader) addRef(href []byte, url string, kind crawlstep.Kind) {
	href = href[:min(len(href), maxHrefBytes)]
	if r.line == 0 && r.hrefs[string(href)] {
		return
	}
	ref := crawlstep.Ref{Href: string(href), URL: url, Kind: kind, Line: r.line}
	if r.refs = append(r.refs, ref); r.line == 0 {
		r.hrefs[ref.Href] = true
	}
}

// identify classifies a link. If it has a session id, the target is that of the
// link without it, and spelling is the URL to request.
func (r *linkReader) identify(ctx context.Context, href []byte) (to *cached, spelling string, err error) {
	if to, err = r.resolve(ctx, href); err != nil {
		return nil, "", err
	}
	spelling = to.spelling
	if r.session != nil && to.page != "" && bytes.Contains(href, r.session) {
		spelling = cmp.Or(spelling, to.url)
		to, err = r.resolve(ctx, trap.WithoutParam(href, r.session))
	}
	return to, spelling, err
}

func addSpelling(record *crawlstep.Record, key, spelling string) {
	if record.Spellings == nil {
		record.Spellings = map[string]string{}
	}
	record.Spellings[key] = spelling
}

// resolve classifies a link, which most often another page has had too.
func (r *linkReader) resolve(ctx context.Context, href []byte) (*cached, error) {
	if hash := bytes.IndexByte(href, '#'); hash >= 0 && !r.scope.routes {
		href = href[:hash]
		if hash == 0 || href[hash-1] <= ' ' { // here the "#" bears on the rest
			href = href[:hash+1]
		}
	}
	r.key = append(append(append(r.key[:0], r.partOfBaseFor(href)...), '\n'), href...)
	if to := r.cache.get(r.key); to != nil {
		return to, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.cache.put(r.key, r.classify(ctx, weburl.Resolve(r.base, string(href)))), nil
}

// partOfBaseFor returns as much of the base as the meaning of a link depends on.
func (r *linkReader) partOfBaseFor(href []byte) string {
	switch {
	case bytes.HasPrefix(href, []byte("https://")) || bytes.HasPrefix(href, []byte("http://")):
		return ""
	case len(href) == 0 || href[0] <= '#' || href[0] == '?' || !weburl.IsWeb(r.base):
		return r.base
	case href[0] == '/':
		return r.origin
	case bytes.IndexByte(href, ':') < 0:
		return r.dir
	}
	return r.base
}

// judgeLoop marks a page whose links seem to loop, and skips them if that is beyond doubt.
func (r *linkReader) judgeLoop() {
	dir := weburl.Dir(r.record.Key)
	var endless bool
	if r.record.Loops, endless = r.loops.Judge(dir, r.record.Title, r.links); !endless {
		return
	}
	for _, link := range r.links {
		if trap.Descends(dir, link) {
			r.record.Skipped = append(r.record.Skipped, crawlstep.Skip{URL: link, Cause: sitegraph.Trap})
		}
	}
	r.links = slices.DeleteFunc(r.links, func(link string) bool { return trap.Descends(dir, link) })
	r.refs = slices.DeleteFunc(r.refs, func(ref crawlstep.Ref) bool { return trap.Descends(dir, ref.URL) })
}
