package worker

import "github.com/urltrack/urltrack/cluster/internal/store"

// A Task is one thing to do, such as a page to fetch. Stage, Target, Detail
// and Place mean what its Source makes of them.
type Task struct {
	ID       int64  `json:"-"`
	Job      int64  `json:"job"`      // River's; 0 while it has none
	Hold     Hold   `json:"hold"`     // if set, it gets no job until it is released
	Priority int    `json:"priority"` // the lowest goes first, and then the oldest
	Stage    string `json:"stage"`
	Target   string `json:"target"`
	Detail   string `json:"detail"`
	Place    int    `json:"place"`
	Deaths   int    `json:"deaths"` // of workers that had it
}

// A Hold names what a task is held back for. Each Source has its own.
type Hold string

// A Queue is the name of a set of tasks, and of the River queue for their jobs.
type Queue string

const taskColumns = "id, job, hold, priority, stage, target, detail, place, deaths"

// ofJob picks in order the tasks of the queue $1 and the job $2. With "job = $2",
// PostgreSQL may prefer to walk through all tasks by their IDs.
const ofJob = " FROM urltrack_tasks WHERE queue = $1 AND hold = '' AND job BETWEEN $2 AND $2 ORDER BY job, priority, id"

func scanTasks(q store.Query) (tasks []Task) {
	var t Task
	for range q.Rows(&t.ID, &t.Job, &t.Hold, &t.Priority, &t.Stage, &t.Target, &t.Detail, &t.Place, &t.Deaths) {
		tasks = append(tasks, t)
	}
	return tasks
}

// Add appends tasks, and returns their IDs in no order. An ID is never used again.
func (q Queue) Add(tx *store.Tx, tasks ...Task) []int64 {
	if len(tasks) == 0 {
		return nil
	}
	return store.Column[int64](tx.Query(`INSERT INTO urltrack_tasks (queue, job, hold, priority, stage, target, detail, place, deaths)
		SELECT CAST($1 AS TEXT), CAST(value ->> 'job' AS BIGINT), value ->> 'hold', CAST(value ->> 'priority' AS BIGINT),
			value ->> 'stage', value ->> 'target', value ->> 'detail', CAST(value ->> 'place' AS BIGINT), CAST(value ->> 'deaths' AS INTEGER)
		FROM jsonb_array_elements($2) RETURNING id`, q, store.JSON(&tasks)))
}

// Delete removes tasks, and returns the IDs of those that were still there.
func (Queue) Delete(tx *store.Tx, ids []int64) []int64 {
	if len(ids) == 0 {
		return nil
	}
	return store.Column[int64](tx.Query(`DELETE FROM urltrack_tasks
		WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_array_elements_text($1)) RETURNING id`, store.JSON(&ids)))
}

// Release lets the first tasks with a hold, up to a limit, wait for a job like any others.
// It reports whether there were any.
func (q Queue) Release(tx *store.Tx, hold Hold, limit int) bool {
	return tx.Exec(`UPDATE urltrack_tasks SET hold = '', priority = 0 WHERE id IN
		(SELECT id FROM urltrack_tasks WHERE queue = $1 AND hold = $2 ORDER BY job, priority, id LIMIT $3)`, q, hold, limit)
}

// peek reports whether any task waits for a job, and whether any has one. It looks
// from the newest end, as the other is full of deleted rows until the next vacuum.
func (q Queue) peek(tx *store.Tx) (waiting, assigned bool) {
	const some = `(SELECT id FROM urltrack_tasks WHERE queue = $1 AND hold = '' AND `
	const newest = ` ORDER BY job DESC, priority DESC, id DESC LIMIT 1)` // for max(job), PostgreSQL may read them all
	tx.Query(`SELECT `+some+`job <= 0`+newest+` IS NOT NULL, `+some+`job > 0`+newest+` IS NOT NULL`, q).Row(&waiting, &assigned)
	return waiting, assigned
}
