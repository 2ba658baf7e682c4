package config

import (
	"errors"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/environ"
)

// The values of these keys may hold a secret, so no message quotes them.
const (
	keyHeader        = "HEADER"
	keyNotifyURL     = "NOTIFY_URL"
	keyNotifyCommand = "NOTIFY_COMMAND"
)

func isSecret(key string) bool {
	return key == keyHeader || key == keyNotifyURL || key == keyNotifyCommand
}

// addHeader reads "host Name: value". The host may have a port, or be written as a URL.
func (c *Config) addHeader(s string) error {
	s, err := environ.Expand(strings.ReplaceAll(s, "\u00a0", " ")) // as pasted from a web page
	if err != nil || s == "" {
		return err
	}
	parts := hostHeader().FindStringSubmatch(s)
	if parts == nil || !httpguts.ValidHeaderFieldName(parts[2]) || !httpguts.ValidHeaderFieldValue(parts[3]) {
		return errors.New("want a host and a header, as in HEADER=example.com Authorization: Bearer ${TOKEN}")
	}
	host, client := strings.ToLower(parts[1]), c.Client()
	if client.Header == nil {
		client.Header = map[string]http.Header{}
	}
	if client.Header[host] == nil {
		client.Header[host] = http.Header{}
	}
	client.Header[host].Add(parts[2], parts[3])
	return nil
}

var hostHeader = lazy.Regexp(`^(?i:https?://)?([^\s/*]*[^\s/*:])/?\s+([^\s:]+)\s*:\s*(.+)$`)

var quotedWhole = lazy.Regexp(`^(?:"([^"]*)"|'([^']*)')$`)

// commandLine leaves quotes, semicolons and comments to the shell, unless the whole value is quoted.
func commandLine(value string) string {
	if inner := quotedWhole().ReplaceAllString(value, "$1$2"); inner != value {
		if _, err := os.Stat(inner); err != nil { // else it is a program whose path needs its quotes
			return inner
		}
	}
	return value
}
