package batchdb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/notify"
)

// An Outbox is the notify.Queue of one of a schedule's senders, as one worker sees
// it. It gives events only to the worker that first asked, for as long as that lives.
type Outbox struct {
	schedule    Schedule
	key, worker string
	taken       []int64 // the IDs of the events that Next returned last
}

// Outbox returns the outbox of the sender with a name.
func (s Schedule) Outbox(sender, worker string) *Outbox {
	return &Outbox{schedule: s, key: store.Key(s.Name, sender), worker: worker}
}

func (o *Outbox) add(tx *store.Tx, events []notify.Event) {
	var texts []string
	for _, event := range events {
		text, err := json.Marshal(event)
		tx.Fail(err)
		texts = append(texts, string(text))
	}
	if len(texts) > 0 {
		tx.Exec(`INSERT INTO urltrack_events (outbox, event) SELECT CAST($1 AS TEXT), value FROM json_array_elements_text($2)`,
			o.key, store.JSON(&texts))
	}
}

// Peek reports whether there are events, and whether a batch that may add more is under way.
func (o *Outbox) Peek(ctx context.Context) (unsent, underWay bool, err error) {
	err = o.schedule.DB.Do(ctx, func(tx *store.Tx) {
		tx.Query(`SELECT EXISTS (SELECT 1 FROM urltrack_events WHERE outbox = $1),
			EXISTS (SELECT 1 FROM urltrack_batches WHERE schedule = $2 AND finished = 0)`, o.key, o.schedule.Name).Row(&unsent, &underWay)
	})
	return unsent, underWay, err
}

// Next implements notify.Queue. It holds events back for the rest of their batch, up to notify.MaxWait.
func (o *Outbox) Next(ctx context.Context) (events []notify.Event, err error) {
	const poll = 100 * time.Millisecond
	for lastEmpty := time.Now(); ; {
		unsent, underWay, err := o.Peek(ctx)
		if !unsent {
			lastEmpty = time.Now()
		} else if !underWay || time.Since(lastEmpty) > notify.MaxWait-poll {
			events, err = o.take(ctx)
		}
		if err != nil || len(events) > 0 {
			return events, err
		}
		if err := store.Sleep(ctx, poll, nil); err != nil {
			return nil, err
		}
	}
}

// take returns the oldest events, unless another living worker is the sender.
func (o *Outbox) take(ctx context.Context) (events []notify.Event, err error) {
	err = o.schedule.DB.Do(ctx, func(tx *store.Tx) {
		o.taken, events = nil, nil
		if !tx.Exec(`INSERT INTO urltrack_senders VALUES ($1, $2) ON CONFLICT (outbox) DO UPDATE SET worker = $2
			WHERE urltrack_senders.worker = $2 OR urltrack_senders.worker NOT IN (SELECT id FROM urltrack_workers)`, o.key, o.worker) {
			return
		}
		var id int64
		var event notify.Event
		rows := tx.Query(`SELECT id, event FROM urltrack_events WHERE outbox = $1 ORDER BY id LIMIT $2`, o.key, notify.MaxEvents)
		for range rows.Rows(&id, store.JSON(&event)) {
			o.taken, events = append(o.taken, id), append(events, event)
		}
	})
	return events, err
}

// Done implements notify.Queue.
func (o *Outbox) Done(ctx context.Context) error { return o.DoneWith(ctx, len(o.taken)) }

// DoneWith implements notify.PartialQueue.
func (o *Outbox) DoneWith(ctx context.Context, n int) error {
	done := o.taken[:n]
	return o.schedule.DB.Do(ctx, func(tx *store.Tx) {
		tx.Exec(`DELETE FROM urltrack_events WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_array_elements_text($1))`,
			store.JSON(&done))
	})
}
