package diff

import (
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

const (
	contextWords = 6   // on each side of a change
	maxChanged   = 120 // words in a row; of more, the start and the end are shown
)

// A Quote is one side of an edit, cut down to its changed words with a little context.
type Quote []Run

// A Run is words that have all changed, or none of which has.
type Run struct {
	Text    string
	Changed bool
}

func (q Quote) String() string {
	var text strings.Builder
	for _, run := range q {
		text.WriteString(run.Text)
	}
	return text.String()
}

// word matches a word with the space after it. In scripts without spaces, and in
// very long words, it matches pieces.
var word = lazy.Regexp(`\s*(?:[` + unspaced + `]|[^\s` + unspaced + `]{1,40})\s*`)

const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

// Words returns both sides of the edit. Every place that has changed is in them.
func (e Edit) Words() (before, after Quote) {
	a, b := word().FindAllString(e.Before, -1), word().FindAllString(e.After, -1)
	i, j := 0, 0
	for _, h := range hunks(trimmed(a), trimmed(b)) {
		before = before.with(a[i:h.Start], i > 0 || j > 0, true).withChanged(a[h.Start:h.End])
		after = after.with(b[j:h.ReplStart], i > 0 || j > 0, true).withChanged(b[h.ReplStart:h.ReplEnd])
		i, j = h.End, h.ReplEnd
	}
	return before.with(a[i:], true, false), after.with(b[j:], true, false)
}

func trimmed(words []string) []string {
	bare := make([]string, len(words))
	for i, w := range words {
		bare[i] = strings.TrimSpace(w)
	}
	return bare
}

// with adds those of some unchanged words that are near a change before or after them.
func (q Quote) with(words []string, followsChange, leadsToChange bool) Quote {
	head, tail := 0, 0
	if followsChange {
		head = contextWords
	}
	if leadsToChange {
		tail = contextWords
	}
	if len(words) == 0 {
		return q
	}
	return append(q, Run{Text: abridge(words, head, tail)})
}

func (q Quote) withChanged(words []string) Quote {
	if len(words) == 0 {
		return q
	}
	text := abridge(words, maxChanged/2, maxChanged/2)
	bare := strings.TrimRight(text, " ")
	return append(q, Run{bare, true}, Run{Text: text[len(bare):]})
}

// abridge joins the first head words and the last tail, or all if few more than those.
func abridge(words []string, head, tail int) string {
	if len(words) <= head+tail+2 {
		return strings.Join(words, "")
	}
	if tail == 0 {
		return strings.Join(words[:head], "") + "…"
	}
	return strings.Join(words[:head], "") + "… " + strings.Join(words[len(words)-tail:], "")
}

// Abridged returns e or, if a side has over most bytes, its Words.
func (e Edit) Abridged(most int) Edit {
	if len(e.Before) <= most && len(e.After) <= most {
		return e
	}
	before, after := e.Words()
	return Edit{before.String(), after.String()}
}

// Abridge pairs the texts that went with those that came, and returns each pair as Abridged.
func Abridge(gone, come []string, most int) (before, after []string) {
	for _, e := range Pair(gone, come) {
		if e = e.Abridged(most); e.Before != "" {
			before = append(before, e.Before)
		}
		if e.After != "" {
			after = append(after, e.After)
		}
	}
	return before, after
}
