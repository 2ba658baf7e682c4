package pdf

import (
	"bytes"
	"cmp"
)

// A value is an object of any kind. Asking it for what it does not have gives
// the zero value, so a malformed file needs no checks along the way.
type value struct {
	token // of a reference, num is the object's number; of a stream, where its data starts
	items []value
	keys  map[string]value
	id    objectID // of an indirect object
}

type objectID struct{ number, generation int }

func (v value) isName(s string) bool { return v.kind == name && string(v.text) == s }

// list returns an array's items, or a single value as the only item.
func (v value) list() []value {
	if v.kind == array || v.kind == null {
		return v.items
	}
	return []value{v}
}

const (
	maxNesting = 100     // of arrays and dictionaries, of pages, and of forms
	maxValues  = 1 << 20 // in one object
	holdEvery  = 1 << 10 // values
	valueSize  = 128     // about the memory that one takes
)

// A parser builds values from tokens.
type parser struct {
	lexer
	file    *file // if set, its budget pays for a large value
	values  int
	decrypt func([]byte) []byte // for strings, if set
}

func (p *parser) value() value { return p.from(p.next(), 0) }

// from parses the value that starts with t.
func (p *parser) from(t token, depth int) value {
	if p.values++; p.values%holdEvery == 0 && p.file != nil {
		p.file.fail(cmp.Or(p.file.budget.Hold(holdEvery*valueSize), p.file.budget.Check()))
	}
	t.text = bytes.Clone(t.text) // the data is a window that moves on
	v := value{token: t}
	switch {
	case depth > maxNesting:
		return value{}
	case t.kind == number:
		if pos := p.pos; p.next().kind == number && p.next().is("R") {
			v.kind = reference
		} else {
			p.pos = pos
		}
	case t.kind == str && p.decrypt != nil:
		v.text = p.decrypt(t.text)
	case t.is("null"):
		return value{}
	case t.is("["):
		v.kind = array
		for t := p.next(); p.goesOn(t, "]"); t = p.next() {
			v.items = append(v.items, p.from(t, depth+1))
		}
	case t.is("<<"):
		v.kind, v.keys = dict, map[string]value{}
		for key := p.next(); p.goesOn(key, ">>"); key = p.next() {
			if key.kind == name {
				if t = p.next(); !p.goesOn(t, ">>") {
					break
				}
				v.keys[string(key.text)] = p.from(t, depth+1)
			}
		}
	}
	return v
}

// goesOn reports whether t is another item of an array or a dictionary.
func (p *parser) goesOn(t token, closing string) bool {
	if t.is("endobj") {
		p.pos -= len(t.text) // it closes all that is open
		return false
	}
	return t.kind != null && !t.is(closing) && p.values < maxValues && (p.file == nil || !p.file.stopped)
}
