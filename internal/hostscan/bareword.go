package hostscan

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// A bareName is a valid name with no scheme, and what stands round it. Nearly
// every short word is a top-level domain, so it may as well be a file's name or
// a field in a program. The likelier that is, the more evidence a host needs.
type bareName struct {
	host          []byte // in normal form
	written       []byte
	port          []byte
	before, after []byte
	defanged      bool
}

// A tldClass says what else a top-level domain may be.
type tldClass int

const (
	wordTLD      tldClass = iota // a word, and so perhaps a field's name: .name, .data, .id
	commonTLD                    // little else: .com
	popularTLD                   // more often a host's than not: .de, .io, .xyz
	extensionTLD                 // both a country's and a kind of file's: .pl, .rs
	fileTLD                      // nearly always a kind of file's: .py, .zip
	reservedTLD                  // not a real one: .local, .test
)

var tldClasses = sync.OnceValue(func() map[string]tldClass {
	classes := map[string]tldClass{}
	for class, tlds := range map[tldClass]string{
		commonTLD: "com org net edu gov mil arpa onion",
		popularTLD: "app dev biz xyz online site shop store club cloud tech live pro vip icu buzz cfd sbs cyou " +
			"blog news mobi asia website fun goog aws ninja wiki social digital agency",
		wordTLD:      "id in is it to at as by do no my me re st ms tv ts fd sb sc sg ss sr sv tc td tf tg tl tm tn tt va mp pn np gp bb bs ad cl",
		extensionTLD: "pl rs cc ai ml pm ps so am ac mk la sy pf mo tf",
		fileTLD:      "py md sh zip mov java cab map",
		reservedTLD:  "example test invalid localhost local internal",
	} {
		for tld := range strings.FieldsSeq(tlds) {
			classes[tld] = max(class, classes[tld])
		}
	}
	return classes
})

func classOf(tld []byte) tldClass {
	if class, listed := tldClasses()[string(tld)]; listed {
		return class
	}
	if len(tld) == 2 || hasPrefix(tld, "xn--") {
		return popularTLD
	}
	return wordTLD
}

func (b *bareName) isHost(p *hostParser) bool {
	tld := lastLabel(b.host)
	switch {
	case b.isPartOfSomething() || len(tld) == len(b.host):
		return false
	case endsInNumber(b.host):
		return b.defanged // or it may be a version, and in a log it is the client
	case !p.isTLD(tld):
		return false
	case b.defanged:
		return true
	}
	class, labels := classOf(tld), bytes.Count(b.host, []byte("."))+1
	switch {
	case class == reservedTLD:
		return false
	case hasPrefix(b.host, "www.") && labels > 2, b.hasWebPort(), b.isInDNSRecord(), b.followsLogWord() && class != fileTLD:
		return true
	case class == fileTLD, b.isCode(), b.hasMixedCase(class, labels):
		return false
	case class == commonTLD:
		return len(b.host) > len("xx.net") || string(tld) != "net"
	case hasListedSuffix(b.host):
		return true
	case bytes.IndexByte(b.host, '_') >= 0 && b.host[0] != '_':
		return false
	case class == extensionTLD:
		return labels > 2 && b.isField()
	case class == popularTLD:
		site := lastLabel(b.host[:len(b.host)-len(tld)-1])
		return len(site) > 2 && !b.isOperand() || b.isField() || hasPrefix(b.after, "/") && alphanumeric.starts(b.after[1:])
	}
	return b.isField() && (labels > 2 || len(tld) == 2 || len(b.host)-len(tld) > len("name."))
}

var (
	tokenChars = setOf(`@\.$%#~+^`)
	localChars = setOf(alphanumericChars + "._+-=%")
)

// isPartOfSomething reports whether the name is in an e-mail address, a path, a call, a variable or a URL of another scheme.
func (b *bareName) isPartOfSomething() bool {
	if before, ok := bytes.CutSuffix(b.before, []byte("//")); ok {
		return hasSuffix(before, ":") || hasSuffix(before, "/") || alphanumeric.ends(before)
	}
	after := b.after[localChars.span(b.after):]
	return tokenChars.ends(b.before) || hasSuffix(b.before, "/") || hasSuffix(b.before, "[@]") || hasSuffix(b.before, "[at]") ||
		joiners.starts(b.written) && b.written[0] != '_' ||
		hasPrefix(after, "@") || defangedLength(after, "@") > 0 || defangedLength(after, "at") > 0 ||
		hasPrefix(b.after, "(") || hasPrefix(b.after, "://")
}

// hasWebPort tells a port from a line number, as in "main.py:42".
func (b *bareName) hasWebPort() bool {
	switch string(b.port) {
	case ":443", ":80":
		return classOf(lastLabel(b.host)) < extensionTLD || b.followsLogWord()
	case ":8080", ":8443":
		return true
	}
	return false
}

var (
	logSeparators = setOf(" \t:=\"'")
	logWordChars  = setOf(alphanumericChars + "_?[]")
	// logWords stand before a host in the logs of proxies, name servers and firewalls.
	logWords = strings.Fields("connect query question qname qh cname reply cached forwarded blocked " +
		"host hostname dhost domain fqdn sni server_name")
)

// followsLogWord reports whether the name is labelled as a host.
func (b *bareName) followsLogWord() bool {
	labelled := logSeparators.trimEnd(b.before)
	gap := b.before[len(labelled):]
	if len(gap) == 0 || len(gap) > len(`": "`) || b.isCode() || hasSuffix(gap, "= ") || hasPrefix(b.after, ",") && !hasSuffix(gap, "=") {
		return false
	}
	word := bytes.ToLower(lastBytes(labelled, logWordChars.spanBack(lastBytes(labelled, maxLabel))))
	return slices.Contains(logWords, string(word)) || hasSuffix(labelled, "0.0.0.0")
}

var recordFields = setOf(" \t" + digitChars)

// isInDNSRecord reports whether the name stands as dnsmasq, tcpdump, BIND, Unbound or a zone file write it.
func (b *bareName) isInDNSRecord() bool {
	word := bytes.TrimSuffix(b.before, []byte(" "))
	word = lastBytes(word, logWordChars.spanBack(word))
	after := b.after[recordFields.span(b.after):]
	if len(after) == len(b.after) {
		after = nil
	}
	return hasPrefix(word, "query[") || hasSuffix(word, "A?") || string(word) == "HTTPS?" ||
		hasPrefix(after, "IN ") || hasPrefix(after, "IN\t") || hasPrefix(after[upperCase.span(after):], " IN") && upperCase.starts(after)
}

// isCode reports whether the name is indexed, assigned to or compared.
func (b *bareName) isCode() bool {
	if hasPrefix(b.after, "[") || hasPrefix(b.after, "{") || hasPrefix(b.after, "++") || hasSuffix(b.before, "&") || hasSuffix(b.before, "!") {
		return true
	}
	operator, _, _ := bytes.Cut(bytes.TrimLeft(b.after, " "), []byte(" "))
	return slices.Contains([]string{"=", ":=", "==", "!=", "+=", "-=", "|=", "&&", "||", ">=", "<="}, string(operator))
}

// isOperand reports whether the name stands where a program has a value.
func (b *bareName) isOperand() bool {
	before := bytes.TrimSuffix(b.before, []byte(" "))
	inCall := hasSuffix(b.before, "(") && alphanumeric.ends(b.before[:len(b.before)-1])
	return inCall || hasSuffix(before, "return") || hasSuffix(before, "range") || hasPrefix(b.after, " {") ||
		len(before) < len(b.before) && operatorEnds.ends(before) && !hasSuffix(before, " -") && spaces.ends(operatorEnds.trimEnd(before)) && len(bytes.TrimSpace(lastLine(before))) > 2
}

var operatorEnds = setOf("=!<>+*&|:")

func lastLine(text []byte) []byte { return text[bytes.LastIndexByte(text, '\n')+1:] }

// hasMixedCase reports whether the name is written as identifiers and sentences are: "http.Post", "ASP.NET", "done.It".
// Name servers mix the case of every label on purpose.
func (b *bareName) hasMixedCase(class tldClass, labels int) bool {
	if !bytes.ContainsAny(b.written, upperCaseChars) {
		return false
	}
	if class != commonTLD {
		return true
	}
	return labels == 2 && bytes.ContainsAny(lastLabel(b.written), upperCaseChars) && (hasSuffix(b.host, ".net") || bytes.ContainsAny(b.written, lowerCaseChars))
}

// isField reports whether the name is a whole line, or a whole field of a table or of JSON.
func (b *bareName) isField() bool {
	before, after := lastLine(b.before), bytes.TrimSuffix(b.after, []byte("\r"))
	if hasSuffix(before, `"`) && hasPrefix(after, `"`) {
		before, after = before[:len(before)-1], after[1:]
	}
	startsField := len(before) == 0 || hasSuffix(before, ",") || hasSuffix(before, "\t") && len(bytes.TrimSpace(before)) > 0
	endsField := len(after) == 0 || after[0] == '\t' || after[0] == ',' && !hasPrefix(after, ", ")
	return startsField && endsField
}

// hasListedSuffix reports whether host lies under a public suffix of several labels, such as "co.id".
func hasListedSuffix(host []byte) bool {
	suffix, _ := publicsuffix.PublicSuffix(string(host))
	return strings.Contains(suffix, ".") && len(suffix) < len(host)
}
