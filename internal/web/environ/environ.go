// Package environ puts the secrets of requests into settings, from the environment.
package environ

import (
	"fmt"
	"os"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

var variable = lazy.Regexp(`\$\{\w+\}`)

// Expand replaces each ${NAME} from the environment. Any other $ is left alone.
func Expand(s string) (expanded string, err error) {
	return variable().ReplaceAllStringFunc(s, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	}), err
}
