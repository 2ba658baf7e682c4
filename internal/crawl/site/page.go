package site

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/robots"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const maxTitleBytes = 2048

// read adds to records that of a page that answered, and shows the page to the hooks.
func (s *Site) read(
	ctx context.Context, records []crawlstep.Record, job crawlstep.Job, resp *transport.Response,
) ([]crawlstep.Record, error) {
	records = put(records, crawlstep.Record{Key: job.Key})
	record := &records[len(records)-1]
	record.URL = s.shownURL(job)
	var hooks Hooks
	err := s.withScanner(ctx, resp, func(sc *scanner) error {
		links := s.describe(record, resp, sc)
		if sc.format.isPage() && s.Open != nil {
			shown := *resp
			shown.URL = cmp.Or(record.URL, job.Key)
			hooks = s.Open(Page{&shown, job, record, s.resolveLink})
		}
		err := links.readAll(ctx, hooks.Links)
		if len(record.Links) == 0 && sc.isShell(resp) {
			record.Cause = sitegraph.Scripts
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if hooks.Count != nil {
		if counts, err := hooks.Count(); err != nil {
			setFailure(record, fmt.Errorf("%w: %w", failure.Counter, err))
		} else {
			record.Counts = counts
		}
	}
	if hooks.OnPage != nil {
		err = hooks.OnPage()
	}
	return records, err
}

// shownURL returns the URL that was requested for a job, if the tree is to show that in
// place of its key. It is when the key lacks a parameter that was only guessed to be a session id.
func (s *Site) shownURL(job crawlstep.Job) string {
	if job.URL == "" {
		return ""
	}
	shown := withoutSession(job.URL)
	for cookie := range strings.SplitSeq(s.visit.Cookies(job.URL), "; ") {
		if _, value, _ := strings.Cut(cookie, "="); len(value) >= 16 && strings.Contains(shown, value) {
			return "" // so the guess was right
		}
	}
	if shown == job.Key {
		return ""
	}
	return shown
}

// describe records what a scanned answer says of itself, and returns the reader of its links.
func (s *Site) describe(record *crawlstep.Record, resp *transport.Response, sc *scanner) linkReader {
	base := weburl.Base(resp.URL, sc.outline.Base)
	directives := s.directives(resp.Header, sc.outline.Metas)

	record.Title, record.NoIndex = sc.outline.Title, directives.NoIndex
	if len(record.Title) > maxTitleBytes {
		record.Title = strings.ToValidUTF8(record.Title[:maxTitleBytes], "") + "…"
	}
	record.Asset = !sc.format.isPage() && !isDocument(resp.Header.Get("Content-Type"), record.Key)
	if s.mount != nil {
		record.File = s.mount.File(resp.URL)
	}
	if modified := resp.Header.Get("Last-Modified"); modified != "" {
		record.Modified, _ = http.ParseTime(modified) // a bad date is no date
	}
	if canonical := s.canonical(resp, base, sc.outline.Canonical); canonical != record.Key {
		record.Canonical = canonical
	}
	for _, missing := range resp.Missing {
		record.Missing = append(record.Missing, missing.Error())
	}
	if sc.fault != nil {
		setFailure(record, sc.fault)
	} else if s.Check && sc.format.isPage() {
		sc.addAnchors(record, resp)
	}
	urls := len(sc.outline.Links) + len(sc.outline.Actions) + len(sc.outline.Resources)
	record.Linkless = s.Check && sc.fault == nil && urls == 0
	if header := resp.Header["Refresh"]; header != nil {
		refresh, _ := htmlscan.ParseRefresh([]byte(header[0]))
		if next := weburl.Resolve(resp.URL, refresh.Target); refresh.Target != "" && next != "" {
			sc.outline.Links = slices.Insert(sc.outline.Links, 0, []byte(next))
		}
	}
	return linkReader{Site: s, scanner: sc, record: record, base: base, noFollow: directives.NoFollow && s.obeysRobots(resp.URL)}
}

func (s *Site) directives(header http.Header, metas []htmlscan.Meta) (d robots.Directives) {
	for _, value := range header["X-Robots-Tag"] {
		d.AddHeader(value, s.agent)
	}
	for _, meta := range metas {
		d.AddMeta(meta.Name, meta.Content, s.agent)
	}
	return d
}

var canonicalHeader = lazy.Regexp(`(?i)<([^>]*)>[^<]*;\s*rel="?canonical\b`)

// canonical returns the URL that a page names as its own, by a tag or a header, or "".
func (s *Site) canonical(resp *transport.Response, base string, tag []byte) string {
	var u string
	if hasOtherScheme(tag) {
		return ""
	} else if tag != nil {
		u = weburl.Resolve(base, string(tag))
	} else if m := canonicalHeader().FindStringSubmatch(strings.Join(resp.Header["Link"], ",")); m != nil {
		u = weburl.Resolve(resp.URL, m[1])
	}
	if !weburl.IsWeb(u) || len(u) > maxURLBytes {
		return ""
	}
	return cmp.Or(s.scope.fold(u), withoutSession(s.scope.tidy(u)))
}

// These are the types, and the endings of names, of the files besides HTML that
// people read and search engines list.
var (
	documentType = lazy.Regexp(`^text/(plain|markdown|csv|rtf|x-rst)$|^application/(pdf|postscript|rtf|msword|epub\+zip|` +
		`vnd\.(ms-(word|excel|powerpoint)|openxmlformats-officedocument|oasis\.opendocument).*)$`)
	documentName = lazy.Regexp(`(?i)^\.(pdf|ps|rtf|docx?|xlsx?|pptx?|od[tsp]|epub|txt|md|csv)$`)
	assetName    = lazy.Regexp(`(?i)^\.(zip|gz|tgz|bz2|xz|zst|7z|rar|tar|iso|exe|dmg|deb|rpm|` +
		`png|jpe?g|gif|svg|webp|avif|ico|mp[34]|webm|ogg|wav|mov|css|js)$`)
)

// isDocument judges a file by its type or, if that says nothing, by its name.
func isDocument(contentType, u string) bool {
	if t := htmlscan.MediaType(contentType); t != "application/octet-stream" {
		return documentType().MatchString(t)
	}
	return documentName().MatchString(path.Ext(weburl.Std(u).Path))
}

// namedLikeAsset judges a URL that gave no answer to judge it by.
func namedLikeAsset(u string) bool { return assetName().MatchString(path.Ext(weburl.Std(u).Path)) }
