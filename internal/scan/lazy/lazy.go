// Package lazy compiles a regular expression when it is first used, so that a
// command does not pay at its start for the many that it may never need.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives the compiled pattern, and panics if that is bad.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
