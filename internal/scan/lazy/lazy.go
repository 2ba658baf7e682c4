// Package lazy spares regular expressions their work: it compiles one only when it
// is first used, and remembers an answer that is asked for again and again.
package lazy

import (
	"regexp"
	"sync"
	"sync/atomic"
)

// Regexp returns a function that gives the compiled pattern, and panics if that is bad.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Last returns f, made to remember its last answer. It is safe for concurrent use if f is.
func Last(f func(string) string) func(string) string {
	type call struct{ in, out string }
	var last atomic.Pointer[call]
	return func(in string) string {
		c := last.Load()
		if c == nil || c.in != in {
			c = &call{in, f(in)}
			last.Store(c)
		}
		return c.out
	}
}
