package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/web/environ"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// A Sender passes events on. It returns nil only if all of them were taken.
// Its errors are logged, so they must hold no secret. One that wraps a
// [urltrack.StatusError] of 400, 413 or 422 has [Deliver] try fewer events.
type Sender interface {
	Send(ctx context.Context, events []Event) error
}

const sendTimeout = 15 * time.Second

// A Webhook is a Sender that POSTs a JSON object. "events" holds the events, for
// programs. "text" holds a line for each, for Slack and Mattermost, and "content"
// the same for Discord. Those two end with "and N more" where the service would
// refuse or cut a longer message, and a page's text in them cannot mention
// anybody or disguise a link.
type Webhook struct {
	// URL is where to send. It appears in no error.
	URL string

	// Transport makes the request. The default is [http.DefaultTransport].
	Transport http.RoundTripper
}

const (
	maxText    = 4000 // Slack splits a longer message, and Mattermost takes 16,383
	maxContent = 2000 // Discord refuses a longer one

	discordSuppressEmbeds = 1 << 2
)

type payload struct {
	Text    string  `json:"text"`
	Content string  `json:"content"`
	Events  []Event `json:"events"`

	// These keep the services from pinging people and from fetching the pages named.
	UnfurlLinks     bool `json:"unfurl_links"`
	UnfurlMedia     bool `json:"unfurl_media"`
	Flags           int  `json:"flags"`
	AllowedMentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

// A zero-width space breaks up a mention, a tag or a Markdown link, and is not seen.
var (
	inertDetail  = strings.NewReplacer("@", "@\u200b", "<", "<\u200b", "](", "]\u200b(")
	inertURL     = strings.NewReplacer("@", "%40", "<", "%3C", "](", "]%28")
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// Send implements [Sender]. It allows 15 seconds, and follows no redirect, as that
// could turn the POST into a GET.
func (w Webhook) Send(ctx context.Context, events []Event) error {
	lines, slackLines := make([]string, len(events)), make([]string, len(events))
	for i, e := range events {
		detail := strings.TrimLeft(inertDetail.Replace(e.detail()), ": ")
		lines[i] = plaintext.Printable(e.verb() + " " + inertURL.Replace(e.subject()) + " " + detail)
		slackLines[i] = slackEscapes.Replace(lines[i])
	}
	body, err := json.Marshal(payload{
		Text: fit(slackLines, maxText), Content: fit(lines, maxContent), Events: events, Flags: discordSuppressEmbeds,
	})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Close = true // notices are too rare to keep a connection for
	client := http.Client{
		Transport: cmp.Or(w.Transport, http.DefaultTransport), Timeout: sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("webhook: %w", failure.WithoutURL(err))
	}
	resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("webhook: %w", &urltrack.StatusError{Status: resp.StatusCode})
	if wait := transport.RetryAfter(resp.Header); wait > 0 {
		return &busyError{err, wait}
	}
	return err
}

// ParseWebhook returns a webhook's URL as a user gave it, with each ${NAME} taken
// from the environment. Its errors do not quote the URL, which is a secret.
func ParseWebhook(s string) (string, error) {
	s, err := environ.Expand(s)
	if err != nil || s == "" {
		return "", err
	}
	if u, err := url.Parse(s); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", errors.New("want a URL that starts with https:// or http://")
	}
	return s, nil
}

// fit joins as many lines as fit in limit UTF-16 units, and counts the rest.
func fit(lines []string, limit int) string {
	const roomForCount = 24
	var text []uint16
	for i, line := range lines {
		units := utf16.Encode([]rune(line + "\n"))
		if room := limit - roomForCount; len(units) > room {
			units = append(units[:room-2], '…', '\n')
		}
		if len(text)+len(units) > limit-roomForCount {
			return fmt.Sprintf("%sand %d more", string(utf16.Decode(text)), len(lines)-i)
		}
		text = append(text, units...)
	}
	return strings.TrimSuffix(string(utf16.Decode(text)), "\n")
}
