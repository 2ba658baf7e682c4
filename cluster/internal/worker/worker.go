// Package worker works on a queue of tasks through River, so that each task's
// outcome is saved exactly once, however often kills and outages make it run.
//
// Tasks are rows of our own. Workers group those that wait into River jobs, and
// River hands the jobs out. A task is deleted in the transaction that saves its
// outcome, and a job is complete when all of its own are. If a job ends in any
// other way, or its worker dies, the tasks that are left go into a new one.
//
// Only River's public API and its driver interface are used. One of our workers leads
// River, unless another application shares it. A dead worker's jobs are cancelled,
// so that their tasks need not wait the hour that River's rescuer takes.
package worker

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack/cluster/internal/gate"
	"github.com/urltrack/urltrack/cluster/internal/store"
)

const (
	leaveWithin = 3 * time.Second  // or else others tidy up, when the heartbeat has stopped
	keepJobsFor = 10 * time.Minute // once they have ended
	spareJobs   = 128

	// River rolls back its own transactions even when it is told to stop.
	riverStopsWithin = 15 * time.Second
)

// silent is River's logger. It would repeat, at every poll, what Retry says once.
var silent = slog.New(slog.DiscardHandler)

// A Source gives tasks their meaning, and stores their outcomes O.
type Source[O any] interface {
	// Lock begins each transaction that calls Admit or Idle.
	Lock(*store.Tx)

	// Admit is given tasks that have left the queue, and returns those to run now.
	// It may change them, and add others back.
	Admit(*store.Tx, []Task) []Task

	// Idle is called when only held tasks are left. It reports whether it has queued any.
	Idle(*store.Tx) bool

	// Save stores the outcomes of tasks that no other worker has completed. It is never
	// called concurrently. The function that it returns is called after the commit.
	Save(*store.Tx, []O) (committed func())
}

// A Runner does one task. Its error ends Run, and leaves the task to be done again.
// If failure is set, it must not try, but give the outcome that says so.
type Runner[O any] func(ctx context.Context, task Task, failure error) (O, error)

// A Worker is one process's part in a queue. Set its fields after New.
type Worker[O any] struct {
	ID   string
	Gate *gate.Gate // the limits on hosts that all workers share
	DB   *store.DB

	Hooks Hooks

	Queue  Queue
	Source Source[O]
	Slots  int           // how many tasks run at a time
	Poll   time.Duration // how often an empty queue is looked at

	// OnlyWaits, if set, picks out the tasks that spend their time waiting for others. They take no slot.
	OnlyWaits func(Task) bool

	// Prepare is called at the start of each job, concurrently.
	Prepare func(context.Context, []Task) (Runner[O], error)

	river       *river.Client[*sql.Tx] // only for queries and inserts
	wake        store.Signal           // for dispatch
	turn, slots *semaphore.Weighted    // a job holds turn while it starts its tasks
	ended       chan ending[O]
	jobs        sync.Map     // the IDs of those in hand
	taskTime    atomic.Int64 // a moving average, in nanoseconds
	timed       atomic.Int64 // how many tasks went into it
	workers     atomic.Int64 // how many are alive

	peers   map[string]peer // at the last beat
	missing []int64         // jobs in our name that were not in hand then
}

// New returns a Worker with its ID and Gate.
func New[O any](db *store.DB) *Worker[O] {
	id := rand.Text()
	return &Worker[O]{ID: id, Gate: gate.New(db, id), DB: db, wake: make(store.Signal, 1)}
}

// Wake tells the worker that tasks were added.
func (w *Worker[O]) Wake() { w.wake.Send() }

// Run works until one of the loops that it is given to run fails, ctx ends or
// something else goes wrong. It returns the first error, and may be called once.
func (w *Worker[O]) Run(ctx context.Context, loops ...func(context.Context) error) (err error) {
	w.turn, w.slots, w.ended = semaphore.NewWeighted(1), semaphore.NewWeighted(int64(w.Slots)), make(chan ending[O], w.Slots)
	w.forgetTaskTime()
	if w.river, err = river.NewClient(w.DB.Driver, &river.Config{Logger: silent, Hooks: []rivertype.Hook{dueAtOnce}}); err != nil {
		return err
	}
	lock := flock.New(lockFile(w.ID))
	if locked, _ := lock.TryLock(); !locked { // the heartbeat alone will do
		_ = os.Remove(lock.Path())
	}

	// Once the work has ended, there is a little time to save what was fetched and to leave.
	group, working := errgroup.WithContext(ctx)
	leaving, left := context.WithCancel(context.WithoutCancel(ctx))
	defer left()
	context.AfterFunc(working, func() { _ = store.Sleep(leaving, leaveWithin, nil); left() })

	group.Go(func() error {
		if err := w.beat(working); err != nil {
			return err
		}
		for _, loop := range append(loops, w.dispatch, w.Gate.Run) {
			group.Go(func() error { return loop(working) })
		}
		stopped := make(chan struct{})
		group.Go(func() error { return w.saveOutcomes(leaving, stopped) })
		group.Go(func() error { defer close(stopped); return w.takeJobs(working, leaving, group) })
		return w.keepBeating(working)
	})
	err = group.Wait()

	w.Gate.Flush(leaving)
	_ = w.DB.Do(leaving, w.unlist)
	_ = lock.Close()
	_ = os.Remove(lock.Path())
	return err
}

// takeJobs runs a River client until ctx ends. A job's error ends the group.
func (w *Worker[O]) takeJobs(ctx, leaving context.Context, group *errgroup.Group) error {
	workers := river.NewWorkers()
	fail := func(err error) { group.Go(func() error { return err }) }
	river.AddWorker(workers, river.WorkFunc(func(jobCtx context.Context, job *river.Job[jobArgs]) error {
		_ = w.Hooks.awaitProgress(ctx) // even if the job is taken back, or River would hand out one after another
		if err := w.work(jobCtx, leaving, job.ID, fail); err != nil {
			// The job is never to run again: what is left goes into a new one. River stores the text, which may quote a site.
			return river.JobCancel(fmt.Errorf("%+q", err.Error()))
		}
		return nil
	}))
	for {
		shared, err := w.sharesRiver(ctx)
		if err != nil {
			return err
		}
		client, err := river.NewClient(stoppableDriver{w.DB.Driver, w.DB, leaving, fail}, &river.Config{
			ID: w.ID, Workers: workers, Logger: silent, LeaderElectionDisabled: shared,
			Queues:   map[string]river.QueueConfig{string(w.Queue): {MaxWorkers: w.maxJobs()}},
			PollOnly: true, FetchPollInterval: w.Poll, FetchCooldown: river.FetchCooldownMin,
			JobTimeout:                  -1, // a request has its own, and may wait long for its turn
			CompletedJobRetentionPeriod: keepJobsFor, CancelledJobRetentionPeriod: keepJobsFor,
		})
		if err == nil {
			err = w.DB.Retry(ctx, func(context.Context) error { return client.Start(ctx) })
		}
		if err != nil {
			return err
		}
		for still := shared; still == shared && err == nil; {
			if err = store.Sleep(ctx, beatEvery, nil); err == nil {
				still, err = w.sharesRiver(ctx)
			}
		}
		if err == nil {
			err = client.StopAndCancel(ctx)
		}
		if err != nil {
			fail(err)
			stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), riverStopsWithin)
			_ = client.StopAndCancel(stopping)
			cancel()
			_ = w.slots.Acquire(context.WithoutCancel(ctx), int64(w.Slots)) // no task outlives Run
			return err
		}
	}
}

// maxJobs is how many jobs may be in hand. A task that only waits keeps its job open, so there are then more.
func (w *Worker[O]) maxJobs() int {
	if w.OnlyWaits != nil {
		return min(w.Slots+spareJobs, river.QueueNumWorkersMax)
	}
	return w.Slots
}

// sharesRiver reports whether another application has a queue. Its clients must
// then be the ones to lead: River's leader runs only its own periodic jobs, and
// discards stuck jobs of kinds that it does not know.
func (w *Worker[O]) sharesRiver(ctx context.Context) (shared bool, err error) {
	err = w.DB.Retry(ctx, func(ctx context.Context) error {
		list, err := w.river.QueueList(ctx, river.NewQueueListParams().First(10_000))
		shared = err == nil && slices.ContainsFunc(list.Queues, func(q *rivertype.Queue) bool { return !strings.HasPrefix(q.Name, "urltrack_") })
		return err
	})
	return shared, err
}
