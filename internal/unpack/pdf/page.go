package pdf

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// readPages walks the page tree. If that is damaged, it reads the pages that there are, and says so.
func (r *reader) readPages(catalog value) error {
	root := r.get(catalog, "Pages")
	if root.kind == dict {
		r.node(catalog.keys["Pages"], value{}, 0)
	}
	if r.pages > 0 && !r.treeDamaged && r.listed >= int(r.get(root, "Count").num) {
		return nil
	}
	for _, number := range slices.Sorted(maps.Keys(r.objects)) {
		if page := r.object(number); !r.visited[number] && r.get(page, "Type").isName("Page") {
			r.readPage(page, r.get(page, "Parent", "Resources"))
		}
	}
	if r.pages == 0 {
		return fault.Damaged("PDF: it has no pages")
	}
	return fault.Damaged("PDF: its list of pages is broken")
}

// node reads a page, or the pages below a node of the tree.
func (r *reader) node(ref, resources value, depth int) {
	if r.stopped || !r.firstVisit(ref) {
		r.listed++
		return
	}
	node := r.resolve(ref)
	switch kids := r.get(node, "Kids"); {
	case kids.kind == array && depth < maxNesting:
		if own := r.get(node, "Resources"); own.kind == dict {
			resources = own
		}
		for _, kid := range kids.items {
			r.node(kid, resources, depth+1)
		}
	case r.isPage(node):
		r.listed++
		r.readPage(node, resources)
	default:
		r.treeDamaged = true
	}
}

func (r *reader) isPage(node value) bool {
	kind := r.get(node, "Type")
	_, hasContents := node.keys["Contents"]
	_, hasBox := node.keys["MediaBox"]
	return node.kind == dict && (kind.isName("Page") || hasContents || kind.kind == null && hasBox)
}

// readPage reads a page's text and links, its form fields and comments, and the files that are pinned to it.
func (r *reader) readPage(page, resources value) {
	if own := r.get(page, "Resources"); own.kind == dict {
		resources = own
	}
	r.pages++
	name := r.pageName()
	r.out.BeginSection(name)
	annotations := r.get(page, "Annots").items
	var others []value // than plain links
	held := 0
	for _, ref := range annotations {
		annotation := r.resolve(ref)
		if target := r.target(r.get(annotation, "A")); target != "" {
			r.areas.add(r.rect(annotation), target)
			held += len(target) + 2*valueSize
			r.fail(r.budget.Hold(len(target) + 2*valueSize))
		}
		if !r.isPlainLink(annotation) {
			others = append(others, ref)
		}
	}
	r.areas.index()
	content := page.keys["Contents"]
	if list := r.resolve(content); list.kind == array {
		content = list
	}
	r.inContent = true
	r.paint(content, resources, state{page: identity, scale: 1}, 0)
	if r.inContent = false; r.stopped {
		r.out.DropLastWord()
	}
	var attached []value
	for _, ref := range others {
		annotation := r.resolve(ref)
		r.annotation(annotation, resources)
		if spec, ok := annotation.keys["FS"]; ok {
			attached = append(attached, spec)
		}
	}
	r.triggers(page)
	hasLinks := len(r.areas.list) > 0
	r.endPage()
	r.budget.Release(held)
	r.charge()
	// A link may go on overleaf, so it is best to stop after a page that has none.
	if r.out.Size() > 16*flushSize || r.out.Size() > flushSize && !hasLinks || len(attached) > 0 {
		r.flush()
	}
	r.report(name)
	for _, spec := range attached {
		r.attachment(spec)
	}
}

func (r *reader) rect(annotation value) rect {
	c := r.numbers(r.get(annotation, "Rect"), 4)
	if c == nil {
		return rect{}
	}
	return rect{point{min(c[0], c[2]), min(c[1], c[3])}, point{max(c[0], c[2]), max(c[1], c[3])}}
}

// isPlainLink reports whether an annotation has nothing to read but its target.
func (r *reader) isPlainLink(annotation value) bool {
	has := func(v value, keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return v.keys[key].kind != null })
	}
	return annotation.keys["Subtype"].isName("Link") && !has(annotation, "AP", "AA") && !has(r.get(annotation, "A"), "JS", "Next", "Win")
}

// annotation reads what a form field or a comment shows, holds and does.
func (r *reader) annotation(annotation, resources value) {
	const hiddenFlag = 2
	r.part('\n')
	start := len(r.out.Bytes)
	hidden := int(r.get(annotation, "F").num)&hiddenFlag != 0
	if form := r.get(annotation, "AP").keys["N"]; !hidden {
		at := r.rect(annotation).low
		r.form(form, resources, state{page: translation(at.x, at.y), scale: 1}, 0)
	}
	var text string
	switch kind := r.get(annotation, "Subtype"); {
	case kind.isName("Widget"):
		text = r.fieldValue(annotation)
	case !kind.isName("Link") && !kind.isName("Popup"): // whose Contents are copies
		text = r.text(r.get(annotation, "Contents"))
	}
	// What is drawn is mostly the same text, wrapped or cut to fit.
	if drawn := r.out.Bytes[start:]; text != "" && strings.Contains(withoutSpaces(text), withoutSpaces(string(drawn))) {
		copy(drawn, bytes.Repeat([]byte(" "), len(drawn)))
	}
	if hidden {
		r.out.AddScript(text)
	} else if text != "" {
		r.out.Bytes = append(append(append(r.out.Bytes, "\n\n"...), text...), " \n\n"...)
	}
	r.restOfAction(r.get(annotation, "A"), 0)
	r.triggers(annotation)
	r.charge()
}

func withoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }

// fieldValue returns what was filled into the field that a widget shows.
func (r *reader) fieldValue(field value) string {
	for range maxNesting {
		if v := r.get(field, "V"); v.kind != null || field.kind != dict {
			r.filled[field.id.number] = field.id.number != 0
			return r.text(v)
		}
		field = r.get(field, "Parent")
	}
	return ""
}

// text returns the text in a string, a stream, or a list of strings.
func (r *reader) text(v value) string {
	var text []byte
	for i, item := range v.list() {
		if i > 0 {
			text = append(text, '\n')
		}
		if item = r.resolve(item); item.kind == stream {
			text = append(text, textString(r.briefData(item))...)
		} else if item.kind == str {
			text = append(text, textString(item.text)...)
		}
		if r.fail(r.out.Charge(r.budget, len(text))); !r.work(len(item.text)) {
			return ""
		}
	}
	return string(text)
}
