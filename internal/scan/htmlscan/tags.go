package htmlscan

import "strings"

// A tag is what the text walk knows of an element's name.
type tag struct {
	key    tagKey
	kind   kind
	closes kind // its start tag ends the open elements of these kinds,
	within kind // as far as the nearest of these
}

// A kind is a set of traits of an element.
type kind uint32

const (
	block          kind = 1 << iota // parts the text before it from the text after
	container                       // an inline element's end tag does not reach out of it
	scope                           // nor does any other, but for a table's parts
	void                            // has no content
	unstacked                       // <html>, <head> and <body>, which are hidden only until a script has run
	undrawn                         // its content is a fallback, or is not for reading
	preformatted                    // keeps its white space
	formatting                      // may be ended out of order
	ownText                         // brings text, or a script, in a way of its own
	changesReading                  // of what follows its tags
	paragraph
	heading
	item
	itemScope
	table
	rowGroup
	row
	cell
	option
	optionGroup
	rubyText
	anchor
	button

	tablePart = table | rowGroup | row | cell
	anyKind   = ^kind(0)
)

// A tagKey stands for a name in lower case: it holds the first eight bytes, mixed with any others.
type tagKey uint64

func keyOf(name []byte) (key tagKey) {
	for i, c := range name {
		if i < 8 {
			key |= tagKey(c) << (8 * i)
		} else {
			key = key*257 + tagKey(c)
		}
	}
	return key
}

// tags is a hash table, as a map would take a third of the walk's time.
var tags = func() (tags [512]tag) {
	define := func(names string, t tag) {
		for name := range strings.FieldsSeq(names) {
			t.key = keyOf([]byte(name))
			*slotIn(&tags, t.key) = t
		}
	}
	const box, section = block | container, block | container | itemScope
	endingParagraph := func(k kind) tag { return tag{kind: k, closes: paragraph, within: scope | button} }
	define("address div", endingParagraph(box))
	define("p", endingParagraph(box|paragraph))
	define("article aside blockquote center details dir dl fieldset figcaption figure footer form "+
		"header hgroup main menu nav ol search section summary ul", endingParagraph(section))
	define("dialog", endingParagraph(box|ownText))
	define("h1 h2 h3 h4 h5 h6", endingParagraph(section|heading))
	define("pre listing", endingParagraph(section|preformatted))
	define("xmp plaintext", endingParagraph(section|preformatted|ownText))
	define("hr", endingParagraph(block|void))
	define("table", endingParagraph(section|scope|table))
	define("li dd dt", tag{kind: section | item, closes: item | paragraph, within: itemScope})
	define("tbody thead tfoot", tag{kind: section | rowGroup, closes: rowGroup | row | cell, within: table})
	define("tr", tag{kind: section | row, closes: row | cell, within: table})
	define("td th caption", tag{kind: section | scope | cell, closes: cell, within: table | row})
	define("option", tag{kind: block | option, closes: option, within: container})
	define("optgroup", tag{kind: block | optionGroup, closes: option | optionGroup, within: container})
	define("button", tag{kind: section | button, closes: button, within: scope})
	define("select", tag{kind: section | scope})
	define("legend text", tag{kind: block})
	define("textarea", tag{kind: block | preformatted | ownText})
	define("rt", tag{kind: rubyText, closes: rubyText, within: anyKind})
	define("rp", tag{kind: rubyText | undrawn, closes: rubyText, within: anyKind})
	define("a", tag{kind: formatting | anchor, closes: anchor, within: container})
	define("b big code em font i nobr s small strike strong tt u", tag{kind: formatting})
	define("audio canvas datalist meter progress video", tag{kind: undrawn})
	define("area base basefont bgsound col embed frame img keygen link meta param source track wbr", tag{kind: void})
	define("br input", tag{kind: void | ownText})
	define("title script sup", tag{kind: ownText})
	define("template", tag{kind: container | itemScope | scope})
	define("html head body", tag{kind: unstacked})
	for name := range strings.FieldsSeq(changingReading) {
		t := slotIn(&tags, keyOf([]byte(name)))
		t.key, t.kind = keyOf([]byte(name)), t.kind|changesReading
	}
	return tags
}()

// slotIn returns the entry for key, or the empty one where it would be.
func slotIn(tags *[512]tag, key tagKey) *tag {
	i := key * 0x9E3779B97F4A7C15 >> 55
	for tags[i%512].key != key && tags[i%512].key != 0 {
		i++
	}
	return &tags[i%512]
}
