package htmlform

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
)

// A field is one name and value that a form sends.
type field struct {
	name, value string
	isFile      bool // an input for one, with none chosen
}

func isTag(n *html.Node, names ...string) bool {
	return n.Type == html.ElementNode && n.Namespace == "" && slices.Contains(names, n.Data)
}

// controls returns the form's controls that are not disabled, in document order.
func (f Form) controls() (controls []*html.Node) {
	// A form that starts between a table's rows is left empty by the parser, and
	// owns the controls that follow it.
	var strayForm *html.Node
	form := f.Element.Node()
	root := form
	for root.Parent != nil {
		root = root.Parent
	}
	for n := range root.Descendants() {
		if isTag(n, "form") {
			if strayForm = nil; n.FirstChild == nil && isTag(n.Parent, "table", "tbody", "tr") {
				strayForm = n
			}
		}
		if !isTag(n, "input", "select", "textarea", "button") {
			continue
		}
		owner, disabled := strayForm, htmltree.HasAttr(n, "disabled")
		for above := range n.Ancestors() {
			if isTag(above, "form") {
				owner = above
			}
			disabled = disabled || isTag(above, "template", "datalist") || isTag(above, "fieldset") && htmltree.HasAttr(above, "disabled")
		}
		isOurs := owner == form
		if id := htmltree.Attr(n, "form"); htmltree.HasAttr(n, "form") {
			isOurs = id != "" && id == htmltree.Attr(form, "id")
		}
		if isOurs && !disabled {
			controls = append(controls, n)
		}
	}
	return controls
}

// typeOf returns a control's type attribute, with its default, or else its tag.
func typeOf(control *html.Node) string {
	written := strings.ToLower(htmltree.Attr(control, "type"))
	switch {
	case control.Data == "input":
		return written
	case control.Data == "button" && written != "button" && written != "reset":
		return "submit"
	}
	return control.Data
}

// submitter returns the button that values name, or else the one that Enter would press, or nil.
func submitter(controls []*html.Node, values url.Values) (first *html.Node) {
	for _, control := range controls {
		if kind := typeOf(control); kind != "submit" && kind != "image" {
			continue
		}
		if slices.Contains(values[htmltree.Attr(control, "name")], htmltree.Attr(control, "value")) {
			return control
		}
		if first == nil {
			first = control
		}
	}
	return first
}

// fieldsOf returns what the controls hold as the page has them.
func fieldsOf(controls []*html.Node, button *html.Node) (fields []field) {
	for _, control := range controls {
		name, value, kind := htmltree.Attr(control, "name"), htmltree.Attr(control, "value"), typeOf(control)
		switch {
		case kind == "image" && control == button:
			prefix := strings.TrimPrefix(name+".", ".")
			fields = append(fields, field{name: prefix + "x", value: "0"}, field{name: prefix + "y", value: "0"})
		case name == "", kind == "button", kind == "reset", kind == "image", kind == "submit" && control != button:
		case kind == "checkbox" || kind == "radio":
			if !htmltree.HasAttr(control, "value") {
				value = "on"
			}
			if htmltree.HasAttr(control, "checked") {
				fields = append(fields, field{name: name, value: value})
			}
		case kind == "select":
			for _, option := range chosenOptions(control) {
				fields = append(fields, field{name: name, value: valueOf(option)})
			}
		case kind == "textarea":
			fields = append(fields, field{name: name, value: textOf(control)})
		default:
			fields = append(fields, field{name: name, value: value, isFile: kind == "file"})
		}
	}
	return fields
}

func chosenOptions(list *html.Node) (chosen []*html.Node) {
	isDisabled := func(option *html.Node) bool {
		return htmltree.HasAttr(option, "disabled") || htmltree.HasAttr(option.Parent, "disabled")
	}
	var first *html.Node
	for n := range list.Descendants() {
		if isTag(n, "option") && htmltree.HasAttr(n, "selected") {
			chosen = append(chosen, n)
		}
		if isTag(n, "option") && first == nil && !isDisabled(n) {
			first = n
		}
	}
	switch {
	case htmltree.HasAttr(list, "multiple"):
	case chosen != nil:
		chosen = chosen[len(chosen)-1:]
	case first != nil:
		chosen = append(chosen, first)
	}
	return slices.DeleteFunc(chosen, isDisabled)
}

func valueOf(option *html.Node) string {
	if htmltree.HasAttr(option, "value") {
		return htmltree.Attr(option, "value")
	}
	return strings.Join(strings.Fields(textOf(option)), " ")
}

func textOf(element *html.Node) string {
	var text strings.Builder
	for n := range element.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}
