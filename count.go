package urltrack

// Counts says how often each host or term was found.
type Counts map[string]int

// A Counter is how a Crawler or a PeriodicFetcher counts in a page.
// It is called concurrently, and must not keep the page.
type Counter interface {
	CountPage(*Page) (Counts, error)
}
