package pdf

import (
	"maps"
	"slices"
	"strings"
)

// readCatalog reads what belongs to no page: what the file does when it is
// opened, saved or printed, its scripts, its bookmarks' links and its hidden form fields.
func (r *reader) readCatalog(catalog value) {
	if r.output.Links == nil {
		return
	}
	r.out.BeginSection("")
	r.action(catalog.keys["OpenAction"], 0)
	r.triggers(catalog)
	r.scripts(r.get(catalog, "Names", "JavaScript"), 0)
	r.bookmarks(r.get(catalog, "Outlines").keys["First"])
	r.fields(r.get(catalog, "AcroForm", "Fields"), 0)
	r.out.AddLink(textString(r.get(catalog, "URI", "Base").text))
	r.report("")
}

// target returns the URL that an action opens or sends a form to, or "".
func (r *reader) target(action value) string {
	target := r.get(action, "URI")
	if file := r.get(action, "F"); file.kind == str { // as TeX links to a PDF on the web
		target = file
	} else if target.kind != str {
		target = r.get(file, "F")
	}
	return strings.Trim(textString(target.text), spaces)
}

// action adds what an action and those after it open and run.
func (r *reader) action(ref value, depth int) {
	if depth > maxNesting || !r.firstVisit(ref) {
		return
	}
	if action := r.resolve(ref); action.kind == dict {
		r.out.AddLink(r.target(action))
		r.restOfAction(action, depth)
	}
}

// restOfAction is action without the first target.
func (r *reader) restOfAction(action value, depth int) {
	r.out.AddScript(r.text(r.get(action, "JS")))
	r.out.AddScript(r.text(r.get(action, "Win", "F")))                // a program to start
	r.out.AddScript(r.text(r.get(action, "Win", "P")))                // and its arguments
	r.out.AddLink(textString(r.get(action, "R", "C", "D", "F").text)) // a film or a sound
	r.charge()
	next := action.keys["Next"]
	if list := r.resolve(next); list.kind == array && r.firstVisit(next) {
		next = list
	}
	for _, ref := range next.list() {
		r.action(ref, depth+1)
	}
}

// triggers adds the actions that events such as opening a page set off.
func (r *reader) triggers(owner value) {
	actions := r.get(owner, "AA").keys
	for _, event := range slices.Sorted(maps.Keys(actions)) {
		r.action(actions[event], 0)
	}
}

// scripts adds those at and below a node of the tree that names them.
func (r *reader) scripts(ref value, depth int) {
	if depth > maxNesting || !r.firstVisit(ref) {
		return
	}
	node := r.resolve(ref)
	for _, action := range r.get(node, "Names").items { // names and actions by turns
		r.action(action, 0)
	}
	for _, kid := range r.get(node, "Kids").items {
		r.scripts(kid, depth+1)
	}
}

// bookmarks adds the actions of a bookmark, and of all below and after it.
func (r *reader) bookmarks(first value) {
	for pending := []value{first}; len(pending) > 0 && !r.stopped; {
		ref := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; ref.kind == reference && r.firstVisit(ref) {
			bookmark := r.resolve(ref)
			r.action(bookmark.keys["A"], 0)
			pending = append(pending, bookmark.keys["Next"], bookmark.keys["First"])
		}
	}
}

// fields adds the values and actions of the form fields that no page has shown.
func (r *reader) fields(list value, depth int) {
	for _, ref := range list.items {
		if depth > maxNesting || !r.firstVisit(ref) {
			continue
		}
		field := r.resolve(ref)
		if !r.filled[field.id.number] {
			r.out.AddScript(r.text(r.get(field, "V")))
		}
		if !r.get(field, "Subtype").isName("Widget") { // a widget's were read with its page
			r.triggers(field)
		}
		r.fields(r.get(field, "Kids"), depth+1)
	}
}
