package worker

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

const (
	beatEvery = time.Second

	// A worker is dead when its heartbeat stands still through this many of
	// ours. Neither an outage nor a clock that is set can bring that about.
	deadAfterBeats = 10

	// A worker that starts need not wait for that, if the heartbeat is this old.
	longDead = time.Minute
)

// A peer is another worker, as this one has seen it.
type peer struct {
	heartbeat int64
	missed    int // beats of ours since that last changed
}

// Each worker locks a file, from which others on its machine can tell at once that it was killed.
func lockFile(id string) string {
	return filepath.Join(os.TempDir(), filepath.Base("urltrack-worker-"+id))
}

func wasKilled(id string) bool {
	lock := flock.New(lockFile(id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free
}

// keepBeating beats until ctx ends. A heartbeat vouches for the whole worker, so there is none
// while any of its calls on the database is stalled, or its hooks are stuck. The others then take over its work.
func (w *Worker[O]) keepBeating(ctx context.Context) (err error) {
	for err == nil {
		switch err = store.Sleep(ctx, beatEvery, nil); {
		case err != nil || w.DB.Stalled():
		case w.Hooks.areStuck():
			err = w.standDown(ctx)
		default:
			err = w.beat(ctx)
		}
	}
	return err
}

// beat shows that this worker is alive, removes those that are not, and takes back their tasks.
func (w *Worker[O]) beat(ctx context.Context) error {
	var dead []string
	var peers map[string]peer
	var missing []int64
	err := w.DB.Write(ctx, func(tx *store.Tx) {
		tx.Exec(`INSERT INTO urltrack_workers VALUES ($1, now_ms()) ON CONFLICT (id) DO UPDATE SET heartbeat = excluded.heartbeat`, w.ID)
		jobs := w.assignedJobs(tx) // before the workers are read, so that any who has a job is among them
		peers, dead = w.readPeers(tx)
		for _, id := range dead {
			tx.Exec(`DELETE FROM urltrack_workers WHERE id = $1`, id)
		}
		missing = w.takeBackAbandoned(tx, jobs, peers)
	})
	if err != nil {
		return err
	}
	w.peers, w.missing = peers, missing
	w.workers.Store(int64(len(peers) + 1))
	for _, id := range dead {
		w.DB.Logger.InfoContext(ctx, "a worker has died, and its jobs go back in the queue")
		_ = os.Remove(lockFile(id)) // if it is on this machine
	}
	w.wake.Send()
	return nil
}

func (w *Worker[O]) readPeers(tx *store.Tx) (living map[string]peer, dead []string) {
	var id string
	var heartbeat, now int64
	living = map[string]peer{}
	for range tx.Query(`SELECT id, heartbeat, now_ms() FROM urltrack_workers WHERE id <> $1`, w.ID).Rows(&id, &heartbeat, &now) {
		p := peer{heartbeat: heartbeat}
		if last := w.peers[id]; last.heartbeat == heartbeat {
			p.missed = last.missed + 1
		}
		longSilent := w.peers == nil && now-heartbeat > longDead.Milliseconds()
		if p.missed >= deadAfterBeats || longSilent || wasKilled(id) {
			dead = append(dead, id)
		} else {
			living[id] = p
		}
	}
	return living, dead
}

// assignedJobs returns the oldest jobs that still have tasks. One that River has deleted has only its ID.
func (w *Worker[O]) assignedJobs(tx *store.Tx) map[int64]*rivertype.JobRow {
	ids := store.Column[int64](tx.Query(`SELECT DISTINCT job FROM urltrack_tasks
		WHERE queue = $1 AND hold = '' AND job > 0 ORDER BY job LIMIT $2`, w.Queue, maxNewJobs))
	if len(ids) == 0 {
		return nil
	}
	jobs := map[int64]*rivertype.JobRow{}
	for _, id := range ids {
		jobs[id] = &rivertype.JobRow{ID: id}
	}
	for _, job := range w.listJobs(tx, river.NewJobListParams().IDs(ids...).First(len(ids))) {
		jobs[job.ID] = job
	}
	return jobs
}

// takeBackAbandoned takes back the tasks of jobs that nobody will finish. It returns
// the jobs in our name that are not in hand: each is about to start or, if it is
// missing at the next beat too, was in an answer that an outage cut off.
func (w *Worker[O]) takeBackAbandoned(tx *store.Tx, jobs map[int64]*rivertype.JobRow, living map[string]peer) (missing []int64) {
	for _, id := range slices.Sorted(maps.Keys(jobs)) { // in order, which avoids deadlock
		job := jobs[id]
		if job.State == rivertype.JobStateAvailable {
			continue
		}
		if job.State != rivertype.JobStateRunning { // stopped, or cancelled or deleted by hand
			w.takeBack(tx, id, false)
			continue
		}
		owner := job.AttemptedBy[len(job.AttemptedBy)-1]
		_, alive := living[owner]
		if _, inHand := w.jobs.Load(id); alive || inHand {
			continue
		}
		if owner == w.ID && !slices.Contains(w.missing, id) {
			missing = append(missing, id)
			continue
		}
		w.takeBack(tx, id, owner != w.ID)
		tx.Try(func(ctx context.Context) error { // River's rescuer ends it, or its worker if that wakes
			_, err := w.river.JobCancelTx(ctx, tx.SQL, id)
			return err
		})
	}
	return missing
}

// takeBack has a job's tasks wait for another. A death counts against each of
// them until it is a suspect, and from then on only if it was running alone.
func (w *Worker[O]) takeBack(tx *store.Tx, job int64, died bool) {
	tx.Exec(`UPDATE urltrack_tasks SET job = 0, alone = FALSE, deaths = deaths + CASE WHEN $3 AND (deaths < $4 OR alone) THEN 1 ELSE 0 END
		WHERE queue = $1 AND hold = '' AND job = $2`, w.Queue, job, died, suspectAfter)
}
