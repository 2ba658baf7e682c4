package config

import (
	"flag"
	"io"
	"slices"
)

// repeatedFlag returns the name of a flag that is given twice and is not repeatable, or "".
func repeatedFlag(set *flag.FlagSet, args []string, repeatable ...string) (name string) {
	counter, given := flag.NewFlagSet("", flag.ContinueOnError), map[string]bool{}
	counter.SetOutput(io.Discard)
	set.VisitAll(func(f *flag.Flag) {
		define := counter.Func
		if value, ok := f.Value.(interface{ IsBoolFlag() bool }); ok && value.IsBoolFlag() {
			define = counter.BoolFunc
		}
		define(f.Name, "", func(string) error {
			if given[f.Name] && !slices.Contains(repeatable, f.Name) {
				name = f.Name
			}
			given[f.Name] = true
			return nil
		})
	})
	for counter.Parse(args) == nil && counter.NArg() > 0 {
		args = counter.Args()[1:]
	}
	return name
}
