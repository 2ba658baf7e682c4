package htmlscan

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/crawl/trap"
	"github.com/urltrack/urltrack/internal/scan/cssscan"
	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// An Outline is what a page says about itself and where it leads. Its byte
// slices may point into the body that was scanned.
type Outline struct {
	Title     string
	Base      []byte   // the first <base href>, or nil
	Canonical []byte   // the first <link rel=canonical>, or nil
	Links     [][]byte // unresolved, in document order, with repeats
	Metas     []Meta

	// These are filled only if Want asks for them.
	Actions   [][]byte // the links, kept out of Links, that are marked as not for robots or not for GET
	Resources [][]byte // the URLs of pictures, scripts, style sheets and the like, unresolved
	Related   [][]byte // those of the <link> tags that name something without loading it, such as the next page
	Anchors   [][]byte // what a fragment can name
	Lines     Lines

	Want Extras
}

// Extras are the parts of an Outline that cost time and are seldom needed.
type Extras struct {
	Actions   bool
	Resources bool // and Related and Anchors
	Lines     bool
}

// A Meta is a <meta name content> tag.
type Meta struct{ Name, Content []byte }

// Reset empties o, and keeps its memory.
func (o *Outline) Reset() {
	*o = Outline{
		Links: o.Links[:0], Metas: o.Metas[:0], Actions: o.Actions[:0], Resources: o.Resources[:0], Related: o.Related[:0],
		Anchors: o.Anchors[:0], Lines: Lines{Links: o.Lines.Links[:0], Resources: o.Lines.Resources[:0]}, Want: o.Want,
	}
}

// ScanCSS fills o with the Resources of a style sheet.
func (o *Outline) ScanCSS(body []byte, contentType string) {
	o.Reset()
	counter := LineCounter{Text: Decode(body, contentType)}
	for url, offset := range cssscan.URLs(counter.Text) {
		o.Resources, o.Lines.Resources = append(o.Resources, url), append(o.Lines.Resources, counter.At(offset))
	}
}

// Scan fills o from a page, reusing its memory. A page that is not HTML leaves it empty.
func (o *Outline) Scan(body []byte, contentType string) {
	o.Reset()
	if !IsHTML(contentType) {
		return
	}
	w := newWalker(body, contentType)
	counter := LineCounter{Text: w.src}
	for titled, noted := false, 0; w.nextNotPlain(o.Want.Resources); {
		if w.closing || w.templates > 0 || len(w.name) == 0 {
			continue
		}
		if o.Want.Resources && (len(w.attrs) > 0 || len(w.content) > 0) {
			o.addResources(w)
		}
		if string(w.name) == "a" {
			o.addHyperlink(w)
		} else if !w.isForeign {
			switch string(w.name) {
			case "area":
				o.addHyperlink(w)
			case "frame", "iframe":
				o.addLink(w.attr("src"))
			case "meta":
				o.addMeta(w)
			case "base":
				if o.Base == nil {
					o.Base = w.attr("href")
				}
			case "link":
				if o.Canonical == nil && w.hasRel("canonical") {
					o.Canonical = w.attr("href")
				}
			case "title":
				if !titled {
					o.Title, titled = cleanTitle(w.content), true
				}
			}
		}
		if o.Want.Lines && len(o.Links)+len(o.Actions)+len(o.Resources)+len(o.Related) > noted {
			o.noteLines(w, &counter)
			noted = len(o.Links) + len(o.Actions) + len(o.Resources) + len(o.Related)
		}
	}
	if w.charset != nil {
		for _, refs := range [][][]byte{o.Links, o.Actions, o.Resources, o.Related} {
			for i, ref := range refs {
				refs[i] = encodeQuery(ref, w.charset)
			}
		}
		o.Canonical = encodeQuery(o.Canonical, w.charset)
	}
}

// hasRel reports whether the current tag's rel attribute has one of some words.
func (w *walker) hasRel(words ...string) bool {
	for rel := range bytes.FieldsSeq(w.attr("rel")) {
		if slices.ContainsFunc(words, func(word string) bool { return equalFold(rel, word) }) {
			return true
		}
	}
	return false
}

// href returns the current tag's, which in SVG has an older name too.
func (w *walker) href() []byte {
	href := w.attr("href")
	if href == nil && w.isForeign {
		return w.attr("xlink:href")
	}
	return href
}

func (o *Outline) addHyperlink(w *walker) {
	if href := w.href(); href != nil && o.Want.Actions && w.isAction() {
		o.Actions = append(o.Actions, href)
	} else {
		o.addLink(href)
	}
}

// isAction reports whether the current link is marked as one that does something.
func (w *walker) isAction() bool {
	for _, name := range []string{"data-method", "data-turbo-method", "data-ajax-method"} {
		if method := w.attr(name); method != nil && !equalFold(method, "get") {
			return true
		}
	}
	marks := []string{"data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete"}
	return w.hasRel("nofollow") || slices.ContainsFunc(marks, func(name string) bool { return w.attr(name) != nil }) ||
		bytes.Contains(w.attr("onclick"), []byte("confirm(")) || trap.SaysLogout(w.linkText())
}

var anyTag = lazy.Regexp(`<[^>]*>`)

// linkText returns roughly the text of the current link, if that is short.
func (w *walker) linkText() string {
	const maxBytes = 500
	inner, _, ok := bytes.Cut(w.src[w.pos:min(w.pos+maxBytes, len(w.src))], []byte("</a>"))
	if !ok || string(w.name) != "a" {
		return ""
	}
	return string(anyTag().ReplaceAll(inner, []byte(" ")))
}

// hiddenEmail is what Cloudflare puts in place of a mailto: link, for a script to undo.
const hiddenEmail = "/cdn-cgi/l/email-protection"

func (o *Outline) addLink(ref []byte) {
	if ref != nil && !bytes.HasSuffix(ref[:indexFrom(ref, 0, '#')], []byte(hiddenEmail)) {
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

var refresh = lazy.Regexp(`(?is)^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))`)

// refreshTarget returns the URL in a refresh such as "5; url=next.html", or nil.
func refreshTarget(content []byte) []byte {
	if m := refresh().FindSubmatch(content); m != nil {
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
		switch escaped := bytes.IndexByte(value, '&') >= 0; {
		case bytes.IndexByte(value, 0) >= 0 || escaped && !onlyJoinsParameters(value):
			return unescapeAttribute(w.attrs[start:i])
		case escaped:
			return bytes.ReplaceAll(value, []byte("&amp;"), []byte("&"))
		}
		return value
	}
	return nil
}

// onlyJoinsParameters reports whether each "&" in a value is "&amp;" or begins "&name=".
func onlyJoinsParameters(value []byte) bool {
	for part := range bytes.SplitSeq(value[bytes.IndexByte(value, '&')+1:], []byte("&")) {
		afterName := bytes.TrimLeft(part, "abcdefghijklmnopqrstuvwxyz")
		if !bytes.HasPrefix(part, []byte("amp;")) && !bytes.HasPrefix(afterName, []byte("=")) {
			return false
		}
	}
	return true
}

// unescapeAttribute returns the value of name=value. Only the tokenizer knows
// the rule for attributes, by which "&copy=2" is not "©=2".
func unescapeAttribute(attribute []byte) []byte {
	z := html.NewTokenizer(bytes.NewReader(slices.Concat([]byte("<a "), attribute, []byte(">"))))
	z.Next()
	_, value, _ := z.TagAttr()
	return bytes.Clone(value) // lets go of the tokenizer's buffer
}
