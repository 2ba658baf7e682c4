package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// MaxWait is the longest that an event is held back for the rest of its batch.
	MaxWait = 5 * time.Second

	// MaxEvents is the most events that are sent in one message.
	MaxEvents = 500
)

// A Queue holds the events that one Sender has yet to send.
type Queue interface {
	// Next waits until there are events, and returns the oldest, up to MaxEvents.
	Next(ctx context.Context) ([]Event, error)

	// Done removes the events that Next returned last.
	Done(ctx context.Context) error
}

// Deliver sends the queue's events in order, until ctx ends or the queue fails.
// If a send fails, it is tried again after 1 to 30 seconds, and the first failure
// in a row goes to logger, which may be nil. Each event is sent at least once.
func Deliver(ctx context.Context, queue Queue, sender Sender, logger *slog.Logger) error {
	return deliver(ctx, queue, sender, logger, nil)
}

// deliver also returns after a failure once lastTry is closed, which cuts a pause short.
func deliver(ctx context.Context, queue Queue, sender Sender, logger *slog.Logger, lastTry <-chan struct{}) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	for failing := false; ; {
		events, err := queue.Next(ctx)
		if err != nil {
			return err
		}
		if err = sender.Send(ctx, events); err == nil {
			if failing && logger != nil {
				logger.InfoContext(ctx, "notices are being sent again")
			}
			failing = false
			pauses.Reset()
			if err := queue.Done(ctx); err != nil {
				return err
			}
			continue
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !failing && logger != nil {
			logger.WarnContext(ctx, "a notice could not be sent, and is kept for later: "+err.Error())
		}
		failing = true
		if isClosed(lastTry) {
			return err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-lastTry:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
