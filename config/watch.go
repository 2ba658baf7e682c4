package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack"
)

// A Watch is the value of WATCH. With none of its fields set, terms are watched.
type Watch struct {
	Terms  bool // count the terms of SEARCH_FILE
	Text   bool // compare the text
	Status bool // chart the uptime and response time
}

func (w Watch) hasTerms() bool { return w.Terms || w == Watch{} }

func parseWatch(s string) (w Watch, err error) {
	fields := map[string]*bool{"terms": &w.Terms, "text": &w.Text, "status": &w.Status}
	for word := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(s, ",", " "))) {
		if fields[word] == nil {
			return w, errors.New("want terms, text or status, or several with commas between them")
		}
		*fields[word] = true
	}
	return w, nil
}

// adder is the setter of a key that may be repeated. An empty value adds nothing.
func adder[T any](list *[]T, parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		if value == "" {
			return nil
		}
		item, err := parse(value)
		*list = append(*list, item)
		return err
	}
}

// parseExpression allows the "re:" that a term would have.
func parseExpression(s string) (*regexp.Regexp, error) {
	return regexp.Compile(strings.TrimPrefix(s, "re:"))
}

func parsePhrase(s string) (string, error) {
	_, err := urltrack.NewTermCounter([]string{s}, urltrack.TermOptions{})
	return s, err
}

func parseCertDays(s string) (int, error) {
	days, err := wholeNumber(0, 100_000)(s)
	return cmp.Or(days, urltrack.NoLimit), err
}

// parseListen makes an address without a host one on loopback.
func parseListen(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	if !strings.Contains(s, ":") {
		s = ":" + s
	}
	host, port, err := net.SplitHostPort(s)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", errors.New("want HOST:PORT, such as :8080 for this machine alone or 0.0.0.0:8080 for all")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// LoadAll reads the arguments of a fetch command: config files, each of which gives a
// Config, or URLs, which together give one that watches their text. None gives the defaults.
func LoadAll(args []string) (configs []*Config, err error) {
	if !slices.ContainsFunc(args, func(arg string) bool { return !isURL(arg) }) {
		c, _ := Load("") // the defaults cannot fail
		c.URLs, c.Watch.Text = args, len(args) > 0
		return []*Config{c}, nil
	}
	files := map[string]string{} // by name, in lower case as some systems have it
	for _, arg := range args {
		if isURL(arg) {
			return nil, errors.New("give either config files or URLs, not both")
		}
		c, err := Load(arg)
		if errors.Is(err, fs.ErrNotExist) && filepath.Ext(arg) != ".conf" {
			return nil, fmt.Errorf("%w; if that is a page, start it with https://", err)
		} else if err != nil {
			return nil, err
		}
		if other, taken := files[strings.ToLower(c.Name)]; taken {
			return nil, fmt.Errorf("%s and %s would share the folder %s: rename one", other, arg, c.Name)
		}
		configs, files[strings.ToLower(c.Name)] = append(configs, c), arg
	}
	return configs, nil
}

func isURL(arg string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(arg), "://")
	return found && (scheme == "http" || scheme == "https")
}

// nameOf returns a config file's name without its folder, its extension, or a dot that would hide a folder.
func nameOf(file string) string {
	name := strings.TrimLeft(filepath.Base(file), ".")
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), "default")
}
