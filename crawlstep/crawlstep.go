// Package crawlstep holds the single steps of a crawl, for programs that keep
// the queue themselves, as the cluster does. Others need only urltrack.Crawler.
//
// A scheduler deals in keys, each of which names one request to make. It gets
// a [Site] from Crawler.Steps, and then:
//
//  1. It calls Start, saves the records, and gives the last one's key depth 0.
//  2. Whenever a key has both a record and a depth, or its depth falls, it queues
//     the keys that [Limits.Offers] yields and that it has not met before.
//  3. It calls Fetch for each queued key, at the time that the key's [Kind], its
//     [Family] and [InLoop] say, and saves the records.
//  4. When no other page is left, it fetches each key whose record IsUnavailable
//     once more, with Job.Again set.
//  5. It passes all the records, in any order, to Crawler.BuildTree.
package crawlstep

import (
	"context"
	"strings"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Site is one crawl's view of a site. Once it has a root, from Start or Join,
// it is safe for concurrent use.
type Site interface {
	// Start fetches the start URL, wherever it redirects. The last record is the
	// root page's. The error may be OnPage's, and then there are records too.
	Start(ctx context.Context) ([]Record, error)

	// Join is Start for a process that joins a crawl whose root is known. It fails
	// as Start does if robots.txt cannot be had.
	Join(ctx context.Context, root string) error

	// Fetch makes the request for a job. It follows a page's redirect only if it
	// can claim the target, and returns a record for the job's key and one for each
	// URL claimed. A request's failure goes in its record.
	//
	// The error is OnPage's, with records, or else that of ctx or claim, or
	// urltrack.ErrRateLimited, and then the job is still to be done. Only after the
	// last of these may the crawl go on with other jobs.
	Fetch(ctx context.Context, job Job, claim Claim) ([]Record, error)

	// Cookies returns the Cookie header that the site's answers have so far given
	// for a URL. AdoptCookies takes over those of another process that are new here.
	Cookies(url string) string
	AdoptCookies(url, header string)

	// HasCookies reports whether any answer has set a cookie.
	HasCookies() bool

	// Close ends the connections of a Client that was made for this crawl alone.
	Close()
}

// A Job is a key to fetch.
type Job struct {
	Key   string `json:"key"`
	From  string `json:"from,omitempty"`  // the page or sitemap that gave it its depth
	Depth int    `json:"depth,omitempty"` // as far as is known
	URL   string `json:"url,omitempty"`   // what to request, if the link had a session id that Key lacks

	// Again marks the second turn of a key that was unavailable. Fetch may then
	// return no records, and the first one stands.
	Again bool `json:"again,omitempty"`
}

// A Claim takes a page's key for the running job, and reports whether it was
// free: nobody has fetched it, and nobody else will.
type Claim func(key string) (bool, error)

// A Kind is a sort of request.
type Kind uint8

const (
	// Page is a page to crawl. Its key is its URL. Only these count against Limits.Pages.
	Page Kind = iota

	// Sitemap is a list of pages to read. It need not be once Limits.Pages is reached.
	Sitemap

	// Inside is a URL on the site to verify. It waits until no Page or Sitemap is
	// left to fetch, and is then passed over if its URL is the key of a Page.
	Inside

	// Outside is a URL on another site to verify. It may be fetched at any time,
	// and best beside those of other hosts.
	Outside

	// Resource is a picture, script or the like on the site to verify. It may be
	// fetched at any time. A style sheet's record has Refs of its own.
	Resource
)

// IsCheck reports whether a request of this kind only verifies its URL.
func (k Kind) IsCheck() bool { return k >= Inside }

var prefixes = [...]string{Page: "", Sitemap: "sitemap:", Inside: "inside:", Outside: "outside:", Resource: "resource:"}

// Key returns the key for a request of this kind.
func (k Kind) Key(url string) string { return prefixes[k] + url }

// SplitKey takes a key apart.
func SplitKey(key string) (kind Kind, url string) {
	for kind := Sitemap; kind <= Resource; kind++ {
		if url, ok := strings.CutPrefix(key, prefixes[kind]); ok {
			return kind, url
		}
	}
	return Page, key
}

// ParseStart returns a start URL as it may be stored and shown, and the name
// of the user in it, if any. Its error matches urltrack.ErrInvalidURL.
func ParseStart(typed string) (url, user string, err error) {
	if url, err = weburl.ParseWithRoute(typed); err != nil {
		return "", "", err
	}
	user, _, _ = strings.Cut(weburl.Split(url).User, ":")
	return weburl.Redact(url), user, nil
}
