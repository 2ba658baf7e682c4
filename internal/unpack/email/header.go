package email

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"mime"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxHeader is how much of a header is read as one. The rest counts as body.
const maxHeader = 1 << 20

// fieldName returns the name of the header field that line starts, or nil.
func fieldName(line []byte) []byte {
	for i, c := range line {
		if c == ':' && i > 0 && !bytes.HasPrefix(line[i:], []byte("://")) {
			return line[:i]
		}
		if c <= ' ' || c > '~' || c == ':' {
			break
		}
	}
	return nil
}

// MayBeHeader reports whether line may start a message, or be a field that says how to read one.
// Most lines of a log are not, though they have a word and a colon first.
func MayBeHeader(line []byte) bool {
	var buf [32]byte
	name := lowerName(&buf, fieldName(line))
	switch string(name) {
	case "from", "to", "cc", "subject", "received", "newsgroups":
		return true
	}
	isHyphenated := bytes.IndexByte(name, '-') > 0 && name[0] >= 'a'
	return isHyphenated || bytes.HasPrefix(line, []byte(envelope)) || line[0] < '\t'
}

func isContinuation(line []byte) bool {
	return len(line) > 0 && (line[0] == ' ' || line[0] == '\t')
}

// lowerName is a field's name in lower case, in buf. Longer names are of no interest.
func lowerName(buf *[32]byte, name []byte) []byte {
	lower := buf[:copy(buf[:], name)]
	for i := range lower {
		lower[i] |= 'a' - 'A' // which leaves hyphens and digits alone
	}
	return lower
}

// convincing is the evidence that makes a block of fields mail. It can be low:
// text taken for mail loses nothing unless it also declares an encoding.
const convincing = 2

// evidence weighs the header fields that start offset bytes ahead.
func evidence(r *bufio.Reader, offset int) (weight int) {
	var buf [32]byte
	for start := offset; weight < convincing; {
		line := peekLine(r, offset)
		name := fieldName(line)
		if !isWhole(line) || name == nil && (offset == start || !isContinuation(line)) {
			break
		}
		switch string(lowerName(&buf, name)) {
		case "mime-version", "content-transfer-encoding":
			weight += convincing
		case "content-type":
			if weight++; bytes.Contains(bytes.ToLower(line), []byte("multipart/")) {
				weight++
			}
		case "from", "to", "cc", "subject", "message-id", "received", "return-path", "delivered-to", "reply-to", "newsgroups":
			weight++
		}
		offset += len(line)
	}
	return weight
}

// isEncodedMessage reports whether the fields that start offset bytes ahead
// name a sender, and say that the body is encoded or has parts.
func isEncodedMessage(r *bufio.Reader, offset int) bool {
	var buf [32]byte
	var hasSender, isEncoded bool
	for {
		line := peekLine(r, offset)
		name := fieldName(line)
		if !isWhole(line) || name == nil && !isContinuation(line) {
			return hasSender && isEncoded
		}
		says := func(word string) bool { return bytes.Contains(bytes.ToLower(line), []byte(word)) }
		switch string(lowerName(&buf, name)) {
		case "from", "received", "return-path":
			hasSender = true
		case "content-type":
			isEncoded = isEncoded || says("multipart/")
		case "content-transfer-encoding":
			isEncoded = isEncoded || says("base64") || says("quoted-printable")
		}
		offset += len(line)
	}
}

// A Header is that of a message or of a part.
type Header struct {
	Text []byte // every field on a line of its own, with encoded words decoded
	Type string // the media type, in lower case; "" if none is given

	params      map[string]string // of the media type
	encoding    string
	disposition string
}

// ReadHeader reads up to the blank line, or to the first line that is no field,
// where net/textproto would fail and take the line with it.
func ReadHeader(r *bufio.Reader) *Header {
	h := &Header{Text: make([]byte, 0, 256)}
	if line := peekLine(r, 0); bytes.HasPrefix(line, []byte(envelope)) && isWhole(line) {
		h.Text = append(h.Text, line...)
		skip(r, len(line))
	}
	for line := peekLine(r, 0); fieldName(line) != nil && h.fits(line); {
		start := len(h.Text)
		for first := true; first || isContinuation(line) && h.fits(line); first = false {
			h.Text = append(h.Text, bytes.TrimRight(line, "\r\n")...)
			skip(r, len(line))
			line = peekLine(r, 0)
		}
		h.endField(start)
	}
	if line := peekLine(r, 0); len(bytes.TrimSpace(line)) == 0 {
		skip(r, len(line))
	}
	return h
}

func isWhole(line []byte) bool { return bytes.HasSuffix(line, []byte("\n")) }

func (h *Header) fits(line []byte) bool { return isWhole(line) && len(h.Text) < maxHeader }

// endField takes note of the field at the end of h.Text, and decodes it.
func (h *Header) endField(start int) {
	var buf [32]byte
	name, value, _ := bytes.Cut(h.Text[start:], []byte(":"))
	switch string(lowerName(&buf, name)) {
	case "content-type":
		h.Type, h.params = parseParams(string(value))
	case "content-transfer-encoding":
		if words := strings.FieldsFunc(withoutComments(string(value)), isDecoration); len(words) > 0 {
			h.encoding = strings.ToLower(words[0])
		}
	case "content-disposition":
		h.disposition = string(value)
	case "list-unsubscribe", "list-subscribe", "list-help", "list-post", "list-owner", "list-archive", "archived-at":
		h.Text = h.Text[:len(h.Text)-len(value)+len(closeUpBrackets(value))]
	}
	if bytes.Contains(value, []byte("=?")) {
		h.Text = append(h.Text[:start], decodeWords(string(h.Text[start:]))...)
	}
	h.Text = append(h.Text, '\n')
}

func isDecoration(r rune) bool { return strings.ContainsRune(" \t\";(", r) }

// closeUpBrackets takes out, in place, the spaces that folding has put between < and > (RFC 2369).
func closeUpBrackets(value []byte) []byte {
	inside := false
	return slices.DeleteFunc(value, func(c byte) bool {
		inside = c == '<' || inside && c != '>'
		return inside && (c == ' ' || c == '\t')
	})
}

// withoutComments takes out what is in parentheses, outside quotation marks.
func withoutComments(field string) string {
	if !strings.Contains(field, "(") {
		return field
	}
	var quoted bool
	var depth int
	return strings.Map(func(r rune) rune {
		switch {
		case r == '"' && depth == 0:
			quoted = !quoted
		case r == '(' && !quoted:
			depth++
		case r == ')' && depth > 0:
			depth--
			return -1
		}
		if depth > 0 {
			return -1
		}
		return r
	}, field)
}

// Get returns the value of the first field with this name, or "".
func (h *Header) Get(name string) string {
	for line := range bytes.Lines(h.Text) {
		if len(line) > len(name) && line[len(name)] == ':' && bytes.EqualFold(line[:len(name)], []byte(name)) {
			return string(bytes.TrimSpace(line[len(name)+1:]))
		}
	}
	return ""
}

var paramCharset struct {
	once sync.Once
	*regexp.Regexp
}

// parseParams also accepts what mailers write against the rules, such as a
// boundary with "=" in it and no quotes around it.
func parseParams(field string) (value string, params map[string]string) {
	if strings.Contains(field, "*=") { // mime drops a parameter in any other charset
		paramCharset.once.Do(func() { paramCharset.Regexp = regexp.MustCompile(`(\*="?)[\w.-]*'`) })
		field = paramCharset.ReplaceAllString(field, "${1}utf-8'")
	}
	value, params, err := mime.ParseMediaType(field)
	if err == nil {
		return value, params
	}
	// A comment follows a space or a quoted value. Elsewhere, a parenthesis is part of a name.
	if strings.Contains(field, " (") || strings.Contains(field, "\t(") || strings.Contains(field, `"(`) {
		field = withoutComments(field)
	}
	value, rest, _ := strings.Cut(field, ";")
	params = map[string]string{}
	for param := range strings.SplitSeq(rest, ";") {
		name, value, _ := strings.Cut(param, "=")
		params[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, " \t\"")
	}
	return strings.ToLower(strings.TrimSpace(value)), params
}

func charsetReader(label string, r io.Reader) (io.Reader, error) {
	if enc := lookupCharset(label); enc != nil {
		return enc.NewDecoder().Reader(r), nil
	}
	return r, nil
}

// decodeWords decodes the encoded words of RFC 2047.
func decodeWords(s string) string {
	if decoded, err := (&mime.WordDecoder{CharsetReader: charsetReader}).DecodeHeader(s); err == nil {
		return decoded
	}
	return s
}

// Bare reports whether the body stands as it is, and is no container or attachment.
func (h *Header) Bare() bool {
	return h.encoding != "base64" && h.encoding != "quoted-printable" &&
		h.Boundary() == "" && !strings.HasPrefix(h.Type, "message/") && h.Filename() == ""
}

// Boundary is what separates a multipart's parts, or "" for any other body.
func (h *Header) Boundary() string {
	if !strings.HasPrefix(h.Type, "multipart/") {
		return ""
	}
	return h.params["boundary"]
}

// Filename is an attachment's name, or "".
func (h *Header) Filename() string {
	if h.disposition == "" {
		return decodeWords(h.params["name"])
	}
	_, params := parseParams(h.disposition)
	return decodeWords(cmp.Or(params["filename"], h.params["name"]))
}

// Encrypted reports whether the body is sealed with PGP/MIME or S/MIME.
func (h *Header) Encrypted() bool {
	return h.Type == "multipart/encrypted" ||
		strings.HasSuffix(h.Type, "pkcs7-mime") && strings.HasSuffix(strings.ToLower(h.params["smime-type"]), "enveloped-data")
}

// Richness ranks the parts of a multipart/alternative.
type Richness int

// From poorest to richest.
const (
	Attachment Richness = iota // no form of the message, though some mailers put it among them
	Extra                      // a calendar entry, or a version for watches
	Plain
	Enriched
	HTML
	Multipart // HTML with its pictures or attachments
)

// Richness ranks the part that h belongs to.
func (h *Header) Richness() Richness {
	switch {
	case h.Boundary() != "":
		return Multipart
	case strings.HasPrefix(strings.ToLower(strings.TrimSpace(h.disposition)), "attachment"):
		return Attachment
	case h.Type == "text/html":
		return HTML
	case h.Type == "text/enriched" || h.Type == "text/richtext":
		return Enriched
	case h.Type == "text/plain" || h.Type == "":
		return Plain
	case strings.HasPrefix(h.Type, "text/"):
		return Extra
	}
	return Attachment
}
