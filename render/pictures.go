package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	_ "image/gif" // for the sizes of pictures
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// The browser loads no picture. Only those that a script waits for are fetched,
// so that prelude.js can tell the script whether each loaded.

// A pictureSize is in pixels. It is zero for a picture that failed.
type pictureSize struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// loadPictures fetches pictures, and tells the page of them.
func (l *load) loadPictures(urls []string) error {
	if len(urls) == 0 {
		return nil
	}
	sizes := make([]pictureSize, len(urls))
	var requests []*request
	l.mu.Lock()
	for i, url := range urls {
		if url = weburl.Resolve("", url); !weburl.IsWeb(url) || len(l.requests) >= maxRequests {
			continue
		}
		r := &request{url: weburl.Redact(url), key: url, kind: picture}
		requests = append(requests, r)
		l.start(r, func(ctx context.Context) {
			if !l.skips(r) {
				var err error
				sizes[i], err = l.fetchPicture(ctx, r.url)
				l.noteFailure(ctx, r, err)
			}
		})
	}
	l.mu.Unlock()
	for _, r := range requests {
		<-r.done
	}
	list, _ := json.Marshal(sizes) // numbers cannot fail
	_, err := evaluate[bool](l, 0, "window.__urltrack?.showPictures("+string(list)+") === true")
	return err
}

func (l *load) fetchPicture(ctx context.Context, url string) (pictureSize, error) {
	referer := weburl.Split(l.page.URL).Origin() + "/"
	header := http.Header{"Accept": {"image/*,*/*;q=0.8"}, "Sec-Fetch-Dest": {"image"}, "Referer": {referer}}
	req := &http.Request{Method: http.MethodGet, URL: weburl.Std(url), Header: header}
	resp, err := (&http.Client{Transport: l.network}).Do(req.WithContext(ctx))
	if err != nil {
		return pictureSize{}, failure.WithoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return pictureSize{}, &urltrack.StatusError{Status: resp.StatusCode}
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return pictureSize{}, err
	}
	if config, _, err := image.DecodeConfig(bytes.NewReader(body)); err == nil {
		return pictureSize{config.Width, config.Height}, nil
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "image/") || strings.HasPrefix(http.DetectContentType(body), "image/") {
		return pictureSize{1, 1}, nil // such as SVG or WebP
	}
	return pictureSize{}, errors.New("the server sent no picture")
}
