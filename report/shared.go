package report

import (
	"fmt"
	"html"
	"io"

	"github.com/urltrack/urltrack/internal/view/plaintext"
	"github.com/urltrack/urltrack/internal/view/webpage"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// The rows of the HTML reports are written with these, as templates are slow over many rows.

func htmlText(s string) string {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' || c == '"' || c == '\'' {
			return html.EscapeString(plaintext.Printable(s))
		}
	}
	return s // as most text is
}

func styled(class, text string) string {
	return `<span class="` + class + `">` + htmlText(text) + "</span>"
}

// anchor links text to url, if that is http or https.
func anchor(url, text string) string {
	if !weburl.IsWeb(url) {
		return htmlText(text)
	}
	return `<a href="` + htmlText(url) + `">` + htmlText(text) + "</a>"
}

// failure shows an error in plain words, with its own text as the tooltip.
func failure(text string) string {
	plain := webpage.Cause(text)
	if plain == text {
		return styled("bad", text)
	}
	return `<span class="bad" title="` + htmlText(text) + `">` + htmlText(plain) + "</span>"
}

// unfoldedItems is how many items of a long list are in view at first.
const unfoldedItems = 6

// writeList writes a list of n items, each by a call of item. All but the first few
// are folded under their number, which noun follows. An empty list is not written.
func writeList(out io.Writer, class, noun string, n int, item func(int)) {
	write := func(from, to int) {
		fmt.Fprintf(out, "<ul class=\"%s rows\">\n", class)
		for i := from; i < to; i++ {
			item(i)
		}
		fmt.Fprint(out, "</ul>\n")
	}
	switch {
	case n == 0:
	case n <= unfoldedItems+2:
		write(0, n)
	default:
		write(0, unfoldedItems)
		fmt.Fprintf(out, "<details class=more><summary>%s</summary>\n", webpage.Count(n-unfoldedItems, noun))
		write(unfoldedItems, n)
		fmt.Fprint(out, "</details>\n")
	}
}
