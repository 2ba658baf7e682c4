package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/sitemap"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var errElsewhere = errors.New("it is on another site")

// addSitemaps links from the root the sitemaps that robots.txt names, or else the usual one.
func (s *Site) addSitemaps(ctx context.Context, root *crawlstep.Record) {
	if s.mount != nil { // its folder is listed whole
		return
	}
	rules, _ := s.robotsFile(ctx, root.Key) // without it there is still the usual one
	origin := s.scope.root.Origin()
	if s.addFiles(root, origin+"/", rules.Sitemaps) == 0 {
		root.Links = append(root.Links, crawlstep.Sitemap.Key(origin+"/sitemap.xml"))
	}
}

// addFiles links from a record those of some sitemaps that are on the site, and returns how many.
func (s *Site) addFiles(record *crawlstep.Record, base string, urls []string) (added int) {
	for _, written := range urls {
		if u := s.scope.fold(weburl.Resolve(base, written)); u != "" && len(u) <= maxURLBytes {
			record.Links = append(record.Links, crawlstep.Sitemap.Key(u))
			added++
		} else if record.Warning == "" {
			record.Warning = notRead(fmt.Sprintf("%.200s", weburl.HidePassword(written)), errElsewhere)
		}
	}
	return added
}

func notRead(u string, why error) string {
	return fmt.Sprintf("the sitemap %s was not read: %v", u, why)
}

// fetchSitemap is Fetch for a sitemap. One that cannot be read gives a warning.
func (s *Site) fetchSitemap(ctx context.Context, u string) (crawlstep.Record, error) {
	if s.mount != nil && s.mount.IsFolder(u) {
		return s.listFolder(ctx, u)
	}
	permit := func(target string) (string, error) {
		if s.isOutside(target) {
			return "", errElsewhere
		}
		rules, err := s.robots(ctx, target)
		if err == nil && (!allows(rules, target) || s.isAction(target)) {
			err = failure.Disallowed
		}
		return target, err
	}
	var resp *transport.Response
	_, err := permit(u)
	if err == nil {
		rules, _ := s.robots(ctx, u)
		resp, err = s.visit.Get(ctx, transport.Request{URL: u, Gap: rules.Delay, Prefix: sitemap.MaxBytes + 1, Redirect: permit})
	}
	switch {
	case transport.IsHostPaused(err):
		return crawlstep.Record{}, err
	case failure.Of(err).Status == http.StatusNotFound:
		return crawlstep.Record{Warning: fmt.Sprintf("there is no sitemap at %s: %v", u, failure.WithoutURL(err))}, nil
	case err != nil:
		return crawlstep.Record{Warning: notRead(u, failure.WithoutURL(err))}, nil
	}
	defer resp.Release()
	file, err := sitemap.Parse(resp.Body)
	return s.sitemapRecord(ctx, u, file, err), nil
}

// sitemapRecord returns the record, without its key, of what sitemap.Parse gave.
func (s *Site) sitemapRecord(ctx context.Context, u string, file sitemap.File, err error) crawlstep.Record {
	record := crawlstep.Record{IsSitemap: true, Asset: true}
	if err != nil {
		record.Warning = notRead(u, err)
	} else if bare := file.Entries - len(file.URLs); bare > 0 && !file.IsCut {
		record.Warning = fmt.Sprintf("%d of the %d entries of the sitemap %s have no URL in <loc>", bare, file.Entries, u)
	} else if file.IsCut {
		record.Warning = fmt.Sprintf("the sitemap %s lists over 50,000 URLs, the protocol's limit, and the rest were not read", u)
	}
	if file.IsIndex {
		s.addFiles(&record, u, file.URLs)
		return record
	}
	onSite := false
	for _, written := range file.URLs {
		link := weburl.Resolve(u, written)
		if s.isOutside(link) {
			continue
		}
		onSite = true
		switch t := s.classify(ctx, link); {
		case t.page != "":
			record.Links = append(record.Links, t.page)
			if t.spelling != "" {
				addSpelling(&record, t.page, t.spelling)
			}
		case t.tooLong:
			record.Truncated = sitegraph.ByURLLength
		case t.cause != "":
			record.Skipped = append(record.Skipped, crawlstep.Skip{URL: t.url, Cause: t.cause})
		}
	}
	if len(file.URLs) > 0 && !onSite {
		record.Warning = fmt.Sprintf("the sitemap %s lists only pages of other sites, such as %.200s", u, weburl.HidePassword(file.URLs[0]))
	}
	return record
}

// readStartSitemap returns the root's record if the start URL is a sitemap. If it
// is some other file, the answer is left as if its body had been refused.
func (s *Site) readStartSitemap(ctx context.Context, root string, resp *transport.Response) (crawlstep.Record, bool) {
	isPage := s.formatOf(root, resp.Header.Get("Content-Type")) != other
	if resp.Refused || isPage && !namedLikeSitemap(root) && !sitemap.HasRootElement(resp.Body) {
		return crawlstep.Record{}, false
	}
	file, err := sitemap.Parse(resp.Body)
	if meant := !isPage && strings.Contains(root, "sitemap"); !meant && errors.Is(err, sitemap.ErrNotSitemap) {
		resp.Refused = !isPage
		return crawlstep.Record{}, false
	}
	record := s.sitemapRecord(ctx, root, file, err)
	record.Key = root
	return record, true
}

// mayBeSitemap reports whether a start URL's body is worth reading as a sitemap.
func mayBeSitemap(u, contentType string) bool {
	t := htmlscan.MediaType(contentType)
	return namedLikeSitemap(u) || slices.Contains([]string{"application/xml", "text/xml", "application/rss+xml", "application/atom+xml"}, t)
}

func namedLikeSitemap(u string) bool {
	name := strings.ToLower(path.Base(weburl.Std(u).Path))
	plain := strings.TrimSuffix(name, ".gz")
	return path.Ext(plain) == ".xml" || path.Ext(plain) == ".txt" || plain != name && strings.Contains(name, "sitemap")
}
