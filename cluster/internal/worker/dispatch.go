package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

const (
	// A job has as many tasks as take about this long one after another. So River's
	// cost is spread thin, yet no worker holds work that another could be doing.
	jobTime     = 250 * time.Millisecond
	minJobTasks = 2 // so that one can be fetched while another is saved
	maxJobTasks = 64
	maxNewJobs  = 500 // in one transaction
)

// jobArgs describe a job to those who watch River. Its tasks are the rows that bear its ID.
type jobArgs struct {
	Tasks int    `json:"tasks"`
	First string `json:"first"`
}

func (jobArgs) Kind() string { return "urltrack_tasks" }

// dueAtOnce dates each job long ago. River would take the time from this
// machine's clock, and hold the job until the database's had reached it.
var dueAtOnce = river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
	job.ScheduledAt = new(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	return nil
})

// dispatch keeps River's queue supplied with jobs, until ctx ends.
func (w *Worker[O]) dispatch(ctx context.Context) (err error) {
	for err == nil {
		var moved bool
		if moved, err = w.topUp(ctx); err == nil && !moved {
			err = store.Sleep(ctx, 20*w.Poll, w.wake)
		}
	}
	return err
}

// topUp makes jobs for all the workers, if half of those that were ready are gone.
// It reports whether it has moved any task.
func (w *Worker[O]) topUp(ctx context.Context) (moved bool, err error) {
	var worthwhile bool
	wanted := min(w.Slots*int(w.workers.Load()), maxNewJobs)
	err = w.DB.Do(ctx, func(tx *store.Tx) {
		waiting, assigned := w.Queue.peek(tx)
		worthwhile = waiting && w.readyJobs(tx, wanted/2+1) <= wanted/2 || !waiting && !assigned
	})
	if err != nil || !worthwhile {
		return false, err
	}
	err = w.DB.Write(ctx, func(tx *store.Tx) {
		w.Source.Lock(tx)
		size := int(min(jobTime/time.Duration(w.taskTime.Load())+minJobTasks, maxJobTasks))
		room := wanted - w.readyJobs(tx, wanted)
		tasks := scanTasks(tx.Query(`DELETE FROM urltrack_tasks WHERE id IN (SELECT id`+ofJob+` LIMIT $3) RETURNING `+taskColumns,
			w.Queue, 0, room*size))
		if moved = len(tasks) > 0; moved {
			slices.SortFunc(tasks, func(a, b Task) int { return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.ID, b.ID)) })
			w.assign(tx, w.Source.Admit(tx, tasks), size)
		} else if waiting, assigned := w.Queue.peek(tx); !waiting && !assigned {
			moved = w.Source.Idle(tx)
		}
	})
	return moved, err
}

// readyJobs counts, up to a limit, the jobs that no worker has taken.
func (w *Worker[O]) readyJobs(tx *store.Tx, limit int) int {
	return len(w.listJobs(tx, river.NewJobListParams().Queues(string(w.Queue)).States(rivertype.JobStateAvailable).
		OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(limit)))
}

func (w *Worker[O]) listJobs(tx *store.Tx, params *river.JobListParams) (jobs []*rivertype.JobRow) {
	tx.Try(func(ctx context.Context) (err error) {
		var list *river.JobListResult
		if tx.SQL != nil {
			list, err = w.river.JobListTx(ctx, tx.SQL, params)
		} else {
			list, err = w.river.JobList(ctx, params)
		}
		if err == nil {
			jobs = list.Jobs
		}
		return err
	})
	return jobs
}

// assign puts tasks back in the table, in new jobs of the given size.
func (w *Worker[O]) assign(tx *store.Tx, tasks []Task, size int) {
	var jobs []river.InsertManyParams
	for some := range slices.Chunk(tasks, size) {
		args := jobArgs{len(some), some[0].Target}
		jobs = append(jobs, river.InsertManyParams{Args: args, InsertOpts: &river.InsertOpts{Queue: string(w.Queue)}})
	}
	if len(jobs) == 0 {
		return
	}
	tx.Try(func(ctx context.Context) error {
		inserted, err := w.river.InsertManyTx(ctx, tx.SQL, jobs)
		for i := 0; i < len(tasks) && err == nil; i++ {
			tasks[i].Job = inserted[i/size].Job.ID
		}
		return err
	})
	w.Queue.Add(tx, tasks...)
}

// Drop deletes the queue's tasks, and the jobs that no worker has taken.
func (q Queue) Drop(tx *store.Tx, db *store.DB) {
	for range 2 { // the first waits for saves that are under way, and they add more
		tx.Exec(`DELETE FROM urltrack_tasks WHERE queue = $1`, q)
	}
	tx.Try(func(ctx context.Context) error {
		client, err := river.NewClient(db.Driver, &river.Config{Logger: silent})
		if err == nil {
			waiting := river.NewJobDeleteManyParams().Queues(string(q)).States(rivertype.JobStateAvailable)
			_, err = client.JobDeleteManyTx(ctx, tx.SQL, waiting.First(2*maxNewJobs))
		}
		return err
	})
}
