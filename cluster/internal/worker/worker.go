// Package worker works on one of River's queues, so that each job's outcome is
// saved exactly once, however often kills and outages make the job run.
//
// A job is completed by deleting it, in the transaction that saves its outcome.
// Jobs that end together share that transaction.
package worker

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/urltrack/urltrack/cluster/internal/gate"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/internal/transport"
)

const (
	leaveWithin = 3 * time.Second // or else others tidy up, when the heartbeat has stopped
	vacuumAfter = 2000            // jobs
)

// A Worker turns jobs with arguments A into outcomes O.
type Worker[A river.JobArgs, O any] struct {
	DB    *store.DB
	Queue string
	Jobs  int           // how many run at a time
	Poll  time.Duration // how often an empty queue is looked at

	// Work does a job, and its requests go through the gate that all workers share.
	// An error ends Run, and leaves the job to be done again.
	Work func(context.Context, *river.Job[A]) (O, error)

	// Save stores the outcomes of jobs that no other worker has completed.
	Save func(*store.Tx, []O)

	saved   atomic.Int64 // jobs since the last vacuum
	running sync.Map     // the IDs of the jobs in hand
	ended   chan ending[O]
}

// An ending is a job that waits for its outcome to be saved.
type ending[O any] struct {
	job     int64
	outcome O
	saved   chan struct{}
}

// Run works until watch returns, ctx ends or something fails. It may be called once.
func (w *Worker[A, O]) Run(ctx context.Context, watch func(context.Context) error) error {
	id := rand.Text()
	hosts, pulse := gate.New(w.DB, id), newPulse(w.DB, id, w.Queue, &w.running)
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveWithin)
		defer cancel()
		_ = hosts.Flush(ctx)
		pulse.stop(ctx)
	}()
	if err := w.DB.Write(ctx, gate.Sweep); err != nil {
		return err
	}
	if err := pulse.beat(ctx); err != nil {
		return err
	}

	// The first task to return ends the others, and only its error counts.
	working, stop := context.WithCancel(transport.WithGate(ctx, hosts))
	defer stop()
	var outcome error
	var once sync.Once
	end := func(err error) { once.Do(func() { outcome = err; stop() }) }
	w.ended = make(chan ending[O], w.Jobs)
	takeJobs := func(ctx context.Context) error { return w.takeJobs(ctx, id, end) }
	var tasks sync.WaitGroup
	for _, task := range []func(context.Context) error{watch, takeJobs, w.saveOutcomes, w.vacuum, hosts.Run, pulse.run} {
		tasks.Go(func() { end(task(working)) })
	}
	tasks.Wait()
	return outcome
}

// takeJobs runs a River client until ctx ends.
func (w *Worker[A, O]) takeJobs(ctx context.Context, id string, fail func(error)) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(jobCtx context.Context, job *river.Job[A]) error {
		if err := w.do(jobCtx, job); err != nil && ctx.Err() == nil {
			fail(err)
		}
		return nil
	}))
	patiently := func(try func() error) error {
		err := w.DB.Retry(ctx, try)
		if err != nil {
			fail(err)
		}
		return err
	}
	client, err := river.NewClient[*sql.Tx](driver{w.DB.Driver, patiently}, &river.Config{
		ID:                     id,
		Workers:                workers,
		Queues:                 map[string]river.QueueConfig{w.Queue: {MaxWorkers: w.Jobs}},
		FetchCooldown:          river.FetchCooldownMin,
		FetchPollInterval:      w.Poll,
		PollOnly:               true,
		JobTimeout:             -1,   // a request has its own, and may wait long for its turn
		LeaderElectionDisabled: true, // no job is scheduled, kept or left for River to rescue
		Logger:                 slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = w.DB.Retry(ctx, func() error { return client.Start(ctx) })
	}
	if err != nil {
		return err
	}
	<-client.Stopped()
	return ctx.Err()
}

// do works on a job, and waits until its outcome is saved.
func (w *Worker[A, O]) do(ctx context.Context, job *river.Job[A]) (err error) {
	w.running.Store(job.ID, true)
	defer w.running.Delete(job.ID)
	defer func() {
		if p := recover(); p != nil { // River would hide it, and the job come back for ever
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	outcome, err := w.Work(ctx, job)
	if err != nil {
		return err
	} else if ctx.Err() != nil { // the outcome may be cut short
		return ctx.Err()
	}
	saved := make(chan struct{})
	w.ended <- ending[O]{job.ID, outcome, saved} // has room for all
	select {
	case <-saved:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Worker[A, O]) saveOutcomes(ctx context.Context) error {
	for {
		var endings []ending[O]
		select {
		case first := <-w.ended:
			endings = append(endings, first)
		case <-ctx.Done():
			return ctx.Err()
		}
		for len(w.ended) > 0 {
			endings = append(endings, <-w.ended)
		}
		if err := w.DB.Write(ctx, func(tx *store.Tx) { w.complete(tx, endings) }); err != nil {
			return err
		}
		w.saved.Add(int64(len(endings)))
		for _, e := range endings {
			close(e.saved)
		}
	}
}

func (w *Worker[A, O]) complete(tx *store.Tx, endings []ending[O]) {
	jobs, byJob := make([]int64, len(endings)), map[int64]O{}
	for i, e := range endings {
		jobs[i], byJob[e.job] = e.job, e.outcome
	}
	var outcomes []O
	for _, job := range store.Column[int64](tx.Query(`DELETE FROM river_job
		WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_array_elements_text($1)) RETURNING id`, store.JSON(&jobs))) {
		outcomes = append(outcomes, byJob[job])
	}
	if len(outcomes) > 0 {
		w.Save(tx, outcomes)
	}
}

// vacuum keeps the queue quick, in a twentieth of the time at most.
func (w *Worker[A, O]) vacuum(ctx context.Context) error {
	for rest := time.Second; ; {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return ctx.Err()
		}
		if start := time.Now(); w.saved.Load() >= vacuumAfter {
			w.saved.Store(0)
			w.DB.Vacuum(ctx)
			rest = max(time.Second, 20*time.Since(start))
		}
	}
}
