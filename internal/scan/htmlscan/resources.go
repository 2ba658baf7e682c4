package htmlscan

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/urltrack/urltrack/internal/scan/cssscan"
)

// addResources takes in the current tag's anchors, and the URLs of what it loads.
func (o *Outline) addResources(w *walker) {
	if bytes.Contains(w.attrs, []byte("id")) || bytes.IndexByte(w.attrs, 'D') >= 0 || bytes.IndexByte(w.attrs, 'I') >= 0 {
		o.Anchors = appendNonEmpty(o.Anchors, w.attr("id"))
	}
	var ref []byte
	switch string(w.name) {
	case "a":
		o.Anchors = appendNonEmpty(o.Anchors, w.attr("name"))
	case "img", "source":
		ref = w.attr("src")
		o.addSrcset(w.attr("srcset"))
	case "script", "audio", "track", "embed":
		ref = w.attr("src")
	case "video":
		o.Resources, ref = appendNonEmpty(o.Resources, w.attr("src")), w.attr("poster")
	case "object":
		ref = w.attr("data")
	case "input":
		if equalFold(w.attr("type"), "image") {
			ref = w.attr("src")
		}
	case "image", "use":
		ref = w.href()
	case "meta":
		if name := cmp.Or(string(w.attr("property")), string(w.attr("name"))); slices.Contains(previewTags, name) {
			ref = w.attr("content")
		}
	case "style":
		o.addStyle(w.content)
	case "link":
		switch {
		case w.hasRel("stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"):
			ref = w.attr("href")
			o.addSrcset(w.attr("imagesrcset"))
		// Nothing follows one without a rel. Of these, two name only a host, and two take only POST.
		case w.attr("rel") != nil && !w.hasRel("preconnect", "dns-prefetch", "pingback", "webmention"):
			o.Related = appendNonEmpty(o.Related, w.attr("href"))
		}
	}
	o.Resources = appendNonEmpty(o.Resources, ref)
	if bytes.IndexByte(w.attrs, '(') >= 0 && cssscan.MayLoad(w.attrs) {
		o.addStyle(w.attr("style"))
	}
}

// previewTags name the picture that other sites show with a link to the page.
var previewTags = []string{"og:image", "og:image:url", "og:image:secure_url", "twitter:image"}

func (o *Outline) addStyle(sheet []byte) {
	for url, offset := range cssscan.URLs(sheet) {
		// If it stands in the page as it is, that part is taken, so that its line is known.
		if i := bytes.Index(sheet[offset:], url); i >= 0 {
			url = sheet[offset+i:][:len(url)]
		}
		o.Resources = append(o.Resources, url)
	}
}

// addSrcset takes in a list such as "a.png 1x, b,c.png 2x", whose URLs may hold commas.
func (o *Outline) addSrcset(list []byte) {
	for list = bytes.TrimLeft(list, spaces+","); len(list) > 0; list = bytes.TrimLeft(list, spaces+",") {
		end := bytes.IndexAny(list, spaces)
		if end < 0 {
			end = len(list)
		}
		o.Resources = append(o.Resources, bytes.TrimRight(list[:end], ","))
		if list[end-1] != ',' {
			end = indexFrom(list, end, ',') // past the size
		}
		list = list[end:]
	}
}

func appendNonEmpty(list [][]byte, value []byte) [][]byte {
	if len(bytes.TrimSpace(value)) == 0 {
		return list
	}
	return append(list, value)
}
