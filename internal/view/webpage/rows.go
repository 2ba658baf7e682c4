package webpage

import (
	"fmt"
	"html"
	"io"

	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// The rows of the HTML reports are written with these, as templates are slow over many rows.

// Text returns s as HTML that shows it, and no more.
func Text(s string) string {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' || c == '"' || c == '\'' {
			return html.EscapeString(plaintext.Printable(s))
		}
	}
	return s // as most text is
}

// Styled returns text in a span of a class.
func Styled(class, text string) string {
	return `<span class="` + class + `">` + Text(text) + "</span>"
}

// Anchor links text to url, if that is http or https.
func Anchor(url, text string) string {
	if !weburl.IsWeb(url) {
		return Text(text)
	}
	return `<a href="` + Text(url) + `">` + Text(text) + "</a>"
}

// Failure shows a failure in plain words, with its own text as the tooltip.
func Failure(f failure.Failure) string {
	plain := Cause(f)
	if plain == f.Error {
		return Styled("bad", plain)
	}
	return `<span class="bad" title="` + Text(f.Error) + `">` + Text(plain) + "</span>"
}

// UnfoldedItems is how many items of a long list are in view at first.
const UnfoldedItems = 6

// WriteList writes a list of n items, each by a call of item. All but the first few
// are folded under their number, which noun follows. An empty list is not written.
func WriteList(out io.Writer, class, noun string, n int, item func(int)) {
	write := func(from, to int) {
		fmt.Fprintf(out, "<ul class=\"%s rows\">\n", class)
		for i := from; i < to; i++ {
			item(i)
		}
		fmt.Fprint(out, "</ul>\n")
	}
	switch {
	case n == 0:
	case n <= UnfoldedItems+2:
		write(0, n)
	default:
		write(0, UnfoldedItems)
		fmt.Fprintf(out, "<details class=more><summary>%s</summary>\n", Count(n-UnfoldedItems, noun))
		write(UnfoldedItems, n)
		fmt.Fprint(out, "</details>\n")
	}
}

// OpenBranch opens an item that holds a folding list, which CloseBranch closes.
func OpenBranch(unfolded bool, label string) string {
	if unfolded {
		return "<li><details open><summary>" + label + "</summary><ul class=rows>\n"
	}
	return "<li><details><summary>" + label + "</summary><ul class=rows>\n"
}

// CloseBranch is described at [OpenBranch].
const CloseBranch = "</ul></details></li>\n"
