package ledger

import "time"

// merge shortens the steps of a file, by moving each line to the last step of its period. The
// lines that say when a host was first and last seen stay where they are, and so do all the sums.
func merge(steps []Step, now time.Time) []Step {
	ends := make([]int, len(steps)) // the last step of each one's period
	worthIt := false
	for start := 0; start < len(steps); {
		limit, end := periodEnd(time.Unix(0, steps[start].Time), now).UnixNano(), start
		for end+1 < len(steps) && steps[end+1].Time < limit {
			end++
		}
		for worthIt = worthIt || end > start+1; start <= end; start++ {
			ends[start] = end
		}
	}
	if !worthIt {
		return steps
	}

	type sightings struct{ first, last int }
	seen := map[string]*sightings{}
	for i, s := range steps {
		for host := range s.Lines() {
			if known := seen[string(host)]; known == nil {
				seen[string(host)] = &sightings{i, i}
			} else if !s.Removed {
				known.last = i
			}
		}
	}
	added, removed := make([]map[string]int, len(steps)), make([]map[string]int, len(steps))
	for i, s := range steps {
		for host, n := range s.Lines() {
			to, at := added, min(ends[i], seen[string(host)].last)
			if s.Removed {
				to, at, n = removed, ends[i], -n
			} else if i == seen[string(host)].first {
				at = i
			}
			if to[at] == nil {
				to[at] = map[string]int{}
			}
			to[at][string(host)] += n
		}
	}
	var merged []Step
	for i, s := range steps {
		if added[i] != nil {
			merged = append(merged, Step{s.Time, false, Format(added[i])})
		}
		if removed[i] != nil {
			merged = append(merged, Step{s.Time, true, Format(removed[i])})
		}
	}
	return merged
}

// periodEnd returns the end of the period round t whose steps are merged. The older t is, the longer
// that is: from a second up to a day on the local clock.
func periodEnd(t, now time.Time) time.Time {
	const day = 24 * time.Hour
	year, month, date := t.Date()
	switch age := now.Sub(t); {
	case age < 5*time.Minute:
		return t.Truncate(time.Second).Add(time.Second)
	case age < 2*time.Hour:
		return t.Truncate(time.Minute).Add(time.Minute)
	case age < 2*day:
		return t.Truncate(15 * time.Minute).Add(15 * time.Minute)
	case age < 32*day:
		return time.Date(year, month, date, t.Hour()+1, 0, 0, 0, t.Location())
	}
	return time.Date(year, month, date+1, 0, 0, 0, 0, t.Location())
}
