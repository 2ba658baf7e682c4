package htmlscan

import "bytes"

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
	case "link":
		// Nothing follows one without a rel. Of these, two name only a host, and two take only POST.
		if w.attr("rel") != nil && !w.hasRel("preconnect", "dns-prefetch", "pingback", "webmention") {
			ref = w.attr("href")
			o.addSrcset(w.attr("imagesrcset"))
		}
	}
	o.Resources = appendNonEmpty(o.Resources, ref)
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
