// Package cssscan finds the files that a style sheet loads.
package cssscan

import (
	"bytes"
	"iter"
	"slices"
	"strconv"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// URLs yields each url(), image-set() and @import of a style sheet, unresolved, with its offset.
func URLs(sheet []byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		if !MayLoad(sheet) {
			return
		}
		lexer := css.NewLexer(parse.NewInputBytes(slices.Clip(sheet))) // or it would write past the end
		var rule []byte                                                // the at-rule whose prelude this is
		var functions [][]byte                                         // those that are open
		for offset := 0; ; {
			kind, text := lexer.Next()
			var url []byte
			switch kind {
			case css.ErrorToken:
				return
			case css.AtKeywordToken:
				rule = text
			case css.SemicolonToken, css.LeftBraceToken:
				rule = nil
			case css.URLToken:
				if rule == nil || isImport(rule) { // in @namespace and @supports it only names something
					url = bytes.TrimSuffix(text[bytes.IndexByte(text, '(')+1:], []byte(")"))
				}
			case css.StringToken:
				if isImport(rule) || len(functions) > 0 && bytes.HasSuffix(functions[len(functions)-1], []byte("image-set(")) {
					url = text
				}
			case css.FunctionToken, css.LeftParenthesisToken:
				functions = append(functions, text)
			case css.RightParenthesisToken:
				functions = functions[:max(len(functions)-1, 0)]
			}
			// One that is only a fragment is a part of whichever page uses the sheet.
			if url = unquote(url); len(url) > 0 && url[0] != '#' && !yield(url, offset) {
				return
			}
			offset += len(text)
		}
	}
}

// MayLoad spares the lexer most style attributes, and many sheets.
func MayLoad(sheet []byte) bool {
	return bytes.Contains(sheet, []byte("l(")) || bytes.Contains(sheet, []byte("L(")) || bytes.Contains(sheet, []byte("set(")) ||
		bytes.IndexByte(sheet, '@') >= 0
}

func isImport(rule []byte) bool { return bytes.EqualFold(rule, []byte("@import")) }

var escape = lazy.Regexp(`(?s)\\(?:([[:xdigit:]]{1,6})\s?|(.))`)

func unquote(text []byte) []byte {
	if text = bytes.TrimSpace(text); len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
		text = bytes.TrimSuffix(text[1:], text[:1])
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return escape().ReplaceAllFunc(text, func(sequence []byte) []byte {
		m := escape().FindSubmatch(sequence)
		if code, err := strconv.ParseInt(string(m[1]), 16, 32); err == nil {
			return []byte(string(rune(code)))
		}
		return bytes.TrimSuffix(m[2], []byte("\n"))
	})
}
