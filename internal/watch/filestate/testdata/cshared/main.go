// Cshared is a library for a C program, which probes a file for writers without end.
package main

import "C"

import (
	"os"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

//export Probe
func Probe(path *C.char) {
	f, err := os.Open(C.GoString(path))
	if err != nil {
		panic(err)
	}
	go func() {
		for {
			filestate.WritersOf(f)
		}
	}()
}

func main() {}
