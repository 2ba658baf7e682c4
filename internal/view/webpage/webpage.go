// Package webpage holds what urltrack's HTML pages share: their head, their look,
// their filter, and plain words for network errors. A page is one self-contained
// file that can be read without its script.
package webpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var (
	//go:embed shared.html
	sharedTemplates string
	//go:embed style.css
	sharedStyle string
	//go:embed shared.js
	sharedScript string
)

// Parse returns the templates in source, with those of shared.html. The one named
// "head" holds style and script after the shared ones, and lets no other script run.
func Parse(source, style, script string) *template.Template {
	script = sharedScript + script
	digest := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; " +
		"script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(sharedStyle + style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string { return policy },
		"number": Number,
		"plural": Plural,
		"count":  Count,
	}).Parse(sharedTemplates + source))
}

// Number writes a count with commas: "2,800".
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return Number(n/1000) + "," + strconv.Itoa(1000 + n%1000)[1:]
}

// Plural returns noun in the form that follows the number n.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "ch"):
		return noun + "es"
	}
	return noun + "s"
}

// Count returns a number with its noun: "1 page", "2,800 pages".
func Count(n int, noun string) string { return Number(n) + " " + Plural(n, noun) }

// Duration writes a setting exactly: "1 minute", "90 seconds".
func Duration(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return Count(int(d/time.Hour), "hour")
	case d%time.Minute == 0:
		return Count(int(d/time.Minute), "minute")
	case d%time.Second == 0:
		return Count(int(d/time.Second), "second")
	}
	return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + " seconds"
}

// Sentence gives a phrase, such as an error's text, a capital letter and a full stop.
func Sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + phrase[size:] + "."
}
