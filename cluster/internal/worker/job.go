package worker

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// A task whose workers keep dying is first run with no other beside it, so that
// the blame is certain, and then given up.
const (
	suspectAfter = 2
	failAfter    = 5
)

// An ending is a task that waits for its outcome to be saved.
type ending[O any] struct {
	task    int64
	outcome O
	saved   chan struct{}
}

// work runs a job's tasks, and returns when each is saved or has been cut short.
// An error that is not due to ctx is also passed to fail.
func (w *Worker[O]) work(ctx, leaving context.Context, job int64, fail func(error)) error {
	w.jobs.Store(job, true)
	defer w.jobs.Delete(job)
	defer w.wake.Send()
	check := func(err error) error {
		if err != nil && ctx.Err() == nil {
			fail(err)
		}
		return err
	}

	var tasks []Task
	err := w.DB.Do(ctx, func(tx *store.Tx) {
		tasks = scanTasks(tx.Query(`SELECT `+taskColumns+ofJob, w.Queue, job))
	})
	if err != nil || len(tasks) == 0 {
		return check(err)
	}
	run, err := w.Prepare(ctx, tasks)
	if err != nil {
		return check(err)
	}
	var running errgroup.Group
	before := w.timed.Load()
	unstarted := w.startEach(ctx, tasks, func(task Task, release func()) {
		running.Go(func() error { return check(w.do(ctx, leaving, run, task, release)) })
	})
	if len(unstarted) > 0 && w.timed.Load()-before < int64(w.Slots) { // tasks have turned slow, so the next jobs must be small
		w.forgetTaskTime()
	}
	return cmp.Or(check(w.giveBack(ctx, unstarted)), running.Wait())
}

// startEach calls start for each task as slots come free, after those of earlier
// jobs. If that takes far longer than a job should, it returns the rest.
func (w *Worker[O]) startEach(ctx context.Context, tasks []Task, start func(task Task, release func())) (unstarted []Task) {
	if len(tasks) > minJobTasks {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 4*jobTime)
		defer cancel()
	}
	if w.turn.Acquire(ctx, 1) != nil {
		return tasks
	}
	defer w.turn.Release(1)
	for i, task := range tasks {
		slots := int64(1)
		if task.Deaths >= suspectAfter {
			slots = int64(w.Slots)
		}
		if w.slots.Acquire(ctx, slots) != nil {
			return tasks[i:]
		}
		start(task, sync.OnceFunc(func() { w.slots.Release(slots) }))
	}
	return nil
}

// giveBack lets tasks wait for another job.
func (w *Worker[O]) giveBack(ctx context.Context, tasks []Task) error {
	if len(tasks) == 0 {
		return nil
	}
	defer w.wake.Send()
	ids := make([]int64, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	return w.DB.Do(ctx, func(tx *store.Tx) {
		tx.Exec(`UPDATE urltrack_tasks SET job = 0 WHERE job = $1
			AND id IN (SELECT CAST(value AS BIGINT) FROM json_array_elements_text($2))`, tasks[0].Job, store.JSON(&ids))
	})
}

func (w *Worker[O]) forgetTaskTime() {
	w.taskTime.Store(int64(2 * jobTime))
}

// do runs a task, and waits until its outcome is saved. It calls release when another may start.
func (w *Worker[O]) do(ctx, leaving context.Context, run Runner[O], task Task, release func()) (err error) {
	defer release()
	mark := func(change string) error {
		return w.DB.Do(ctx, func(tx *store.Tx) { tx.Exec(`UPDATE urltrack_tasks SET `+change+` WHERE id = $1`, task.ID) })
	}
	defer func() {
		if p := recover(); p != nil { // it ends the worker, and here the blame is certain
			_ = mark("deaths = deaths + 1")
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	var failure error
	if task.Deaths >= failAfter {
		failure = fmt.Errorf("given up after %d workers died while they had it", task.Deaths)
	} else if task.Deaths >= suspectAfter {
		if err := mark("alone = TRUE"); err != nil {
			return err
		}
	}
	onlyWaits := w.OnlyWaits != nil && w.OnlyWaits(task) && task.Deaths < suspectAfter
	if onlyWaits {
		release()
	}
	start := time.Now()
	outcome, err := run(ctx, task, failure)
	if err = cmp.Or(err, ctx.Err()); err != nil { // the outcome may be cut short
		return err
	}
	saved := make(chan struct{})
	select {
	case w.ended <- ending[O]{task.ID, outcome, saved}:
	case <-leaving.Done():
	}
	if average := w.taskTime.Load(); !onlyWaits {
		w.taskTime.Store(max(1, average+(int64(time.Since(start))-average)/min(w.timed.Add(1), 128)))
	}
	if task.Deaths < suspectAfter { // a suspect stays alone until it is saved
		release()
	}
	select {
	case <-saved:
		return nil
	case <-leaving.Done():
		return leaving.Err()
	}
}

// saveOutcomes saves, in one transaction, the outcomes that came during the last one.
func (w *Worker[O]) saveOutcomes(ctx context.Context, stopped <-chan struct{}) error {
	for {
		var endings []ending[O]
		select {
		case first := <-w.ended:
			endings = append(endings, first)
		case <-stopped:
			return nil
		}
		for range len(w.ended) + w.Slots { // with those that were waiting for room
			if len(w.ended) > 0 {
				endings = append(endings, <-w.ended)
			}
		}
		ids := make([]int64, len(endings))
		for i, e := range endings {
			ids[i] = e.task
		}
		var committed func()
		err := w.DB.Write(ctx, func(tx *store.Tx) {
			var outcomes []O
			ours := w.Queue.Delete(tx, ids)
			slices.Sort(ours)
			for _, e := range endings {
				if _, found := slices.BinarySearch(ours, e.task); found {
					outcomes = append(outcomes, e.outcome)
				}
			}
			if committed = func() {}; len(outcomes) > 0 {
				committed = w.Source.Save(tx, outcomes)
			}
		})
		if err != nil {
			return err
		}
		committed()
		for _, e := range endings {
			close(e.saved)
		}
		w.wake.Send()
	}
}
