package report

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Progress is a bar that shows how much of a job is done. It draws only if
// standard error is a terminal. It is not safe for concurrent use.
type Progress struct {
	// Label is shown before the bar.
	Label string

	bar        *progressbar.ProgressBar
	noTerminal bool
}

// Show draws the bar. It suits an OnProgress hook, and total may grow between calls.
func (p *Progress) Show(done, total int) {
	if p.noTerminal = p.noTerminal || p.bar == nil && !term.IsTerminal(int(os.Stderr.Fd())); p.noTerminal {
		return
	}
	if done >= total {
		p.Clear()
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.Label),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	} else if total != p.bar.GetMax() {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(done) // progress is not worth failing for
}

// Clear takes the bar off the screen, until the next Show.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // likewise
		p.bar = nil
	}
}
