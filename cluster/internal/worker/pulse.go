package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

const (
	beatEvery = time.Second
	deadAfter = 10 * time.Second
)

// A pulse shows that a worker is alive, and queues again the jobs of those that are not.
//
// Each worker also locks a file. Others on its machine can tell from that at
// once that it was killed, and need not wait for its jobs and its share of a host.
type pulse struct {
	db        *store.DB
	id, queue string
	running   *sync.Map
	lock      *flock.Flock

	lastBeat  time.Time
	doubtTill time.Time // after an outage, the others get time to come back too
	unseen    []int64   // jobs in our name that were not running at the last beat
}

func newPulse(db *store.DB, id, queue string, running *sync.Map) *pulse {
	p := &pulse{db: db, id: id, queue: queue, running: running, lock: flock.New(lockFile(id)), lastBeat: time.Now()}
	if locked, _ := p.lock.TryLock(); !locked { // the heartbeat alone will do
		_ = os.Remove(lockFile(id))
	}
	return p
}

func lockFile(id string) string {
	return filepath.Join(os.TempDir(), filepath.Base("urltrack-worker-"+id))
}

// wasKilled reports whether a worker ran on this machine and has let go of its file.
func wasKilled(id string) bool {
	lock := flock.New(lockFile(id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free
}

func (p *pulse) run(ctx context.Context) error {
	for {
		select {
		case <-time.After(beatEvery):
			if err := p.beat(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *pulse) beat(ctx context.Context) error {
	var dead []string
	var unseen []int64
	err := p.db.Write(ctx, func(tx *store.Tx) {
		tx.Exec(`INSERT INTO urltrack_workers VALUES ($1, now_ms()) ON CONFLICT (id) DO UPDATE SET heartbeat = excluded.heartbeat`, p.id)
		if time.Since(p.lastBeat) > deadAfter/2 {
			p.doubtTill = time.Now().Add(deadAfter / 2)
		}
		dead = p.findDead(tx)
		p.dismiss(tx, dead)
		unseen = p.requeueLost(tx)
	})
	if err != nil {
		return err
	}
	p.lastBeat, p.unseen = time.Now(), unseen
	for _, id := range dead {
		p.db.Logger.InfoContext(ctx, "a worker has died, and its jobs go back in the queue")
		_ = os.Remove(lockFile(id)) // if it is on this machine
	}
	return nil
}

func (p *pulse) findDead(tx *store.Tx) (dead []string) {
	var id string
	var silence int64
	for range tx.Query(`SELECT id, now_ms() - heartbeat FROM urltrack_workers WHERE id <> $1`, p.id).Rows(&id, &silence) {
		if silence > deadAfter.Milliseconds() && time.Now().After(p.doubtTill) || wasKilled(id) {
			dead = append(dead, id)
		}
	}
	return dead
}

// dismiss strikes off workers, and queues again the jobs of all who are not listed.
func (p *pulse) dismiss(tx *store.Tx, workers []string) {
	for _, id := range workers {
		tx.Exec(`DELETE FROM urltrack_workers WHERE id = $1`, id)
	}
	tx.Exec(`UPDATE river_job SET state = 'available'
		WHERE state = 'running' AND queue = $1 AND last_worker() NOT IN (SELECT id FROM urltrack_workers)`, p.queue)
}

// requeueLost finds the jobs that we were given in an answer that an outage cut off.
// It returns those that may merely be about to start.
func (p *pulse) requeueLost(tx *store.Tx) (unseen []int64) {
	ours := tx.Query(`SELECT id FROM river_job WHERE state = 'running' AND queue = $1 AND last_worker() = $2`, p.queue, p.id)
	for _, job := range store.Column[int64](ours) {
		if _, running := p.running.Load(job); running {
			continue
		}
		if slices.Contains(p.unseen, job) {
			tx.Exec(`UPDATE river_job SET state = 'available' WHERE id = $1`, job)
		} else {
			unseen = append(unseen, job)
		}
	}
	return unseen
}

// stop hands back the jobs that were cut short.
func (p *pulse) stop(ctx context.Context) {
	_ = p.db.Write(ctx, func(tx *store.Tx) { p.dismiss(tx, []string{p.id}) })
	_ = p.lock.Close()
	_ = os.Remove(lockFile(p.id))
}
