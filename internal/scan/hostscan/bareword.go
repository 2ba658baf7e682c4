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
	inURL         bool // of a scheme that was not asked for
}

// A tldClass says what else a top-level domain may be.
type tldClass int

const (
	noTLD        tldClass = iota
	wordTLD               // a word, and so perhaps a field's name: .name, .data, .id
	commonTLD             // little else: .com
	popularTLD            // more often a host's than not: .de, .io, .xyz
	extensionTLD          // both a country's and a kind of file's: .pl, .rs
	fileTLD               // nearly always a kind of file's: .py, .zip
	reservedTLD           // not a real one: .local, .test
)

var tldClasses = sync.OnceValue(func() map[string]tldClass {
	classes := map[string]tldClass{}
	for class, tlds := range map[tldClass]string{
		commonTLD: "com org net edu gov mil arpa onion",
		popularTLD: "app dev biz xyz online site shop store club cloud tech live pro vip icu buzz cfd sbs cyou " +
			"blog news mobi asia website fun goog aws ninja wiki social digital agency",
		wordTLD:      "id is it to as by do no my me re st ms tv ts fd sb sc sg ss sr sv tc td tg tl tm tn tt va mp pn np gp bb bs ad cl",
		extensionTLD: "pl rs cc ai ml pm ps in at am ac mk la sy pf mo tf",
		fileTLD:      "py md sh so zip mov java cab map",
		reservedTLD:  "example test invalid localhost local internal",
	} {
		for tld := range strings.FieldsSeq(tlds) {
			classes[tld] = max(class, classes[tld])
		}
	}
	return classes
})

// classOf returns the class of a name's last label, in any case.
func (p *hostParser) classOf(label []byte) tldClass {
	if len(label) < 2 || len(label) > maxLabel || digits[label[0]] {
		return noTLD
	}
	if string(label) == "com" { // as most are
		return commonTLD
	}
	class, known := p.tlds[string(label)]
	if !known {
		class = classify(string(bytes.ToLower(label)))
		remember(&p.tlds, label, class)
	}
	return class
}

func classify(tld string) tldClass {
	if class, listed := tldClasses()[tld]; listed {
		return class
	}
	if !isTopLevelDomain(tld) {
		return noTLD
	}
	if len(tld) == 2 || strings.HasPrefix(tld, "xn--") {
		return popularTLD
	}
	return wordTLD
}

func (b *bareName) isHost(p *hostParser) bool {
	tld := lastLabel(b.host)
	class := p.classOf(tld)
	switch {
	case len(tld) == len(b.host):
		return false
	case b.inURL:
		return b.isServer(class)
	case b.isPartOfSomething():
		return false
	case endsInNumber(b.host):
		return b.defanged || followsConnect(b.before) // or it may be a version, and in a log it is the client
	case class == noTLD:
		return false
	case b.defanged:
		return true
	}
	labels := bytes.Count(b.host, []byte(".")) + 1
	site := lastLabel(b.host[:len(b.host)-len(tld)-1])
	switch {
	case class == reservedTLD, bytes.IndexByte(site, '_') >= 0: // no registry allows that
		return false
	case hasPrefix(b.host, "www.") && labels > 2, b.hasWebPort(class), b.isInDNSRecord():
		return true
	case class == fileTLD:
		return b.followsLogWord() && b.isLogValue()
	case b.isCode():
		return false
	case b.followsLogWord():
		return true
	case b.hasMixedCase(class, labels), b.isMaskedAddress():
		return false
	case class == commonTLD:
		return string(tld) != "net" || len(b.host) > len("xx.net") && !b.isOperand() || b.isField()
	case class == popularTLD && (len(site) > 2 && !b.isOperand() || hasPrefix(b.after, "/") && alphanumeric.starts(b.after[1:])):
		return true
	case class == extensionTLD && b.isField() && (b.isColumn() || labels > 2 && len(site) > 2):
		return true
	case class != extensionTLD && b.isField():
		return true
	}
	return labels > 2 && len(tld) == 2 && hasListedSuffix(b.host)
}

// isMaskedAddress reports whether the name ends an e-mail address whose @ was
// replaced to keep it from spammers: "<ann example.com>", "(ann at example.com)".
func (b *bareName) isMaskedAddress() bool {
	if hasPrefix(b.after, ">") && (b.follows(" ") || bytes.Contains(b.host, []byte("-at-"))) || b.follows("(at) ") || b.follows("[at] ") {
		return true
	}
	user := b.before[:max(len(b.before)-len(" at "), 0)]
	return (b.follows(" at ") || b.follows(" AT ")) && hasSuffix(localChars.trimEnd(user), "(") && hasPrefix(b.after, ")")
}

func (b *bareName) follows(text string) bool { return hasSuffix(b.before, text) }

var (
	defangedJoins = []string{"[@]", "[at]", "[.]", "(.)"}
	// hostLeads end in a slash that starts no path: Squid names a peer so, and dnsmasq a domain.
	hostLeads  = []string{"DIRECT/", "_PARENT/", "ORIGINAL_DST/", "address=/", "server=/"}
	tokenChars = setOf(`@/\.$%#~+^`)
	localChars = setOf(alphanumericChars + "._+-=%")
)

// isPartOfSomething reports whether the name is in an e-mail address, a path, a call or a variable.
func (b *bareName) isPartOfSomething() bool {
	if before, ok := bytes.CutSuffix(b.before, []byte("//")); ok {
		return hasSuffix(before, ":") || hasSuffix(before, "/") || alphanumeric.ends(before)
	}
	after := b.after[localChars.span(b.after):]
	startsInside := tokenChars.ends(b.before) && !slices.ContainsFunc(hostLeads, b.follows) || hasPrefix(b.written, "-") ||
		closers.ends(b.before) && slices.ContainsFunc(defangedJoins, b.follows)
	isUser := hasPrefix(after, "@") || openers.starts(after) && defangedLength(after, "@", "at") > 0
	return startsInside || isUser || hasPrefix(b.after, "(") || hasPrefix(b.after, "://")
}

// hasWebPort tells a port from a line number, as in "main.py:42".
func (b *bareName) hasWebPort(class tldClass) bool {
	switch string(b.port) {
	case ":443", ":80":
		return class < extensionTLD || b.followsLogWord()
	case ":8080", ":8443":
		return true
	}
	return false
}

var (
	logSeparators = setOf(" \t:=\"'")
	logWordChars  = setOf(alphanumericChars + "_?[]")
	// logWords stand before a host in the logs of proxies, name servers and firewalls.
	logWords = strings.Fields("connect query question qname rrname qh query_name queryname cname reply cached forwarded blocked " +
		"host hostname dhost domain fqdn sni server_name")
)

// followsLogWord reports whether the name is labelled as a host.
func (b *bareName) followsLogWord() bool {
	labelled := logSeparators.trimEnd(b.before)
	gap := b.before[len(labelled):]
	if len(gap) == 0 || len(gap) > len(`": "`) || hasSuffix(gap, "= ") || hasPrefix(b.after, ",") && !hasSuffix(gap, "=") {
		return false
	}
	word := lastBytes(labelled, hostChars.spanBack(labelled))
	if bytes.Count(word, []byte(".")) == 3 && digits.ends(word) {
		return isAddress(word) // the client in a log, or the start of a line in a hosts file
	}
	return slices.ContainsFunc(logWords, func(w string) bool { return len(w) == len(word) && bytes.EqualFold(word, []byte(w)) })
}

// isLogValue reports whether the name is the value of a key, as in JSON or "host=name".
func (b *bareName) isLogValue() bool {
	return b.follows("=") || b.follows(`="`) || b.follows(`":"`) || b.follows(`": "`)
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
	if hasPrefix(b.after, "[") || hasPrefix(b.after, "{") || hasPrefix(b.after, "++") ||
		hasSuffix(b.before, "&") || hasSuffix(b.before, "!") {
		return true
	}
	operator := b.after[spaces.span(b.after):]
	operator = operator[:operatorChars.span(operator)]
	return len(operator) > 0 && hasPrefix(b.after, " ") &&
		slices.Contains([]string{"=", ":=", "==", "!=", "+=", "-=", "|=", "&&", "||", ">=", "<=", "<-"}, string(operator))
}

// isOperand reports whether the name stands where a program has a value.
func (b *bareName) isOperand() bool {
	isArgument := b.follows("(") && alphanumeric.ends(b.before[:len(b.before)-1])
	isElement := (b.follows(": ") || b.follows(", ")) && (hasPrefix(b.after, ",") || hasPrefix(b.after, "}"))
	if isArgument || isElement && bytes.ContainsAny(lastLine(b.before), "\t{(") || hasPrefix(b.after, " {") {
		return true
	}
	statement, spaced := bytes.CutSuffix(lastLine(b.before), []byte(" "))
	left := operatorEnds.trimEnd(statement)
	afterOperator := len(left) < len(statement) && hasSuffix(left, " ") && len(bytes.TrimSpace(left)) > 0
	return spaced && (afterOperator || hasSuffix(statement, "return") || hasSuffix(statement, "range"))
}

var operatorChars, operatorEnds = setOf("=!<>+-&|:"), setOf("=!<>+*&:")

func lastLine(text []byte) []byte {
	const byteOrderMark = "\ufeff"
	return bytes.TrimPrefix(text[bytes.LastIndexByte(text, '\n')+1:], []byte(byteOrderMark))
}

// hasMixedCase reports whether the name is written as identifiers and sentences are: "http.Post", "ASP.NET", "done.It".
// Name servers mix the case of every label on purpose.
func (b *bareName) hasMixedCase(class tldClass, labels int) bool {
	if !upperCase.any(b.written) {
		return false
	}
	if class != commonTLD {
		return true
	}
	return labels == 2 && upperCase.any(lastLabel(b.written)) && (hasSuffix(b.host, ".net") || lowerCase.any(b.written))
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

// isColumn reports whether a field has others on both sides, as in a log and not in a list of files.
func (b *bareName) isColumn() bool {
	return b.follows("\t") && hasPrefix(b.after, "\t") || b.follows(",") && hasPrefix(b.after, ",")
}

// hasListedSuffix reports whether host lies under a public suffix of several labels, such as "co.id".
func hasListedSuffix(host []byte) bool {
	suffix, _ := publicsuffix.PublicSuffix(string(host))
	return strings.Contains(suffix, ".") && len(suffix) < len(host)
}
