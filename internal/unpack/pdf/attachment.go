package pdf

import (
	"bytes"
	"cmp"
)

// attachments reads the files at and below a node of the tree that names them.
func (r *reader) attachments(ref value, depth int) {
	if depth > maxNesting || !r.firstVisit(ref) {
		return
	}
	node := r.resolve(ref)
	for _, spec := range r.get(node, "Names").items { // names and files by turns
		r.attachment(spec)
	}
	for _, kid := range r.get(node, "Kids").items {
		r.attachments(kid, depth+1)
	}
}

// attachment passes on the file that spec describes, if that is inside the PDF.
func (r *reader) attachment(spec value) {
	spec = r.resolve(spec)
	streams := r.get(spec, "EF").keys
	ref, ok := streams["UF"]
	if !ok {
		ref, ok = streams["F"]
	}
	if !ok || !r.firstVisit(ref) {
		return
	}
	name := cmp.Or(textString(r.get(spec, "UF").text), textString(r.get(spec, "F").text), "attachment")
	content := r.data(r.resolve(ref))
	defer r.budget.Release(len(content))
	if r.err == nil {
		r.stop(r.output.Attachment(name, bytes.NewReader(content)))
	}
	r.report(name)
}
