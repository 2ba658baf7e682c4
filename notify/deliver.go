package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// MaxWait is the longest that an event is held back for the rest of its batch.
	MaxWait = 5 * time.Second

	// MaxEvents is the most events that are sent in one message.
	MaxEvents = 500

	maxMessageBytes = 200_000 // of events as JSON; Mattermost refuses a body over 300,000
	maxRetryAfter   = time.Hour
	maxProbes       = 10 // of the events behind a refused one, between two pauses
)

// A Queue holds the events that one Sender has yet to send.
type Queue interface {
	// Next waits until there are events, and returns the oldest, up to MaxEvents.
	Next(ctx context.Context) ([]Event, error)

	// Done removes the events that Next returned last.
	Done(ctx context.Context) error
}

// A PartialQueue can remove some of the events that Next returned, so that a
// restart does not repeat those that went in an earlier message.
type PartialQueue interface {
	Queue

	// DoneWith removes the first n of the events that Next returned last.
	DoneWith(ctx context.Context, n int) error
}

// Deliver sends the queue's events in order, until ctx ends or the queue fails.
// If a send fails, it is tried again after 1 to 30 seconds, or as long as Retry-After
// asks, and the first failure in a row goes to logger, which may be nil.
//
// A message that is refused with 400, 413 or 422 is halved. A lone event that is
// still refused, by a receiver that takes others, is set aside: it goes to logger
// instead. Every other event is sent at least once.
func Deliver(ctx context.Context, queue Queue, sender Sender, logger *slog.Logger) error {
	return (&delivery{queue: queue, sender: sender, logger: logger}).run(ctx)
}

// A delivery takes one queue to one sender.
type delivery struct {
	queue   Queue
	sender  Sender
	logger  *slog.Logger
	lastTry <-chan struct{} // once it is closed, a pause is cut short and a failure ends the delivery

	most     int  // events in a message
	handled  int  // of those that Next returns, in a queue that cannot remove a part
	probed   int  // events behind the first that were refused as well
	tookLast bool // the receiver took the last message, and it was not the end of the queue
}

func (d *delivery) run(ctx context.Context) error {
	d.logger, d.most = cmp.Or(d.logger, slog.New(slog.DiscardHandler)), MaxEvents
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	for failing := false; ; {
		events, err := d.queue.Next(ctx)
		if err != nil {
			return err
		}
		events = events[min(d.handled, len(events)):]
		n, sendErr := d.sendFirst(ctx, events)
		if sendErr == nil {
			if failing {
				d.logger.InfoContext(ctx, "notices are being sent again")
			}
			failing = false
			pauses.Reset()
			if err := d.remove(ctx, n, len(events)); err != nil {
				return err
			}
			continue
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !failing {
			d.logger.WarnContext(ctx, "a notice could not be sent, and is kept for later: "+sendErr.Error())
		}
		failing, d.tookLast = true, false
		if err := d.pause(ctx, pauses.NextBackOff(), sendErr); err != nil {
			return err
		}
	}
}

// sendFirst sends as many of the first events as the receiver takes in one
// message, and returns how many it has dealt with.
func (d *delivery) sendFirst(ctx context.Context, events []Event) (int, error) {
	for n := fitting(events[:min(len(events), d.most)]); n > 0; n, d.most = n/2, max(1, n/2) {
		err := d.sender.Send(ctx, events[:n])
		if !isRefusal(err) {
			return n, err
		}
		if n == 1 {
			return d.passRefused(ctx, events, err)
		}
	}
	return 0, nil
}

// passRefused finds out whether the first event is at fault, or a receiver that refuses
// everything. It offers the next ones singly, until one is taken. Those before that
// one are then tried once more, as the receiver may just have been mended.
func (d *delivery) passRefused(ctx context.Context, events []Event, refusal error) (int, error) {
	if len(events) == 1 && d.tookLast {
		d.setAside(ctx, events[0], refusal)
		return 1, nil
	}
	for tries := 0; d.probed+1 < len(events) && (tries < maxProbes || isClosed(d.lastTry)); tries++ {
		next := d.probed + 1
		if err := d.sender.Send(ctx, events[next:next+1]); isRefusal(err) {
			d.probed++
			continue
		} else if err != nil {
			return 0, err
		}
		for i, e := range events[:next] {
			if err := d.sender.Send(ctx, events[i:i+1]); isRefusal(err) {
				d.setAside(ctx, e, err)
			} else if err != nil {
				d.probed = 0
				return 0, err
			}
		}
		d.most = MaxEvents
		return next + 1, nil
	}
	return 0, refusal
}

func (d *delivery) setAside(ctx context.Context, e Event, refusal error) {
	d.logger.WarnContext(ctx, "a notice is set aside, as the receiver refuses it and takes others ("+refusal.Error()+"): "+e.String())
}

// remove takes n of the events that are left out of the queue.
func (d *delivery) remove(ctx context.Context, n, left int) error {
	d.probed, d.tookLast = 0, n < left
	if n == left {
		d.handled, d.most = 0, MaxEvents
		return d.queue.Done(ctx)
	}
	if queue, ok := d.queue.(PartialQueue); ok {
		return queue.DoneWith(ctx, n)
	}
	d.handled += n
	return nil
}

// pause waits after a failure. It returns an error if the delivery is to end instead.
func (d *delivery) pause(ctx context.Context, wait time.Duration, sendErr error) error {
	busy, mustWait := errors.AsType[*busyError](sendErr)
	if mustWait {
		wait = max(wait, min(busy.wait, maxRetryAfter))
	}
	if isClosed(d.lastTry) {
		return sendErr
	}
	select {
	case <-time.After(wait):
	case <-d.lastTry:
		if mustWait {
			return sendErr
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// fitting returns how many of the first events fit in a message. One always does.
func fitting(events []Event) int {
	size := 0
	for i, e := range events {
		text, _ := json.Marshal(e) // the Sender meets any error again
		if size += len(text); size > maxMessageBytes {
			return max(1, i)
		}
	}
	return len(events)
}

// isRefusal reports whether an error may be the fault of what was in the message.
func isRefusal(err error) bool {
	status := failure.Of(err).Status
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

// A busyError is an answer with a Retry-After.
type busyError struct {
	error
	wait time.Duration
}

func (e *busyError) Unwrap() error { return e.error }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
