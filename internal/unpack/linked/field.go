package linked

import (
	"slices"
	"strings"
)

// A field of Word's has a code, such as HYPERLINK "url", and then the text that it shows.
type field struct{ inCode, isLink bool }

// maxFields is how many fields may be open at once. Word allows 20.
const maxFields = 1000

// BeginField starts a field's code.
func (d *Document) BeginField() {
	if len(d.fields) < maxFields {
		d.fields, d.codes = append(d.fields, field{inCode: true}), append(d.codes, nil)
	}
}

// InCode reports whether a field's code is being read.
func (d *Document) InCode() bool { return len(d.codes) > 0 }

// WriteCode adds to the code that is being read, if one is.
func (d *Document) WriteCode(code []byte) error {
	last := len(d.codes) - 1
	if last < 0 {
		return nil
	}
	d.codes[last] = append(d.codes[last], code...)
	return d.Budget.Hold(len(code))
}

// WriteRun adds to the code that is being read, or else to the text.
func (d *Document) WriteRun(text []byte) error {
	if d.InCode() {
		return d.WriteCode(text)
	}
	d.Bytes = append(d.Bytes, text...)
	return nil
}

// EndCode ends the innermost field's code, and links the text that follows if the code says so.
func (d *Document) EndCode() {
	if len(d.fields) == 0 || !d.fields[len(d.fields)-1].inCode {
		return
	}
	code := d.codes[len(d.codes)-1]
	d.codes = d.codes[:len(d.codes)-1]
	d.fields[len(d.fields)-1] = field{isLink: d.OpenField(string(code))}
	d.Budget.Release(len(code))
}

// EndField ends the innermost field.
func (d *Document) EndField() {
	d.EndCode()
	if last := len(d.fields) - 1; last >= 0 {
		if d.fields[last].isLink {
			d.CloseLink()
		}
		d.fields = d.fields[:last]
	}
}

// OpenField adds what a field with this code fetches, runs or leads to, and
// reports whether it has opened a link.
func (d *Document) OpenField(code string) (opened bool) {
	words := fieldWords(code)
	if len(words) < 2 {
		return false
	}
	switch strings.ToUpper(words[0]) {
	case "HYPERLINK":
		target := hyperlinkTarget(words[1:])
		d.OpenLink(target)
		return target != ""
	case "ADDIN", "CITATION", "TA", "TC", "XE": // a program's own data, and copies of the text
		return false
	}
	for _, word := range words[1:] {
		switch {
		case IsURL(word):
			d.OpenLink(word)
			d.noteFetched(word)
			opened = true
		case strings.Contains(word, "://"): // such as the command that DDE runs
			d.add(Link{Start: len(d.Bytes), End: len(d.Bytes), Target: word, script: true})
		}
	}
	return opened
}

func (d *Document) noteFetched(url string) {
	if d.fetched == nil {
		d.fetched = map[string]bool{}
	}
	if !d.fetched[url] && d.Budget.Hold(len(url)+LinkSize) == nil {
		d.fetched[url] = true
	}
}

// AddSource adds the URL of a picture or object that is kept outside the
// document, unless a field has named it already.
func (d *Document) AddSource(url string) {
	if !d.fetched[url] {
		d.AddLink(url)
	}
}

// IsURL reports whether s starts with a scheme and "://".
func IsURL(s string) bool {
	scheme, _, found := strings.Cut(s, "://")
	return found && scheme != "" && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+-") == ""
}

// fieldWords splits a code at the spaces outside its quotation marks, which may be curly.
func fieldWords(code string) (words []string) {
	const quotes, maxWords = `"“”`, 1000
	for code = strings.TrimSpace(code); code != "" && len(words) < maxWords; code = strings.TrimSpace(code) {
		ends := quotes + " \t\r\n"
		for _, quote := range quotes {
			if quoted, ok := strings.CutPrefix(code, string(quote)); ok {
				code, ends = quoted, quotes
				break
			}
		}
		end := strings.IndexAny(code, ends)
		if end < 0 {
			return append(words, code)
		}
		words, code = append(words, code[:end]), code[end:]
		for _, quote := range quotes {
			if rest, ok := strings.CutPrefix(code, string(quote)); ok && ends == quotes {
				code = rest
				break
			}
		}
	}
	return words
}

// hyperlinkTarget returns where arguments such as "url" \l "fragment" lead, or "".
func hyperlinkTarget(words []string) (target string) {
	var option, fragment string
	for _, word := range words {
		switch {
		case option == `\l`:
			fragment = word
		case option != `\o` && option != `\t` && target == "" && !strings.HasPrefix(word, `\`):
			target = word
		}
		option = word
	}
	return WithFragment(target, fragment)
}

// WithFragment returns target#fragment, or "" if there is no target.
func WithFragment(target, fragment string) string {
	if target == "" || fragment == "" {
		return target
	}
	return target + "#" + fragment
}

// FormulaTargets returns where a cell's formula may lead, or what it fetches:
// each quoted URL whose host is whole, unless the value that the cell shows is
// that URL or was computed from it.
func FormulaTargets(formula, value string) []string {
	if !strings.Contains(formula, "://") {
		return nil
	}
	upper := strings.ToUpper(formula)
	calls := func(function string) bool { return strings.Contains(upper, function) }
	if !slices.ContainsFunc([]string{"HYPERLINK", "WEBSERVICE", "IMAGE(", "DDE("}, calls) {
		return nil
	}
	var targets []string
	concatenates := calls("CONCAT")
	pieces := strings.Split(formula, `"`)
	for i := 1; i+1 < len(pieces); i += 2 {
		url := pieces[i]
		_, afterScheme, isURL := strings.Cut(url, "://")
		goesOn := concatenates || strings.HasPrefix(strings.TrimSpace(pieces[i+1]), "&")
		if isURL && url != value && (!goesOn || strings.ContainsAny(afterScheme, "/?#") && !strings.HasPrefix(value, url)) {
			targets = append(targets, url)
		}
	}
	return slices.Compact(targets)
}

// Wants reports whether a cell's text could matter, so that memory is spared for the rest.
func (o Output) Wants(text []byte) bool {
	return o.Links == nil || slices.ContainsFunc(text, func(c byte) bool { return c == ':' || c == '%' || c == '.' })
}
