package office

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// isOOXML also knows a document that broke off before its list of content types.
func isOOXML(names []string) bool {
	describesPackage := func(name string) bool {
		return name == "[Content_Types].xml" || name == "_rels/.rels" || isContent(name) && path.Ext(name) == ".rels"
	}
	return slices.ContainsFunc(names, describesPackage) && slices.ContainsFunc(names, isContent)
}

// isEmbedded reports whether a part is a file in its own right: an object, or
// a piece that Word is to import into the text.
func isEmbedded(name string) bool {
	return strings.Contains(name, "/embeddings/") || strings.Contains(strings.ToLower(name), "afchunk") && path.Ext(name) != ".rels" ||
		slices.Contains([]string{".htm", ".html", ".xhtml", ".mht", ".rtf", ".txt", ".docx"}, path.Ext(name))
}

func isContent(name string) bool { return hasPrefix(name, "word/", "xl/", "ppt/") }

// isUnseen reports whether a part holds no text, or a second copy of another's.
func isUnseen(name string) bool {
	return hasPrefix(path.Base(name), "theme", "styles", "settings", "fontTable", "calcChain", "pivotCache", "threadedComment") ||
		hasPrefix(name, "word/glossary/", "xl/revisions/") || strings.Contains(name, "/diagrams/drawing")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (d *document) readOOXML(names []string) error {
	isSharedStrings := func(name string) bool { return strings.EqualFold(name, "xl/sharedStrings.xml") }
	if i := slices.IndexFunc(names, isSharedStrings); i >= 0 {
		d.readSharedStrings(names[i])
	}
	for _, name := range names {
		switch {
		case isEmbedded(name):
			d.archive.Embedded(name)
		case isContent(name) && path.Ext(name) == ".xml" && !isUnseen(name) && !isSharedStrings(name):
			p := &part{document: d, targets: d.hyperlinks(name)}
			if strings.HasPrefix(name, "xl/worksheets/") {
				d.content(name, newSheet(p).handle)
			} else {
				d.content(name, p.handle)
			}
		}
	}
	if slices.Contains(names, "xl/workbook.bin") {
		return fault.Unsupported("the cells of a binary workbook (xlsb) are not supported: save it as xlsx")
	}
	return nil
}

// hyperlinks returns the targets of the named part's links, by their ids.
func (d *document) hyperlinks(name string) map[string]string {
	targets := map[string]string{}
	d.archive.Part(path.Dir(name)+"/_rels/"+path.Base(name)+".rels", func(r io.Reader) error {
		return eachToken(r, func(t *token) error {
			if t.kind != start || !strings.HasSuffix(t.attr("Type"), "/hyperlink") {
				return nil
			}
			id, target := t.attr("Id"), t.attr("Target")
			targets[id] = target
			return d.budget.Hold(len(id) + len(target) + entrySize)
		})
	})
	return targets
}

// entrySize is about what an entry of a map takes beside its strings.
const entrySize = 48

// A part is a body, slide, drawing, header, footer, or list of notes or comments.
type part struct {
	*document
	targets map[string]string

	inText, inCode bool
	owner          int     // the depth of the run or shape whose properties these are
	fields         []field // Word's fields that are open, the innermost last
}

// A field has a code, such as HYPERLINK "url", and then the text that it shows.
type field struct {
	code   []byte
	isLink bool
}

func (p *part) handle(t *token) error {
	switch {
	case t.kind == start:
		return p.start(t)
	case t.kind == end:
		return p.end(t)
	case p.inText:
		p.write(unescape(t.text))
	case p.inCode && len(p.fields) > 0:
		f := &p.fields[len(p.fields)-1]
		f.code = append(f.code, t.text...)
		return p.budget.Hold(len(t.text))
	}
	return nil
}

func (p *part) start(t *token) error {
	p.inText, p.inCode = false, false
	switch t.name {
	case "t", "text", "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
		p.inText = true
	case "instrText":
		p.inCode = true
	case "Fallback", "del", "moveFrom", "endParaRPr", "rPh": // copies, deletions and ruby
		t.skip()
	case "p", "br", "cr", "tab", "ptab", "sym", "footnoteReference", "endnoteReference":
		p.separate()
	case "noBreakHyphen":
		p.write("-")
	case "hyperlink":
		p.openLink(p.target(t, t.attr("anchor")), t.depth)
	case "fldSimple":
		p.openLink(fieldTarget(t.attr("instr")), t.depth)
	case "fldChar":
		return p.fieldMark(t.attr("fldCharType"))
	case "rPr", "docPr":
		p.owner = t.depth - 1
	case "cNvPr":
		p.owner = t.depth - 2
	case "hlinkClick", "hlinkHover", "hlinkMouseOver":
		p.openLink(p.target(t, ""), p.owner)
	case "shape":
		p.openLink(t.attr("href"), t.depth)
	}
	return nil
}

func (p *part) end(t *token) error {
	p.inText, p.inCode = false, false
	switch t.name {
	case "p", "text", "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
		return p.endParagraph()
	}
	return nil
}

// target returns where the link element t leads, or "" if not out of the document.
func (p *part) target(t *token, fragment string) string {
	return withFragment(p.targets[t.attr("id")], fragment)
}

func withFragment(target, fragment string) string {
	if target == "" || fragment == "" {
		return target
	}
	return target + "#" + fragment
}

func (p *part) fieldMark(kind string) error {
	last := len(p.fields) - 1
	switch {
	case kind == "begin":
		p.fields = append(p.fields, field{})
		return p.budget.Hold(entrySize)
	case last < 0:
		return nil
	}
	f := &p.fields[last]
	if target := fieldTarget(string(f.code)); target != "" {
		p.openLink(target, 0)
		f.isLink = true
	}
	f.code = nil
	if kind == "end" {
		if p.fields = p.fields[:last]; f.isLink {
			p.closeLink()
		}
	}
	return nil
}

// fieldTarget returns where a code such as HYPERLINK "url" \l "fragment" leads, or "".
func fieldTarget(code string) (target string) {
	const keyword = "HYPERLINK"
	code = strings.TrimSpace(code)
	if len(code) < len(keyword) || !strings.EqualFold(code[:len(keyword)], keyword) {
		return ""
	}
	var option, fragment string
	for rest := strings.TrimSpace(code[len(keyword):]); rest != ""; rest = strings.TrimSpace(rest) {
		var word string
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			word, rest, _ = strings.Cut(quoted, `"`)
		} else {
			word, rest, _ = strings.Cut(rest, " ")
		}
		switch {
		case option == `\l`:
			fragment = word
		case option != `\o` && option != `\t` && target == "" && !strings.HasPrefix(word, `\`):
			target = word
		}
		option = word
	}
	return withFragment(target, fragment)
}

// unescape decodes the _x000D_ form of characters that XML cannot hold.
func unescape(data []byte) string {
	const form = "_x000D_"
	var out strings.Builder
	for {
		i := bytes.Index(data, []byte("_x"))
		if i < 0 || len(data) < i+len(form) {
			out.Write(data)
			return out.String()
		}
		out.Write(data[:i])
		data = data[i:]
		if r, err := strconv.ParseUint(string(data[2:6]), 16, 16); err == nil && data[6] == '_' {
			out.WriteRune(rune(r))
			data = data[len(form):]
		} else {
			out.WriteByte('_')
			data = data[1:]
		}
	}
}
