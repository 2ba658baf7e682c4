package htmltree

import a "golang.org/x/net/html/atom"

// traits are the groups in which the HTML standard's tree construction puts an element.
type traits uint16

const (
	special       traits = 1 << iota // the end tag of an ordinary element does not reach out of it
	scope                            // nor does any other end tag, but for a table's parts
	endsParagraph                    // its start tag ends an open <p>
	formatting                       // it is opened again if something else ends it
	heading
	void
	rawText
	inHead     // it may stand in <head>
	impliedEnd // its end tag may be left out
	tablePart
	holdsRows        // a part of a table that holds other parts, and no text
	marker           // formatting elements stay on their side of it
	keepsInterrupted // though it is no block, its start tag opens no formatting element again
	inSVG
	rare // the builder does not know its rules
)

func traitsOf(name a.Atom) traits {
	switch name {
	case a.A, a.B, a.Big, a.Code, a.Em, a.Font, a.I, a.Nobr, a.S, a.Small, a.Strike, a.Strong, a.Tt, a.U:
		return formatting
	case a.Address, a.Article, a.Aside, a.Blockquote, a.Center, a.Details, a.Dir, a.Div, a.Dl, a.Fieldset, a.Figcaption, a.Figure,
		a.Footer, a.Form, a.Header, a.Hgroup, a.Main, a.Menu, a.Nav, a.Ol, a.Pre, a.Section, a.Summary, a.Ul:
		return special | endsParagraph
	case a.Dialog, a.Search:
		return endsParagraph
	case a.P, a.Li, a.Dd, a.Dt:
		return special | endsParagraph | impliedEnd
	case a.H1, a.H2, a.H3, a.H4, a.H5, a.H6:
		return special | endsParagraph | heading
	case a.Hr:
		return special | endsParagraph | void
	case a.Area, a.Br, a.Embed, a.Img, a.Input, a.Keygen, a.Wbr:
		return special | void
	case a.Param, a.Source, a.Track:
		return special | void | keepsInterrupted
	case a.Base, a.Basefont, a.Bgsound, a.Link, a.Meta:
		return special | void | inHead
	case a.Script, a.Style, a.Title, a.Noframes, a.Noscript:
		return special | rawText | inHead
	case a.Textarea, a.Iframe, a.Noembed:
		return special | rawText
	case a.Option, a.Optgroup:
		return impliedEnd
	case a.Rb, a.Rp, a.Rt, a.Rtc:
		return impliedEnd | keepsInterrupted
	case a.Table:
		return special | scope | holdsRows
	case a.Tbody, a.Thead, a.Tfoot, a.Tr, a.Colgroup:
		return special | tablePart | holdsRows
	case a.Td, a.Th, a.Caption:
		return special | scope | tablePart | marker
	case a.Col:
		return special | tablePart | void
	case a.Html, a.Select:
		return special | scope
	case a.Object, a.Applet, a.Marquee:
		return special | scope | marker
	case a.Head, a.Body, a.Button:
		return special
	case a.Template:
		return special | scope | marker | inHead
	case a.Frameset, a.Frame, a.Image, a.Listing, a.Math, a.Plaintext, a.Xmp:
		return rare
	}
	return 0
}
