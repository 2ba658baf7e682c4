package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
)

// showProgress returns a function that draws each batch's progress, or nil if
// standard error is not a terminal.
func showProgress() func(done, total int) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if done == 0 {
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSetDescription("fetching"),
				progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionSetRenderBlankState(true),
				progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // progress is not worth failing for
	}
}

// summary tells how a batch went.
func summary(b urltrack.Batch) string {
	down, changed := 0, 0
	for _, r := range b.Results {
		changed += len(r.Changed())
		if r.Err != nil {
			down++
		}
	}
	return fmt.Sprintf("%d fetched, %d down, %d changed", len(b.Results)-down, down, changed)
}
