// Watchonly uses nothing of the library but its Watcher.
package main

import (
	"context"
	"log"

	"github.com/urltrack/urltrack"
)

func main() {
	log.Print(new(urltrack.Watcher).Run(context.Background(), func(_ context.Context, f *urltrack.File) error {
		log.Print(f.Name, f.Appended())
		return nil
	}))
}
