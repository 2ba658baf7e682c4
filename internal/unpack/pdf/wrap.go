package pdf

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// mendHosts joins, in place, the lines that were broken inside a URL's scheme
// or host, as half a host would pass for another.
func mendHosts(text []byte) []byte {
	const longest = 300 // more than a scheme and a host
	out := text[:0]
	for line := range bytes.Lines(text) {
		if before, ok := bytes.CutSuffix(out, []byte("\n")); ok {
			tail := before[max(0, len(before)-longest):]
			tail = tail[bytes.LastIndexAny(tail, " \n")+1:]
			if isBrokenURL(tail, line[:min(len(line), longest)]) {
				out = before
			}
		}
		out = append(out, line...)
	}
	return out
}

// isBrokenURL reports whether a URL that starts in word has the end of its host in the next line.
func isBrokenURL(word, next []byte) bool {
	i := bytes.LastIndex(word, []byte("://"))
	if i < 0 {
		return isBrokenScheme(word, next)
	}
	head := strings.ToLower(string(word[i+len("://"):]))
	after := strings.TrimLeft(string(next), hostBytes) // no capitals: one starts a sentence
	rest := strings.TrimRight(string(next[:len(next)-len(after)]), ".")
	hasPath := strings.HasPrefix(after, "/")
	switch {
	case rest == "" || head == "localhost" || strings.TrimLeft(head, hostBytes) != "":
		return false
	case !isHost(head):
		fillsLine := after == "\n" && strings.ContainsAny(rest, ".-") // and goes on in a third
		return fillsLine || isHost(head+rest)
	// From here on the host looks whole, as "www.google." and "example.co" do.
	case !isHost(head + rest):
		return false
	case isCommon(head) && !hasPath:
		return rest[0] == '.' && isSuffix(rest[1:])
	case strings.HasSuffix(head, "."):
		return isSuffix(rest) || hasPath && !isCommon(head)
	}
	return rest[0] == '.' || hasPath && !isCommon(head) || isCommon(head+rest) && !strings.Contains(rest, ".")
}

func isBrokenScheme(word, next []byte) bool {
	for _, scheme := range []string{"http://", "https://"} {
		for cut := 1; cut < len(scheme); cut++ {
			if len(next) > 0 && next[0] == scheme[cut] && bytes.HasSuffix(word, []byte(scheme[:cut])) && bytes.HasPrefix(next, []byte(scheme[cut:])) {
				return true
			}
		}
	}
	return false
}

const hostBytes = "abcdefghijklmnopqrstuvwxyz0123456789.-_"

func isSuffix(name string) bool {
	suffix, listed := publicsuffix.PublicSuffix(name)
	return suffix == name && listed
}

// isCommon reports whether host ends as most do, and so is unlikely to go on.
func isCommon(host string) bool {
	return slices.Contains([]string{"com", "org", "net", "edu", "gov"}, lastLabel(host))
}

func lastLabel(host string) string {
	host = strings.TrimSuffix(host, ".")
	return host[strings.LastIndexByte(host, '.')+1:]
}

// isHost reports whether name is an IPv4 address, or ends in a top-level domain that is real or reserved.
func isHost(name string) bool {
	name = strings.TrimSuffix(name, ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	_, listed := publicsuffix.PublicSuffix("x.x." + lastLabel(name))
	return strings.Contains(name, ".") && !strings.Contains(name, "..") &&
		(listed || slices.Contains([]string{"za", "example", "test", "invalid", "local", "internal"}, lastLabel(name)))
}
