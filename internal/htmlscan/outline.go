package htmlscan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// An Outline is what a page says about itself and where it leads. Its byte
// slices may point into the body that was scanned.
type Outline struct {
	Title     string
	Base      []byte   // the first <base href>, or nil
	Canonical []byte   // the first <link rel=canonical>, or nil
	Links     [][]byte // unresolved, in document order, with repeats
	Metas     []Meta
}

// A Meta is a <meta name content> tag.
type Meta struct{ Name, Content []byte }

// Scan fills o from a page, reusing its memory. A page that is not HTML leaves it empty.
func (o *Outline) Scan(body []byte, contentType string) {
	*o = Outline{Links: o.Links[:0], Metas: o.Metas[:0]}
	if !IsHTML(contentType) {
		return
	}
	w := newWalker(body, contentType)
	for titled := false; w.next(); {
		if w.closing || w.templates > 0 {
			continue
		}
		if string(w.name) == "a" {
			href := w.attr("href")
			if href == nil && w.isForeign {
				href = w.attr("xlink:href")
			}
			o.addLink(href)
		} else if !w.isForeign {
			switch string(w.name) {
			case "area":
				o.addLink(w.attr("href"))
			case "frame", "iframe":
				o.addLink(w.attr("src"))
			case "meta":
				o.addMeta(w)
			case "base":
				if o.Base == nil {
					o.Base = w.attr("href")
				}
			case "link":
				if o.Canonical == nil && slices.ContainsFunc(bytes.Fields(w.attr("rel")), isCanonical) {
					o.Canonical = w.attr("href")
				}
			case "title":
				if !titled {
					o.Title, titled = cleanTitle(w.content), true
				}
			}
		}
	}
	if w.charset != nil {
		for i, ref := range o.Links {
			o.Links[i] = encodeQuery(ref, w.charset)
		}
		o.Canonical = encodeQuery(o.Canonical, w.charset)
	}
}

func isCanonical(rel []byte) bool { return equalFold(rel, "canonical") }

func (o *Outline) addLink(ref []byte) {
	if ref != nil {
		o.Links = append(o.Links, ref)
	}
}

func (o *Outline) addMeta(w *walker) {
	if name := w.attr("name"); name != nil {
		o.Metas = append(o.Metas, Meta{name, w.attr("content")})
	}
	if equalFold(w.attr("http-equiv"), "refresh") {
		o.addLink(refreshTarget(w.attr("content")))
	}
}

var refresh = regexp.MustCompile(`(?is)^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))`)

// refreshTarget returns the URL in a refresh such as "5; url=next.html", or nil.
func refreshTarget(content []byte) []byte {
	if m := refresh.FindSubmatch(content); m != nil {
		return slices.Concat(m[1:]...)
	}
	return nil
}

// maxRawTitle is how much of a title is read. One left open takes in the whole page.
const maxRawTitle = 64 << 10

// cleanTitle gives a title as document.title does.
func cleanTitle(raw []byte) string {
	raw = raw[:min(len(raw), maxRawTitle)]
	title := strings.ToValidUTF8(string(appendUnescaped(nil, raw)), "\uFFFD")
	title = strings.ReplaceAll(title, "\x00", "\uFFFD")
	return strings.Join(strings.FieldsFunc(title, func(r rune) bool { return r <= ' ' && class[r]&space != 0 }), " ")
}

// attr returns the value of the current tag's attribute, or nil if it has none.
func (w *walker) attr(name string) []byte {
	for i := 0; i < len(w.attrs); {
		if class[w.attrs[i]]&endsName != 0 {
			i++
			continue
		}
		var key, value []byte
		start := i
		if key, value, i = readAttribute(w.attrs, i); !equalFold(key, name) {
			continue
		}
		if value == nil {
			return []byte{}
		}
		switch ampersands := bytes.Count(value, []byte("&")); {
		case bytes.IndexByte(value, 0) >= 0 || ampersands > 0 && ampersands != bytes.Count(value, []byte("&amp;")):
			return unescapeAttribute(w.attrs[start:i])
		case ampersands > 0:
			return bytes.ReplaceAll(value, []byte("&amp;"), []byte("&"))
		}
		return value
	}
	return nil
}

// unescapeAttribute returns the value of name=value. Only the tokenizer knows
// the rule for attributes, by which "&copy=2" is not "©=2".
func unescapeAttribute(attribute []byte) []byte {
	z := html.NewTokenizer(bytes.NewReader(slices.Concat([]byte("<a "), attribute, []byte(">"))))
	z.Next()
	_, value, _ := z.TagAttr()
	return bytes.Clone(value) // lets go of the tokenizer's buffer
}
