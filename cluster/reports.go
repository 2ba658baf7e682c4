package cluster

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/urltrack/urltrack/report"
)

// WriteReports writes, in a [report.Folder], those of the stored batches that it
// lacks; keep is its Keep. Workers that share the folder take turns, and the later
// ones find nothing to do. Logger hears of each report (Info).
func (f *Fetcher) WriteReports(ctx context.Context, dir string, keep int) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(dir, ".turn"))
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer turn.Close()
	folder, err := report.OpenFolder(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	folder.Keep, folder.Period, folder.Uptime = keep, f.Period, f.Uptime
	for b, err := range f.Batches(ctx, folder.Last().Start) {
		if err != nil {
			return err
		}
		b.Number = max(b.Number, folder.Last().Number+1) // the folder may be older than the database
		if err := folder.Save(b); err != nil {
			return err
		}
		if f.Logger != nil {
			f.Logger.DebugContext(ctx, "wrote a report", "number", b.Number, "see", filepath.Join(dir, "index.html"))
		}
	}
	return nil
}
