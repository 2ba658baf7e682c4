package revisit

import (
	"fmt"
	"net/http"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// Doubts are the signs that a page may not show all its text. Sound pages have
// them too, so one counts only if it is new and matches go with it.
type Doubts struct {
	Password bool `json:"password,omitempty"` // a count of terms saw a field for one
	Missing  int  `json:"missing,omitempty"`  // how many parts it was rendered without
	Rendered bool `json:"rendered,omitempty"` // if not, Missing is unknown
}

// newDoubt returns an error if matches that are gone since last may only be out of sight.
func newDoubt(last Record, now Version, part *transport.Response, found *pagetext.Findings) error {
	then := last.Version.Doubts
	switch isKnown := last.Version.Rules != 0 && then.Rendered == now.Doubts.Rendered; {
	case found.IsBlank && !found.IsPart:
		return fmt.Errorf("%w of text", failure.Empty)
	case part.Status == http.StatusPartialContent:
		return fmt.Errorf("%w: the server sent only a part of it (HTTP 206)", failure.Incomplete)
	case now.Landing.Login && last.Version.Landing.URL == "":
		return fmt.Errorf("%w to a login, %s", failure.Diverted, now.Landing.URL)
	case !isKnown:
	case now.Doubts.Password && !then.Password:
		return fmt.Errorf("%w: it has begun to ask for a password", failure.Incomplete)
	case now.Doubts.Missing > then.Missing:
		return fmt.Errorf("%w: %w", failure.Incomplete, part.Missing[len(part.Missing)-1])
	}
	return nil
}

// hasLostMatches reports whether a count has fallen, or a matched text is gone.
func (o Outcome) hasLostMatches() bool {
	for term, n := range o.Previous {
		if o.Record.Counts[term] < n || len(o.TextChanges[term].Before) > 0 {
			return true
		}
	}
	return false
}
