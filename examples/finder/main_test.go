package main

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/urltrack/urltrack"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"finder": main, "sniff": sniff}) }

// sniff counts the folder in, once, into the folder out.
func sniff() {
	store, err := urltrack.OpenStore("out", "in", urltrack.StoreOptions{})
	if err != nil {
		exit(1, err)
	}
	w := urltrack.Watcher{Dir: "in", Settle: 1}
	fmt.Fprintln(os.Stderr, w.Scan(context.Background(), store.Track(&w, urltrack.HostExtractor{})), store.Close())
}

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
