// Package rtf reads the text, links and embedded objects of Rich Text, and the
// HTML that Outlook wraps in it.
package rtf

import (
	"bufio"
	"cmp"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/unpack/codepage"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/linked"
)

// Magic is what a file starts with. Word asks for no more, and so some write no more.
const Magic = `{\rt`

const (
	maxGroups  = 10_000
	errTooDeep = limit.Error("RTF groups are nested more than 10,000 deep")
)

// defaultFont is the font of text that names none.
const defaultFont = -1

// An Output takes what is read from a file. An error ends the reading.
type Output struct {
	linked.Output
	// HTML takes the source that the file was made from, in place of its text.
	HTML func(source []byte) error
	// Object takes an embedded object.
	Object func(name string, content []byte) error
}

// A state is what a group inherits from the one around it.
type state struct {
	destination destination
	font        int  // or defaultFont
	fallback    int  // how many characters follow \u for readers that do not know it
	deleted     bool // a tracked deletion
	notHTML     bool // only there for readers that do not know the HTML

	onEnd func(*reader) error // not inherited
}

type reader struct {
	lexer
	linked.Document
	state
	out   Output
	outer []state

	documentPage int
	fonts        map[int]int // their code pages
	documentFont int         // what defaultFont stands for
	optional     bool        // the next word may be unknown, and then its group is skipped
	toSkip       int         // fallback characters
	surrogate    rune        // the first of a pair

	encoded   []byte // text that is still in its code page
	decoded   []byte
	value     []byte // of a source, a property or an object
	property  string
	halfByte  int // a hexadecimal digit plus one
	objects   int
	wrapsHTML bool
}

// Read passes on the document that in starts with, and leaves what follows it.
func Read(in *bufio.Reader, budget *limit.Budget, out Output) error {
	r := &reader{lexer: lexer{in: in}, out: out, state: state{fallback: 1, font: defaultFont}}
	r.documentPage, r.documentFont, r.fonts = codepage.Windows1252, defaultFont, map[int]int{}
	r.Budget, r.Out = budget, out.Output
	err := r.read()
	if err == io.EOF { //nolint:errorlint // a failure may wrap it
		err = fault.Damaged("RTF: its end is missing")
	}
	if err = cmp.Or(err, r.decode()); r.wrapsHTML {
		if err != nil {
			r.DropLastWord()
		}
		err = cmp.Or(out.HTML(r.Bytes), err)
		r.Bytes, r.Links = nil, nil
	}
	return r.End(err)
}

func (r *reader) read() error {
	for {
		if text := r.run(); len(text) > 0 {
			if err := r.text(text); err != nil {
				return err
			}
		}
		c, err := r.in.ReadByte()
		switch {
		case err != nil:
		case c == '\\':
			err = r.do(r.control())
		case c == '{':
			err = r.beginGroup()
		case c == '}':
			if err = r.endGroup(); len(r.outer) == 0 {
				return err
			}
		case !isSpecial[c]:
			err = r.in.UnreadByte()
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) beginGroup() error {
	if len(r.outer) == maxGroups {
		return errTooDeep
	}
	r.outer, r.toSkip, r.optional = append(r.outer, r.state), 0, false
	r.onEnd = nil
	return nil
}

func (r *reader) endGroup() error {
	err := r.decode()
	if r.onEnd != nil && err == nil {
		err = r.onEnd(r)
	}
	last := len(r.outer) - 1
	r.state, r.outer, r.toSkip, r.optional = r.outer[last], r.outer[:last], 0, false
	return err
}

// text takes characters in the current code page.
func (r *reader) text(text []byte) error {
	skip := min(r.toSkip, len(text))
	text, r.toSkip = text[skip:], r.toSkip-skip
	switch r.destination {
	case ignored, skipped, fontTable:
		return nil
	case objectData:
		before := len(r.value)
		for _, c := range text {
			if digit := hexDigit(c); digit >= 0 && r.halfByte == 0 {
				r.halfByte = digit + 1
			} else if digit >= 0 {
				r.value, r.halfByte = append(r.value, byte((r.halfByte-1)<<4|digit)), 0
			}
		}
		return r.Budget.Hold(len(r.value) - before)
	}
	for len(text) > 0 {
		n := min(len(text), linked.FlushSize-len(r.encoded))
		if r.encoded, text = append(r.encoded, text[:n]...), text[n:]; len(r.encoded) == linked.FlushSize {
			if err := r.decode(); err != nil {
				return err
			}
		}
	}
	return nil
}

// decode adds the text so far. It must be called before the state changes.
func (r *reader) decode() error {
	if len(r.encoded) == 0 {
		return nil
	}
	r.decoded = codepage.Append(r.decoded[:0], r.encoded, r.codePage())
	r.encoded = r.encoded[:0]
	return r.write(r.decoded)
}

// codePage returns that of the current font, or else the document's.
func (r *reader) codePage() int {
	font := r.font
	if font == defaultFont {
		font = r.documentFont
	}
	return cmp.Or(r.fonts[font], r.documentPage)
}

// write adds UTF-8 to the current destination.
func (r *reader) write(text []byte) error {
	switch {
	case r.destination == source || r.destination == propertyName || r.destination == pictureSource:
		r.value = append(r.value, text...)
		return r.Budget.Hold(len(text))
	case !r.shows():
		return nil
	}
	return cmp.Or(r.WriteRun(text), r.Account())
}

func (r *reader) shows() bool {
	isStandIn := r.notHTML && r.wrapsHTML
	return r.destination == body && !r.deleted && !isStandIn
}

// do acts on a control word or symbol.
func (r *reader) do(c control) error {
	optional := r.optional
	r.optional = false
	switch word := string(c.word); {
	case word == "bin":
		return r.binary(max(0, c.param))
	case r.destination == skipped:
		return nil
	case word == "'":
		return r.text([]byte{byte(c.param)})
	case word == "*":
		r.optional = true
		return nil
	}
	if err := r.decode(); err != nil {
		return err
	}
	if text := symbol(c.word); text != "" {
		if r.toSkip > 0 {
			r.toSkip--
			return nil
		}
		return r.write([]byte(text))
	}
	on := !c.hasParam || c.param != 0
	switch string(c.word) {
	case "u":
		return r.unicode(rune(uint16(c.param)))
	case "uc":
		r.fallback = max(0, c.param)
	case "par", "\r", "\n", "cell", "nestcell", "row", "sect", "page":
		return r.endParagraph()
	case "line", "column", "chftn", "chpgn", "chatn":
		return r.write([]byte("\n"))
	case "ansicpg":
		r.documentPage = c.param
	case "f":
		r.font = c.param
	case "deff":
		r.documentFont = c.param
	case "fcharset":
		r.defineFont(codePageOf(c.param))
	case "cpg":
		r.defineFont(c.param)
	case "plain":
		r.deleted, r.font = false, defaultFont
	case "deleted":
		r.deleted = on
	case "fromhtml":
		r.wrapsHTML = on
	case "htmlrtf":
		r.notHTML = on
	default:
		return r.enter(c.word, optional)
	}
	return nil
}

func (r *reader) defineFont(codePage int) {
	if len(r.fonts) < maxGroups {
		r.fonts[r.font] = codePage
	}
}

func (r *reader) endParagraph() error {
	if !r.shows() || r.InCode() || r.wrapsHTML {
		return r.write([]byte("\n"))
	}
	return r.EndParagraph()
}

func (r *reader) unicode(c rune) error {
	first := r.surrogate
	if r.surrogate, r.toSkip = 0, r.fallback; first != 0 {
		c = utf16.DecodeRune(first, c)
	} else if utf16.IsSurrogate(c) {
		r.surrogate = c
		return nil
	}
	return r.write(utf8.AppendRune(r.decoded[:0], c))
}

// binary reads n bytes that stand for themselves.
func (r *reader) binary(n int) error {
	if r.destination != objectData {
		_, err := r.in.Discard(n)
		return err
	}
	data, err := r.Budget.ReadBytes(io.LimitReader(r.in, int64(n)))
	r.value = append(r.value, data...)
	return err
}
