package urltrack

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/revisit"
)

// A Batch is one visit to every site. It is the caller's to keep or change, and
// its JSON form holds all that [PeriodicFetcher.Resume] needs.
type Batch struct {
	Number  int       `json:"number"` // from 1
	Start   time.Time `json:"start"`
	Terms   []string  `json:"terms,omitempty"` // of a Counter that has a Terms method
	Results []Result  `json:"results"`         // in the order of the sites
}

// A Result is what one batch found at one site.
type Result struct {
	URL    string    `json:"url"`             // as listed, with any password hidden
	Time   time.Time `json:"time"`            // when the fetch ended
	Counts Counts    `json:"counts,omitzero"` // nil if Err is set
	// Previous holds the site's last good counts, and is nil if there are none.
	// A term added since then has its present count, so it is not seen to change.
	Previous Counts `json:"previous,omitzero"`
	// DownSince is when the site began to fail, if its fetch before this one failed.
	DownSince time.Time `json:"downSince,omitzero"`
	Err       error     `json:"-"` // in JSON, its text is "error"

	version   revisit.Version // of the last good page
	uncounted []string        // the terms added since the last good counts
}

// Changed returns, sorted, the terms or hosts whose count differs from Previous.
// There are none if the fetch failed or is the site's first good one.
func (r Result) Changed() []string {
	if r.Err != nil || r.Previous == nil {
		return nil
	}
	var names []string
	for name, n := range r.Counts {
		if n != r.Previous[name] {
			names = append(names, name)
		}
	}
	for name, n := range r.Previous {
		if _, found := r.Counts[name]; !found && n != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type (
	resultFields Result // without the methods
	resultJSON   struct {
		resultFields
		Error     string          `json:"error,omitempty"`
		Version   revisit.Version `json:"version,omitzero"`
		Uncounted []string        `json:"uncounted,omitempty"`
	}
)

// MarshalJSON implements [json.Marshaler].
func (r Result) MarshalJSON() ([]byte, error) {
	j := resultJSON{resultFields: resultFields(r), Version: r.version, Uncounted: r.uncounted}
	if r.Err != nil {
		j.Error = r.Err.Error()
	}
	return json.Marshal(j)
}

// UnmarshalJSON implements [json.Unmarshaler]. Of Err, only the text comes back.
func (r *Result) UnmarshalJSON(data []byte) error {
	var j resultJSON
	err := json.Unmarshal(data, &j)
	*r = Result(j.resultFields)
	r.version, r.uncounted = j.Version, j.Uncounted
	if j.Error != "" {
		r.Err = errors.New(j.Error)
	}
	return err
}
