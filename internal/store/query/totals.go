package query

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"
)

func add(sum *int, n int, name string) error {
	if *sum > math.MaxInt-n {
		return fmt.Errorf("the total of %s is too large", name)
	}
	*sum += n
	return nil
}

// Totals adds up the lines under each of the query's domains or, if it has none, of each host.
func (q Query) Totals(ctx context.Context) (map[string]int, error) {
	if err := q.parse(); err != nil {
		return nil, err
	}
	if len(q.Domains) == 0 && q.List == nil {
		return q.hostTotals(ctx)
	}
	return q.domainTotals(ctx)
}

func (q Query) hostTotals(ctx context.Context) (map[string]int, error) {
	var mu sync.Mutex
	total := map[string]int{}
	err := q.read(ctx, func() Visitor {
		sums := map[string]*int{} // a pointer, so that a known host costs no string
		return Visitor{
			Line: func(l *Line) error {
				if l.Count == 0 {
					return nil
				}
				sum := sums[string(l.Host)]
				if sum == nil {
					sum = new(int)
					sums[string(l.Host)] = sum
				}
				if *sum > math.MaxInt-l.Count {
					return add(sum, l.Count, string(l.Host))
				}
				*sum += l.Count
				return nil
			},
			Done: func() error {
				mu.Lock()
				defer mu.Unlock()
				for host, sum := range sums {
					if err := add(sum, total[host], host); err != nil {
						return err
					}
					total[host] = *sum
				}
				return nil
			},
		}
	})
	if err != nil {
		return nil, err
	}
	return total, nil
}

// domainTotals has, with a list, only the domains that were seen. One that was has the total 0 if edits have taken it all back.
func (q Query) domainTotals(ctx context.Context) (map[string]int, error) {
	names := q.filter.Names
	type tally struct {
		sum  int
		seen bool
	}
	var all [][]tally
	err := q.read(ctx, func() Visitor {
		tallies := make([]tally, len(names))
		all = append(all, tallies)
		return Visitor{Line: func(l *Line) error {
			for _, i := range l.places {
				tallies[i].seen = true
				if err := add(&tallies[i].sum, l.Count, names[i]); err != nil {
					return err
				}
			}
			return nil
		}}
	})
	total := map[string]int{}
	for i, name := range names {
		sum, seen := 0, false
		for _, tallies := range all {
			err, seen = errors.Join(err, add(&sum, tallies[i].sum, name)), seen || tallies[i].seen
		}
		if err != nil {
			return nil, err
		}
		if seen || q.List == nil {
			total[name] = sum
		}
	}
	return total, nil
}

// Lines yields what convert makes of each line, on the caller's goroutine. An error comes last.
func Lines[T any](ctx context.Context, q Query, convert func(*Line) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		const batchSize = 256
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		batches := make(chan []T)
		var err error
		go func() {
			defer close(batches)
			err = q.read(ctx, func() Visitor {
				var batch []T
				send := func() error {
					batches <- batch
					batch = make([]T, 0, batchSize)
					return ctx.Err()
				}
				return Visitor{Done: send, Line: func(l *Line) error {
					if batch = append(batch, convert(l)); len(batch) < batchSize {
						return nil
					}
					return send()
				}}
			})
		}()
		defer func() {
			stop()
			for range batches { // until the readers have ended
			}
		}()
		for batch := range batches {
			for _, item := range batch {
				if !yield(item, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}
