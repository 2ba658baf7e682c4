package site

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/web/sitemap"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// listFolder returns the record, without its key, of a mounted folder. It lists the
// pages below it as a sitemap would, so that those which nothing links are read too.
func (s *Site) listFolder(ctx context.Context, u string) (crawlstep.Record, error) {
	urls, err := s.mount.Pages(u)
	if err != nil {
		return crawlstep.Record{}, err
	}
	return s.sitemapRecord(ctx, u, sitemap.File{URLs: urls}, nil), nil
}

// startAtListing is Start for a mounted folder that has no index page.
func (s *Site) startAtListing(ctx context.Context, u string) ([]crawlstep.Record, error) {
	u = strings.TrimSuffix(u, "/") + "/"
	s.setRoot(u)
	record, err := s.listFolder(ctx, u)
	if err != nil {
		return nil, err
	}
	record.Key = crawlstep.Sitemap.Key(u)
	return []crawlstep.Record{record}, nil
}

// whyUnmounted returns the cause for a URL that is on the mount's host, and not under its base.
func (s *Site) whyUnmounted(u string) string {
	if path := weburl.Split(u).Target[1:]; path != "" && s.mount.File(s.mount.Base+path) != "" {
		return sitegraph.LacksBase
	}
	return sitegraph.OutsideBase
}

// leavesFolder reports whether a link in a mounted Markdown file climbs above the
// top folder. A browser would stop there, but a repository's viewer does not.
func leavesFolder(file string, href []byte) bool {
	return bytes.HasPrefix(href, []byte(".")) && strings.HasPrefix(path.Join(path.Dir(file), string(href))+"/", "../")
}
