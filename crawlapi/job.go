package crawlapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A job is a crawl as a request asks for it, held to the server's limits.
type job struct {
	typed, url string // the start, as it was given and in its normal form
	crawler    urltrack.Crawler
	lowered    []lowering
}

// A lowering is a parameter that asked for more than the server allows.
type lowering struct {
	name           string
	asked, allowed int
}

// parse reads a job from a request's parameters. Its error is a problem.
func (h *Handler) parse(query url.Values, f fields) (job, error) {
	j := job{typed: query.Get("url"), crawler: h.model}
	if strings.TrimSpace(j.typed) == "" {
		return j, badRequest(f["no url"], "Give the address of a site, such as https://example.com.")
	}
	var err error
	if j.url, err = weburl.Parse(j.typed); err != nil {
		return j, badRequest(fmt.Sprintf("%q is not an http or https URL.", weburl.HidePassword(j.typed)),
			"Give the address of a site, such as https://example.com.")
	}
	c, render := &j.crawler, h.canRender() && !h.model.NoRender
	depth := clicks(c.MaxDepth)
	err = cmp.Or(
		j.readLimit(query, f, "depth", 0, &depth),
		j.readLimit(query, f, "max_pages", 1, &c.MaxPages),
		readSwitch(query, "check", &c.Check),
		readSwitch(query, "sitemaps", &c.Sitemaps),
		readSwitch(query, "no_parent", &c.NoParent),
		readSwitch(query, "render", &render),
	)
	c.MaxDepth, c.NoRender = cmp.Or(depth, urltrack.StartPageOnly), !render
	if err == nil && render && !h.canRender() {
		err = badRequest("This server cannot render pages.", "Do without scripts, or start the server with -render.")
	}
	return j, err
}

func (h *Handler) canRender() bool { return h.model.Client.Render != nil }

// clicks returns a MaxDepth as a request gives it, where 0 is the start page alone.
func clicks(maxDepth int) int {
	if maxDepth == urltrack.StartPageOnly {
		return 0
	}
	return maxDepth
}

// readLimit lowers *limit to a parameter's value, if there is one.
func (j *job) readLimit(query url.Values, f fields, name string, least int, limit *int) error {
	text := strings.TrimSpace(query.Get(name))
	if text == "" {
		return nil
	}
	n, err := strconv.Atoi(text)
	switch tooLarge := errors.Is(err, strconv.ErrRange); {
	case err != nil && !tooLarge, n < least && n != urltrack.NoLimit:
		return badRequest(fmt.Sprintf(f["bad value"], f[name], text),
			fmt.Sprintf("Give a whole number from %d, or -1 for no limit.", least))
	case *limit != urltrack.NoLimit && (n == urltrack.NoLimit || n > *limit):
		j.lowered = append(j.lowered, lowering{name, n, *limit})
	default:
		*limit = n
	}
	return nil
}

// readSwitch sets *on from a parameter, if there is one. A bare name turns it on.
func readSwitch(query url.Values, name string, on *bool) error {
	if !query.Has(name) {
		return nil
	}
	switch strings.ToLower(query.Get(name)) {
	case "1", "true", "on", "yes", "":
		*on = true
	case "0", "false", "off", "no":
		*on = false
	default:
		return badRequest(fmt.Sprintf("The %s parameter cannot be %q.", name, query.Get(name)), "Give 1 or 0.")
	}
	return nil
}

// admit takes one of the slots for crawls, which the caller must release.
func (h *Handler) admit() error {
	if !h.slots.TryAcquire(1) {
		return tooBusy(h.maxCrawls())
	}
	return nil
}

// crawl runs a job within the deadline and the memory limit. A crawl that is cut
// short after its start page is no error, as its tree says so.
func (h *Handler) crawl(ctx context.Context, j job) (*urltrack.PageNode, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go h.watchMemory(ctx, stop)
	if h.deadline() > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, h.deadline(), errDeadline)
		defer cancel()
	}
	root, err := j.crawler.Crawl(ctx, j.url)
	if root == nil {
		return nil, h.explain(j, cmp.Or(context.Cause(ctx), err))
	}
	if errors.Is(context.Cause(ctx), errMemory) {
		for page := range root.All() {
			if page.Truncated == urltrack.TruncatedStopped {
				page.Truncated = urltrack.TruncatedMemory
			}
		}
	}
	return root, nil
}
