// Command watcher uses nothing but a Watcher, so that a test can see what that links.
package main

import (
	"context"
	"log"

	"github.com/urltrack/urltrack"
)

func main() {
	var w urltrack.Watcher
	log.Fatal(w.Run(context.Background(), func(context.Context, *urltrack.File) error { return nil }))
}
