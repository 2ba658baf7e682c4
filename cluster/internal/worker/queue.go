package worker

import "github.com/urltrack/urltrack/cluster/internal/store"

// A Task is one thing to do, such as a page to fetch. Stage, Target, Detail
// and Place mean what its Source makes of them.
type Task struct {
	ID     int64  `json:"-"`
	Job    int64  `json:"job"` // River's; 0 while it waits for one; negative while it is held back
	Stage  string `json:"stage"`
	Target string `json:"target"`
	Detail string `json:"detail"`
	Place  int    `json:"place"`
	Deaths int    `json:"deaths"` // of workers that had it
}

// A Queue is the name of a set of tasks, and of the River queue for their jobs.
type Queue string

const taskColumns = "id, job, stage, target, detail, place, deaths"

// ofJob picks in order the tasks of the queue $1 and the job $2. With "job = $2",
// PostgreSQL may prefer to walk through all tasks by their IDs.
const ofJob = " FROM urltrack_tasks WHERE queue = $1 AND job BETWEEN $2 AND $2 ORDER BY job, id"

func scanTasks(q store.Query) (tasks []Task) {
	var t Task
	for range q.Rows(&t.ID, &t.Job, &t.Stage, &t.Target, &t.Detail, &t.Place, &t.Deaths) {
		tasks = append(tasks, t)
	}
	return tasks
}

// Add appends tasks, and returns their IDs in no order. An ID is never used again.
func (q Queue) Add(tx *store.Tx, tasks ...Task) []int64 {
	if len(tasks) == 0 {
		return nil
	}
	return store.Column[int64](tx.Query(`INSERT INTO urltrack_tasks (queue, job, stage, target, detail, place, deaths)
		SELECT CAST($1 AS TEXT), CAST(value ->> 'job' AS BIGINT), value ->> 'stage', value ->> 'target', value ->> 'detail',
			CAST(value ->> 'place' AS BIGINT), CAST(value ->> 'deaths' AS INTEGER)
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

// Release lets up to limit held tasks wait for a job, starting with those whose
// Job is first and going down to last. It reports whether there were any.
func (q Queue) Release(tx *store.Tx, first, last int64, limit int) bool {
	return tx.Exec(`UPDATE urltrack_tasks SET job = 0 WHERE id IN
		(SELECT id FROM urltrack_tasks WHERE queue = $1 AND job <= $2 AND job >= $3 ORDER BY job DESC LIMIT $4)`, q, first, last, limit)
}

// peek reports whether any task waits for a job, and whether any has one. It looks
// from the newest end, as the other is full of deleted rows until the next vacuum.
func (q Queue) peek(tx *store.Tx) (waiting, assigned bool) {
	tx.Query(`SELECT coalesce((SELECT max(job) FROM urltrack_tasks WHERE queue = $1 AND job <= 0) = 0, FALSE),
		(SELECT max(job) FROM urltrack_tasks WHERE queue = $1 AND job > 0) IS NOT NULL`, q).Row(&waiting, &assigned)
	return waiting, assigned
}
