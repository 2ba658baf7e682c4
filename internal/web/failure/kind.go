package failure

// A Kind is a sort of failure. Its value is the "cause" in JSON, so none may ever
// change. It is also an error, to wrap or to test for with errors.Is.
type Kind string

// The kinds of a request that got no answer.
const (
	InvalidURL            Kind = "invalid_url"
	PrivateAddress        Kind = "private_address"
	NoSuchHost            Kind = "no_such_host"
	Lookup                Kind = "lookup"
	Refused               Kind = "refused"
	Unreachable           Kind = "unreachable"
	Timeout               Kind = "timeout"
	HungUp                Kind = "hung_up"
	NotHTTPS              Kind = "not_https"
	NotHTTP               Kind = "not_http"
	CertificateExpired    Kind = "certificate_expired"
	CertificateName       Kind = "certificate_name"
	CertificateUntrusted  Kind = "certificate_untrusted"
	CertificateIncomplete Kind = "certificate_incomplete" // a browser would fetch the intermediate
	Proxy                 Kind = "proxy"
)

// The kinds of an answer that is not the page.
const (
	Status        Kind = "status"
	Unavailable   Kind = "unavailable" // 429 or 503, for as long as it was tried
	Redirects     Kind = "redirects"
	TooLarge      Kind = "too_large"
	Disallowed    Kind = "disallowed"
	RobotsFile    Kind = "robots_file" // robots.txt gave a server error
	NoFragment    Kind = "no_fragment"
	Action        Kind = "action"         // not requested, as it might change something
	OutsideFolder Kind = "outside_folder" // not requested, as a folder stands in for its site
	NotChecked    Kind = "not_checked"    // a link that the crawl did not get to
)

// The kinds of a page that arrived, and could not be read or counted.
const (
	Render        Kind = "render"
	Counter       Kind = "counter"
	NotText       Kind = "not_text"
	Unreadable    Kind = "unreadable"
	Empty         Kind = "empty"
	NeedsScripts  Kind = "needs_scripts"
	NoCharset     Kind = "no_charset"
	NoElement     Kind = "no_element"
	Diverted      Kind = "diverted"
	Incomplete    Kind = "incomplete"
	PhraseMissing Kind = "phrase_missing"
)

// Other is the kind of every other error.
const Other Kind = "other"

var messages = map[Kind]string{
	InvalidURL:     "not an http or https URL",
	PrivateAddress: "not a public address",
	Unavailable:    "rate limited",
	Redirects:      "redirect loop, or more than 10 redirects",
	TooLarge:       "body too large",
	Disallowed:     "forbidden by robots.txt",
	Action:         "not requested, as it might log out or change something",
	OutsideFolder:  "it is not under the base, so the folder does not hold it",
	NoFragment:     "the page has no such fragment",

	Render:        "rendering",
	Counter:       "counting",
	NotText:       "not HTML or text",
	Unreadable:    "unreadable content",
	Empty:         "the answer is empty",
	NeedsScripts:  "the page has no text until its scripts run; set RENDER=true (in a program, Client.Render)",
	NoCharset:     "the page is not UTF-8 and names no charset",
	NoElement:     "no element matches the selector",
	PhraseMissing: "the page lacks the required phrase",
	Diverted:      "redirected",
	Incomplete:    "the page may not be whole",
}

func (k Kind) Error() string {
	if message, ok := messages[k]; ok {
		return message
	}
	return string(k)
}

// IsBroken reports whether a link to a page that failed in this way is broken. If
// not, the page is there, or may be.
func (k Kind) IsBroken() bool {
	switch k {
	case Unavailable, RobotsFile, PrivateAddress, Proxy, CertificateIncomplete, TooLarge, Unreadable, Counter,
		Disallowed, Action, OutsideFolder, NotChecked:
		return false
	}
	return true
}

// Mark returns err, in the same words, as a failure of this kind.
func (k Kind) Mark(err error) error { return &marked{err.Error(), []error{k, err}} }

// A marked is an error that matches others, without their words.
type marked struct {
	message string
	matches []error
}

func (m *marked) Error() string   { return m.message }
func (m *marked) Unwrap() []error { return m.matches }
