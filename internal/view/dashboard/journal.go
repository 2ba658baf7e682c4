package dashboard

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// An Entry is a batch as it is appended to a stored History. Most results only repeat
// their site's last, and take a few bytes.
type Entry struct {
	Number int       `json:"number"`
	Start  time.Time `json:"start"`
	Terms  *[]string `json:"terms,omitempty"` // nil if they are those of the batch before
	Full   int       `json:"full,omitempty"`  // the last batch with full reports, if this one's are brief
	Timed  bool      `json:"timed,omitempty"` // response times are charted

	// Repeats has varints for each result that is not in Others, in order: how far its
	// site has moved in the list, its time after Start, and its Elapsed, Status and Reuses.
	Repeats []byte                  `json:"repeats,omitempty"`
	Others  map[int]urltrack.Result `json:"others,omitempty"` // by place
}

// NewEntry returns the entry of the batch that follows the history's last.
func (h *History) NewEntry(b urltrack.Batch, full int, timed bool) Entry {
	e := Entry{Number: b.Number, Start: b.Start, Full: full, Timed: timed, Others: map[int]urltrack.Result{}}
	if !slices.Equal(b.Terms, h.Last.Terms) {
		e.Terms = new(append([]string{}, b.Terms...))
	}
	places := make(map[string]int, len(h.Last.Results))
	for i, r := range h.Last.Results {
		places[r.URL] = i
	}
	for i, r := range b.Results {
		place, wasListed := places[r.URL]
		var repeated urltrack.Result
		if wasListed {
			repeated = repeat(h.Last.Results[place])
		}
		after := r.Time.Round(0).Sub(b.Start.Round(0))
		if !wasListed || !b.Start.Round(0).Add(after).Equal(r.Time) || !isSame(repeated, r) {
			e.Others[i] = r
			if !maps.Equal(r.Previous, repeated.Previous) {
				e.Full = 0 // new settings have moved its counts, and brief reports would not show that
			}
			continue
		}
		for _, n := range []int64{int64(place - i), int64(after), int64(r.Elapsed), int64(r.Status), int64(r.Reuses)} {
			e.Repeats = binary.AppendVarint(e.Repeats, n)
		}
	}
	return e
}

// Replay adds the batch of an entry that was stored.
func (h *History) Replay(e Entry) error {
	b := urltrack.Batch{Number: e.Number, Start: e.Start, Terms: h.Last.Terms, Results: make([]urltrack.Result, 0, len(h.Last.Results))}
	if e.Terms != nil {
		b.Terms = *e.Terms
	}
	for rest := e.Repeats; ; {
		r, isOther := e.Others[len(b.Results)]
		if !isOther && len(rest) == 0 {
			break
		}
		if !isOther {
			var n [5]int64
			for i := range n {
				var size int
				if n[i], size = binary.Varint(rest); size <= 0 {
					return errors.New("a batch is cut short")
				}
				rest = rest[size:]
			}
			place := len(b.Results) + int(n[0])
			if place < 0 || place >= len(h.Last.Results) {
				return errors.New("a batch repeats a result that is not there")
			}
			r = repeat(h.Last.Results[place])
			r.Time, r.Elapsed, r.Status, r.Reuses = e.Start.Add(time.Duration(n[1])), time.Duration(n[2]), int(n[3]), int(n[4])
		}
		b.Results = append(b.Results, r)
	}
	h.Add(b, e)
	return nil
}

// repeat returns the result that follows r if nothing happens at its site.
func repeat(r urltrack.Result) urltrack.Result {
	r.TextChanges, r.Diff, r.Expiring = nil, nil, false
	if r.Err != nil {
		r.DownSince, r.Failures = cmp.Or(r.DownSince, r.Time), r.Failures+1
	} else {
		r.Previous, r.DownSince, r.Failures = r.Counts, time.Time{}, 0
	}
	return r
}

// isSame reports whether two results differ only in what an Entry's Repeats hold.
func isSame(a, b urltrack.Result) bool {
	sameCounts := func(a, b urltrack.Counts) bool { return (a == nil) == (b == nil) && maps.Equal(a, b) }
	if !sameCounts(a.Counts, b.Counts) || !sameCounts(a.Previous, b.Previous) || !maps.EqualFunc(a.Matches, b.Matches, slices.Equal) ||
		failure.Of(a.Err) != failure.Of(b.Err) || !a.DownSince.Equal(b.DownSince) || !a.CertExpires.Equal(b.CertExpires) {
		return false
	}
	for _, r := range []*urltrack.Result{&a, &b} {
		r.Counts, r.Previous, r.Matches, r.Err, r.DownSince, r.CertExpires = nil, nil, nil, nil, time.Time{}, time.Time{}
		r.Time, r.Elapsed, r.Status, r.Reuses = time.Time{}, 0, 0, 0
	}
	return reflect.DeepEqual(a, b) // which sees the fields that only the fetcher knows
}
