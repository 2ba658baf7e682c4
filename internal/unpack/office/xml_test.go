package office

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNestingLimit(t *testing.T) {
	for depth, want := range map[int]error{maxDepth: nil, maxDepth + 1: errTooDeep} {
		nested := strings.Repeat("<a>", depth) + strings.Repeat("</a>", depth)
		if err := eachToken(strings.NewReader(nested), func(*token) error { return nil }); !errors.Is(err, want) {
			t.Errorf("%d deep: got %v, want %v", depth, err, want)
		}
	}
}

// checkAgreement compares the tokens of a file with those that encoding/xml alone finds.
func checkAgreement(t interface{ Fatalf(string, ...any) }, file string) {
	list := func(out *strings.Builder) func(*token) error {
		return func(t *token) error {
			switch t.kind {
			case start:
				fmt.Fprintf(out, "<%s %v>", t.name, t.attrs)
			case end:
				fmt.Fprintf(out, "</%s>", t.name)
			case text:
				fmt.Fprintf(out, "%q", t.text)
			}
			return nil
		}
	}
	var got, want strings.Builder
	fmt.Fprint(&got, eachToken(strings.NewReader(file), list(&got)))
	fmt.Fprint(&want, decodeRest(bufio.NewReader(withoutBOM(strings.NewReader(file))), new(token), list(&want)))
	if got.String() != want.String() {
		t.Fatalf("%q:\n got %s\nwant %s", file, &got, &want)
	}
}

const sampleXML = `<?xml version="1.0" encoding="UTF-8"?>` + "\r\n" +
	`<w:a r:id='1' b="" c="&lt;é&#10;"><!-- x --><b/>x &amp; y&#xe9;</w:a >`

func TestPlainXMLAgreesWithTheLibrary(t *testing.T) {
	checkAgreement(t, strings.Repeat(sampleXML, 3000)+strings.Repeat("x", 100_000)+sampleXML)
	pieces := append(strings.Fields(`< > </ /> <a <w:b <a> </a> x="1" r:y=' ' " = : & &amp; &#0; &#xD; &nbsp; `+
		`]]> <![CDATA[ <!-- --> é 1 -`), " ", "\r", "\n", "\xff", sampleXML)
	rapid.Check(t, func(t *rapid.T) {
		checkAgreement(t, strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
	})
}

func FuzzPlainXML(f *testing.F) {
	f.Add(sampleXML)
	f.Fuzz(func(t *testing.T, file string) { checkAgreement(t, file) })
}
