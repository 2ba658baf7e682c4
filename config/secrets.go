package config

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"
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

var variable = regexp.MustCompile(`\$\{\w+\}`)

// expand replaces each ${NAME} from the environment. Any other $ is left alone.
func expand(s string) (expanded string, err error) {
	return variable.ReplaceAllStringFunc(s, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	}), err
}

func parseWebhook(s string) (string, error) {
	s, err := expand(s)
	if err != nil || s == "" {
		return "", err
	}
	if u, err := url.Parse(s); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", errors.New("want a URL that starts with https:// or http://")
	}
	return s, nil
}

// addHeader reads "host Name: value". The host may have a port, or be written as a URL.
func (c *Config) addHeader(s string) error {
	s, err := expand(strings.ReplaceAll(s, "\u00a0", " ")) // as pasted from a web page
	if err != nil || s == "" {
		return err
	}
	parts := hostHeader.FindStringSubmatch(s)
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

var hostHeader = regexp.MustCompile(`^(?i:https?://)?([^\s/*]*[^\s/*:])/?\s+([^\s:]+)\s*:\s*(.+)$`)

var quotedWhole = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)')$`)

// commandLine leaves quotes, semicolons and comments to the shell, unless the whole value is quoted.
func commandLine(value string) string {
	if inner := quotedWhole.ReplaceAllString(value, "$1$2"); inner != value {
		if _, err := os.Stat(inner); err != nil { // else it is a program whose path needs its quotes
			return inner
		}
	}
	return value
}
