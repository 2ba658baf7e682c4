package crawlapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
	"github.com/urltrack/urltrack/report"
)

// Why the server ended a crawl.
var (
	errMemory   = errors.New("the server is short of memory")
	errDeadline = errors.New("the deadline has passed")
	errStopped  = errors.New("stopped from the form")
)

// A problem is a failure in plain words: what happened, and what to do next.
type problem struct {
	Status     int
	What, Next string
	Title      string // of the form's page; the default is "Crawl failed"
	Instead    string // a URL that is likely to work
	cause      error
}

func (p problem) Error() string { return strings.TrimSpace(p.What + " " + p.Next) }

// problemOf returns the problem that err is.
func problemOf(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	return problem{Status: http.StatusInternalServerError, What: webpage.Sentence(err.Error())}
}

func badRequest(what, next string) problem {
	return problem{Status: http.StatusBadRequest, Title: "Check the form", What: what, Next: next}
}

func tooBusy(crawls int) problem {
	what := "The server is busy with " + webpage.Count(crawls, "crawl") + " already."
	return problem{Status: http.StatusTooManyRequests, What: what, Next: "Try again shortly."}
}

func (p problem) writeHeader(w http.ResponseWriter) {
	if p.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "5")
	}
	w.WriteHeader(p.Status)
}

func (p problem) writeJSON(w http.ResponseWriter) {
	body := struct {
		Error string `json:"error"`
		Cause string `json:"cause,omitempty"`
	}{Error: p.Error()}
	if p.cause != nil {
		body.Cause = p.cause.Error()
	}
	w.Header().Set("Content-Type", "application/json")
	p.writeHeader(w)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}

const (
	checkAddress = "Check the address, and that the site is running."
	tryLater     = "Check that the site opens in a browser, or try again later."
	mendTrust    = "Mend the certificate, or crawl the site over http if it offers that."
)

var nextSteps = map[failure.Kind]string{
	failure.Refused:               checkAddress,
	failure.NoSuchHost:            "Check the spelling of the address.",
	failure.Lookup:                "Check the spelling of the address, or try again later.",
	failure.Unreachable:           checkAddress,
	failure.Timeout:               tryLater,
	failure.HungUp:                tryLater,
	failure.NotHTTPS:              "Put http:// in front of the address.",
	failure.NotHTTP:               "Check the address and its port.",
	failure.CertificateExpired:    mendTrust,
	failure.CertificateIncomplete: "Have the server send its whole chain, or start this server with -ca.",
	failure.CertificateName:       "Check the address, or mend the certificate.",
	failure.CertificateUntrusted:  "Have the machine that crawls trust its issuer, or crawl the site over http if it offers that.",
}

// explain puts into words why a crawl has no start page.
func (h *Handler) explain(j job, err error) problem {
	start := weburl.Split(j.url)
	p := problem{Status: http.StatusBadGateway, cause: err}
	var redirected string
	if failed, ok := errors.AsType[*url.Error](err); ok && failed != err { //nolint:errorlint // only a redirect wraps it
		start, err, redirected = weburl.Split(failed.URL), failed, "The start page redirects to "+failed.URL+". "
	}
	status, answered := errors.AsType[*urltrack.StatusError](err)
	switch f := failure.Of(err); {
	case errors.Is(err, errMemory):
		p.Status, p.What, p.Next = http.StatusServiceUnavailable, "The server is short of memory.", "Try again shortly."
	case errors.Is(err, errStopped), errors.Is(err, context.Canceled): // the latter at shutdown
		p.Status = http.StatusServiceUnavailable
		p.What, p.Next = "The crawl was stopped before the start page arrived.", "Start it again when you are ready."
	case errors.Is(err, errDeadline):
		p.What, p.Next = fmt.Sprintf("The start page did not arrive within the deadline of %s.", webpage.Duration(h.deadline())), tryLater
	case errors.Is(err, urltrack.ErrInvalidURL):
		p.Status, p.What, p.Next = http.StatusBadRequest, webpage.Sentence(err.Error()), "Check the address."
	case errors.Is(err, urltrack.ErrPrivateAddress):
		p.Status, p.What = http.StatusForbidden, start.Host+" is or leads to a private address, which this server does not crawl."
		p.Next = "If the server is yours, -allow-private or ReachAny permits it."
	case errors.Is(err, urltrack.ErrDisallowed):
		p.Status, p.What = http.StatusForbidden, "The site's robots.txt forbids crawling that page."
		p.Next = "If the site is yours, allow it there, or start the server with -ignore-robots."
	case errors.Is(err, urltrack.ErrRateLimited):
		p.What, p.Next = start.Host+" is refusing requests for now.", "Try again later."
	case answered && f.Cause != failure.Proxy:
		p.What, p.Next = explainStatus(status.Status, f.Cause == failure.RobotsFile)
	case webpage.NetworkErrors[f.Cause] != "":
		p.What, p.Next = fmt.Sprintf("%s (%s).", webpage.Cause(f), start.Host), nextSteps[f.Cause]
		assumedHTTPS := !strings.Contains(j.typed, "://")
		if redirected == "" && (f.Cause == failure.NotHTTPS || f.Cause == failure.Refused && assumedHTTPS) {
			p.Instead = "http" + strings.TrimPrefix(weburl.Redact(j.url), start.Scheme)
		}
	default:
		p.What, p.Next = "The start page could not be crawled: "+f.Error+".", "Check the address, and that it opens in a browser."
	}
	p.What = redirected + p.What
	return p
}

func explainStatus(status int, ofRobots bool) (what, next string) {
	answer := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	switch {
	case ofRobots:
		return "The site answers " + answer + " for its robots.txt, and nothing may be crawled without that.", tryLater
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "The site refuses the start page (" + answer + ").",
			"It may need a sign-in, or turn crawlers away. Start from a page that is open to all."
	case status < http.StatusInternalServerError:
		return "The site has no page at that address (" + answer + ").", "Check the address, or start from the site's home page."
	}
	return "The site failed to give the start page (" + answer + ").", tryLater
}

// refusedSitemap returns the problem if err is why a sitemap was not begun. Any other
// error in writing a result means that the caller has gone.
func refusedSitemap(err error) (problem, bool) {
	switch {
	case errors.Is(err, report.ErrSitemapTooLarge):
		return badRequest(webpage.Sentence(err.Error()),
			"Crawl fewer pages, or use the crawler command, whose -o DIR writes several with an index."), true
	case errors.Is(err, report.ErrEmptySitemap):
		what := webpage.Sentence(err.Error())
		return problem{Status: http.StatusUnprocessableEntity, What: what, Next: "The other formats show each page."}, true
	}
	return problem{}, false
}
