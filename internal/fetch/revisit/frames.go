package revisit

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const maxFrames = 32 // of one page, at any depth

// readFrames reads a page that has no text of its own through the frames of its own
// site: their content is added to its body, which becomes UTF-8.
func (d *download) readFrames(ctx context.Context, visit *transport.Visit, req transport.Request) error {
	frames := d.framesOf(d.resp, nil)
	if len(frames) == 0 {
		return nil
	}
	// After <wbr>, a parser ignores a <frameset>, and so keeps what follows one.
	body := append([]byte("<wbr>"), htmlscan.Decode(d.resp.Body, d.contentType())...)
	req.Accept, req.Hold = htmlscan.IsText, nil
	for i := 0; i < len(frames); i++ {
		req.URL = frames[i]
		if i == maxFrames || len(body) > sharedBytes {
			return fmt.Errorf("%w: over %d frames, or %d MiB in them", failure.TooLarge, maxFrames, sharedBytes>>20)
		}
		frame, err := visit.Get(ctx, req)
		if err != nil {
			return fmt.Errorf("its frame %s: %w", req.URL, failure.WithoutURL(err))
		}
		contentType := frame.Header.Get("Content-Type")
		content := htmlscan.Decode(frame.Body, contentType)
		if frame.Refused {
			frame.Missing = []error{fmt.Errorf("its frame %s is %s, and was not read", req.URL, htmlscan.MediaType(contentType))}
		} else if !htmlscan.IsHTML(contentType) {
			content = []byte("<pre>" + html.EscapeString(string(content)) + "</pre>")
		}
		body = fmt.Appendf(body, "<div>%s</div>", content)
		d.elapsed, d.resp.Missing = d.elapsed+frame.Elapsed, append(d.resp.Missing, frame.Missing...)
		frames = d.framesOf(frame, frames)
		frame.Release()
	}
	d.resp.Body, d.resp.Header, d.framed = body, d.resp.Header.Clone(), true
	d.resp.Header.Set("Content-Type", "text/html; charset=utf-8")
	return nil
}

// framesOf adds to frames those through which an answer is read. It notes the others as missing.
func (d *download) framesOf(resp *transport.Response, frames []string) []string {
	sources, base := htmlscan.Frames(resp.Body, resp.Header.Get("Content-Type"))
	for _, source := range sources {
		switch url := weburl.WithoutFragment(weburl.Resolve(weburl.Base(resp.URL, base), string(source))); {
		case !weburl.IsWeb(url), url == d.resp.URL, slices.Contains(frames, url):
		case siteOf(url) == siteOf(d.resp.URL):
			frames = append(frames, url)
		default:
			unread := fmt.Errorf("its text may be in a frame of another site; list that: %s", weburl.Redact(url))
			d.resp.Missing = append(d.resp.Missing, unread)
		}
	}
	return frames
}

func siteOf(url string) string { return strings.TrimPrefix(weburl.Split(url).Host, "www.") }
