package pdf

import (
	"bytes"
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
)

var spreadURL struct {
	once sync.Once
	*regexp.Regexp
}

// closeUpURLs takes the narrow gaps out of URLs whose letters were spread apart.
func closeUpURLs(text []byte) []byte {
	if !bytes.Contains(text, []byte(":\t/\t/")) {
		return text
	}
	spreadURL.once.Do(func() { spreadURL.Regexp = regexp.MustCompile(`(\b[[:alpha:]]\t)+:\t/\t/(\t?[!-~])+`) })
	return spreadURL.ReplaceAllFunc(text, func(url []byte) []byte { return bytes.ReplaceAll(url, []byte{narrow}, nil) })
}

const longestStart = 300 // more than a scheme and a host

// mendHosts joins, in place, the lines that were broken inside a URL's scheme
// or host, as half a host would pass for another. It blanks out a half whose
// rest is not on the next line.
func mendHosts(text []byte) []byte {
	out := text[:0]
	for line := range bytes.Lines(text) {
		before, _ := bytes.CutSuffix(out, []byte("\n"))
		word := before[max(0, len(before)-longestStart):]
		word = word[bytes.LastIndexAny(word, " \t\n")+1:]
		next := line[:min(len(line), longestStart)]
		if i := bytes.LastIndex(word, []byte("://")); i < 0 {
			if schemeGoesOn(word, next) {
				out = before
			}
		} else if head := strings.ToLower(string(word[i+len("://"):])); strings.TrimLeft(head, hostBytes) == "" {
			if hostGoesOn(head, string(next)) {
				out = before
			} else if atPageEnd := len(next) == 1; strings.HasSuffix(head, "-") ||
				atPageEnd && strings.HasSuffix(head, ".") && !isHost(head) {
				word[i] = ' '
			}
		}
		out = append(out, line...)
	}
	return out
}

// endsBetweenURLs reports whether text ends with a space, or a line that mendHosts will not join to the next.
func endsBetweenURLs(text []byte) bool {
	if bytes.HasSuffix(text, []byte(" ")) {
		return true
	}
	line, isWhole := bytes.CutSuffix(text[max(0, len(text)-longestStart):], []byte("\n"))
	word := line[bytes.LastIndexAny(line, " \t\n")+1:]
	if _, rest, isURL := bytes.Cut(word, []byte("://")); isURL {
		return isWhole && bytes.Contains(rest, []byte("/"))
	}
	return isWhole && len(word) > 0 && !endsInScheme(word)
}

func endsInScheme(word []byte) bool {
	start := string(word[max(0, bytes.LastIndexByte(word, 'h')):])
	return strings.HasPrefix("http://", start) || strings.HasPrefix("https://", start)
}

func schemeGoesOn(word, next []byte) bool {
	for _, scheme := range []string{"http://", "https://"} {
		for cut := 1; cut < len(scheme); cut++ {
			if next[0] == scheme[cut] && bytes.HasSuffix(word, []byte(scheme[:cut])) && bytes.HasPrefix(next, []byte(scheme[cut:])) {
				return true
			}
		}
	}
	return false
}

const hostBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

// hostGoesOn reports whether the host that ends a line with head goes on in the next.
func hostGoesOn(head, next string) bool {
	after := strings.TrimLeft(next, hostBytes)
	written := strings.TrimRight(next[:len(next)-len(after)], ".")
	rest, hasPath := strings.ToLower(written), strings.HasPrefix(after, "/")
	startsSentence := rest != written && !hasPath && !strings.Contains(rest, ".")
	switch {
	case rest == "" || startsSentence || strings.TrimSuffix(head, ".") == "localhost":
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

// isSuffix reports whether name is one that hosts are registered under, such as "co.uk".
func isSuffix(name string) bool {
	suffix, listed := publicsuffix.PublicSuffix(name)
	return suffix == name && listed
}

// isCommon reports whether host ends as most do, and so is unlikely to go on.
func isCommon(host string) bool { return hostscan.HasCommonTLD(strings.TrimSuffix(host, ".")) }

// isHost reports whether name is an IPv4 address, or ends in a top-level domain that is real or reserved.
func isHost(name string) bool {
	name = strings.TrimSuffix(name, ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return hostscan.HasKnownTLD(name) && !strings.Contains(name, "..")
}
