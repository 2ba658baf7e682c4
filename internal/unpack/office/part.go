package office

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// A part is a body, slide, drawing, header, footer, or list of notes or comments.
type part struct {
	*document
	relationships

	inText, inCode bool
	owner          int // the depth of the run or shape whose properties these are
}

func (p *part) handle(t *token) error {
	switch {
	case t.kind == start:
		p.start(t)
	case t.kind == end:
		return p.end(t)
	case p.inText:
		p.Write(unescape(t.text))
	case p.inCode:
		return p.WriteCode(t.text)
	}
	return nil
}

func (p *part) start(t *token) {
	p.inText, p.inCode = false, false
	switch t.name {
	case "t", "text", "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
		p.inText = true
	case "instrText":
		p.inCode = true
	case "Fallback", "del", "moveFrom", "endParaRPr", "rPh": // copies, deletions and ruby
		t.skip()
	case "p", "br", "cr", "tab", "ptab", "sym", "footnoteReference", "endnoteReference":
		p.Separate()
	case "noBreakHyphen":
		p.Write("-")
	case "hyperlink":
		p.linkElement(t.depth, p.target(t, t.attr("anchor")))
	case "fldSimple":
		if p.OpenField(t.attr("instr")) {
			p.linkDepth = t.depth
		}
	case "fldChar":
		p.fieldMark(t.attr("fldCharType"))
	case "rPr", "docPr":
		p.owner = t.depth - 1
	case "cNvPr":
		p.owner = t.depth - 2
	case "hlinkClick", "hlinkHover", "hlinkMouseOver":
		p.linkElement(p.owner, p.target(t, ""))
	case "shape":
		p.linkElement(t.depth, t.attr("href"))
	case "imagedata":
		if source := t.attr("src"); linked.IsURL(source) {
			p.AddSource(source)
		}
	case "webPr": // a workbook's query
		p.AddLink(t.attr("url"))
	case "ocxPr": // a property of an ActiveX control
		if value := t.attr("value"); linked.IsURL(value) {
			p.AddLink(value)
		}
	case "ddeLink":
		p.AddScript(t.attr("ddeTopic"))
	}
}

func (p *part) end(t *token) error {
	p.inText, p.inCode = false, false
	switch t.name {
	case "p", "text", "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
		return p.EndParagraph()
	}
	return nil
}

func (p *part) fieldMark(kind string) {
	switch kind {
	case "begin":
		p.BeginField()
	case "separate":
		p.EndCode()
	case "end":
		p.EndField()
	}
}

// handleDrawing reads a page of Visio's.
func (p *part) handleDrawing(t *token) error {
	switch {
	case t.kind == text && p.inText:
		p.Bytes = append(p.Bytes, t.text...)
	case t.kind == start && t.name == "Cell" && t.attr("N") == "Address":
		p.AddLink(t.attr("V"))
	case t.kind != text && t.name == "Text":
		p.inText = t.kind == start
		return p.EndParagraph()
	}
	return nil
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
