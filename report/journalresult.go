package report

import (
	"io"
	"strings"

	"github.com/urltrack/urltrack"
)

var (
	fieldEscaper   = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`)
	fieldUnescaper = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n")
)

// appendResult appends a result's line in a journal: its JSON, and then the term, text and context of each
// match, with a tab before each. Matches are most of a history, and as JSON they would double the time to open it.
func appendResult(line []byte, r urltrack.Result) ([]byte, error) {
	matches := r.Matches
	r.Matches = nil
	rest, err := r.MarshalJSON()
	line = append(line, rest...)
	for term, excerpts := range matches {
		for _, excerpt := range excerpts {
			for _, field := range []string{term, excerpt.Text, excerpt.Context} {
				line = append(append(line, '\t'), fieldEscaper.Replace(field)...)
			}
		}
	}
	return append(line, '\n'), err
}

// parseResult is the reverse of appendResult.
func parseResult(line string) (r urltrack.Result, err error) {
	line, isWhole := strings.CutSuffix(line, "\n")
	if !isWhole {
		return r, io.ErrUnexpectedEOF
	}
	nextField := func() (field string) {
		if field, line, _ = strings.Cut(line, "\t"); strings.Contains(field, `\`) {
			return fieldUnescaper.Replace(field)
		}
		return field
	}
	object, line, _ := strings.Cut(line, "\t")
	if err := r.UnmarshalJSON([]byte(object)); err != nil || line == "" {
		return r, err
	}
	r.Matches = make(map[string][]urltrack.Excerpt, len(r.Counts))
	for line != "" {
		term := nextField()
		r.Matches[term] = append(r.Matches[term], urltrack.Excerpt{Text: nextField(), Context: nextField()})
	}
	return r, nil
}
