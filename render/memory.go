package render

import (
	"fmt"
	"os"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
)

// maxScriptMiB is the memory that a page's scripts may hold. Chromium keeps their
// objects to it, but does not count their typed arrays.
const maxScriptMiB = 1024

// checkMemory returns an error if the page holds more than maxScriptMiB in all.
func (l *load) checkMemory() error {
	for collected := false; ; collected = true {
		usage, err := cdp.Call(l.ctx, l.tab.target, runtime.GetHeapUsage, cdp.Empty{})
		if err != nil || usage.UsedSize+usage.BackingStorageSize <= maxScriptMiB<<20 {
			return err
		}
		if collected {
			return fmt.Errorf("%w in this page's tab, which holds over %d MiB of memory", ErrCrashed, maxScriptMiB)
		}
		if err := call(l.ctx, l.tab, heapprofiler.CollectGarbage, cdp.Empty{}); err != nil {
			return err
		}
	}
}

// guardMemory ends the process of any tab that takes twice maxScriptMiB. A script
// that fills memory in a loop, or in a worker, would never get to checkMemory.
func (c *chromium) guardMemory() {
	browser := chromedp.FromContext(c.ctx).Browser
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		list, err := cdp.Call(c.ctx, browser, systeminfo.GetProcessInfo, cdp.Empty{})
		if err != nil {
			continue
		}
		for _, info := range list.ProcessInfo {
			if info.Type != "renderer" || privateBytes(int(info.ID)) <= 2*maxScriptMiB<<20 {
				continue
			}
			if process, err := os.FindProcess(int(info.ID)); err == nil {
				_ = process.Kill() // it may have ended
			}
		}
	}
}
