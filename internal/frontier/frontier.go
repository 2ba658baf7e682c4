// Package frontier decides, in memory, which page a crawl fetches next.
//
// The search is depth first, yet a page's depth is its fewest clicks from the
// root: each page's links are remembered, and when a shorter path turns up the
// lower depth spreads along them, without any page being fetched again.
package frontier

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/sitegraph"
)

const (
	defaultMaxDepth = 10
	defaultMaxPages = 100_000

	// EagerVariants is how many queries of one path are fetched in their turn.
	// The rest wait, so that filters and calendars cannot use up the pages.
	EagerVariants = 100

	// A site can link far more URLs than are ever fetched. They may fill this
	// many bytes for each page allowed, and no fewer than for the default. Links
	// past the depth limit get half of that, so they cannot crowd out the rest.
	urlBytesPerPage = 2 << 10
)

// Limits bound a crawl.
type Limits struct{ Depth, Pages int }

// NewLimits reads options for which 0 is the default and a negative value is no limit.
func NewLimits(depth, pages int) Limits {
	l := Limits{cmp.Or(depth, defaultMaxDepth), cmp.Or(pages, defaultMaxPages)}
	if l.Depth < 0 {
		l.Depth = math.MaxInt
	}
	if l.Pages < 0 {
		l.Pages = math.MaxInt
	}
	return l
}

// Click returns the depth that a link adds.
func (l Limits) Click() int {
	if l.Depth >= l.Pages {
		return 0 // depth cannot be the limit, so no shorter path is worth spreading
	}
	return 1
}

// A Frontier hands out the URLs of one crawl, each once. It is safe for concurrent use.
type Frontier struct {
	limits   Limits
	urlBytes int

	mu       sync.Mutex
	changed  sync.Cond
	graph    *sitegraph.Graph
	states   []state          // by ID
	stack    [][]sitegraph.ID // for each page being expanded, its links not yet tried
	waiting  []sitegraph.ID   // query variants that were put off
	variants map[string]int   // by URL without its query
	started  int
	running  int
	eager    int // running jobs that were not put off
	stopped  bool
}

type state struct {
	depth                              int
	taken, expanded, deferred, retried bool
}

const unreached = math.MaxInt

// New returns a Frontier that starts from the root page, whose record is the last.
func New(records []sitegraph.Record, limits Limits) *Frontier {
	pages := min(max(limits.Pages, defaultMaxPages), math.MaxInt/urlBytesPerPage)
	f := &Frontier{limits: limits, urlBytes: pages * urlBytesPerPage, graph: sitegraph.New(), variants: map[string]int{}, started: 1}
	f.changed.L = &f.mu
	f.state(f.graph.ID(records[len(records)-1].URL)).depth = 0
	f.add(records, f.urlBytes)
	return f
}

// A Job is a URL to fetch.
type Job struct {
	URL string
	id  sitegraph.ID
}

// Next waits for a job, which is to be followed by Done. It reports false when
// the crawl is finished, has reached its limit of pages, or was stopped.
func (f *Frontier) Next() (Job, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.stopped && f.started < f.limits.Pages {
		if id, ok := f.pop(); ok {
			f.states[id].taken = true
			f.started++
			f.running++
			if !f.states[id].deferred {
				f.eager++
			}
			f.changed.Signal() // there may be more
			return Job{f.graph.URL(id), id}, true
		}
		if f.running == 0 {
			break
		}
		f.changed.Wait()
	}
	f.changed.Broadcast()
	return Job{}, false
}

// Claim takes the target of a redirect, and reports whether it was free.
func (f *Frontier) Claim(url string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.state(f.graph.ID(url))
	free := !s.taken
	s.taken = true
	return free, nil
}

// Done takes in the records that a job gave. Its caller goes on to Next, or stops the crawl.
func (f *Frontier) Done(job Job, records []sitegraph.Record, haveCookies func() bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running--
	s, urlBytes := f.states[job.id], f.urlBytes
	if !s.deferred {
		f.eager--
	}
	if s.depth >= f.limits.Depth {
		urlBytes /= 2
	}
	f.add(records, urlBytes)
	if len(records) > 0 && haveCookies() { // asked only now, as the other job may just have been given one
		f.retryIfLoop(job, records)
	}
}

// retryIfLoop gives one more turn to a job whose redirect closes a loop with those
// of other jobs. The site may only have wanted a cookie that one set and another lacked.
func (f *Frontier) retryIfLoop(job Job, records []sitegraph.Record) {
	last := records[len(records)-1]
	if last.Redirect == "" || slices.ContainsFunc(records, func(r sitegraph.Record) bool { return r.URL == last.Redirect }) {
		return // the job has reached a page, or been all the way round
	}
	loop := f.graph.Loop(job.id)
	if loop == nil || slices.ContainsFunc(loop, func(id sitegraph.ID) bool { return f.states[id].retried }) {
		return
	}
	for _, id := range loop {
		f.states[id] = state{depth: f.states[id].depth, retried: true}
	}
	f.stack, f.started = append(f.stack, []sitegraph.ID{job.id}), f.started-1
}

// Stop makes Next report false from now on.
func (f *Frontier) Stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = true
	f.changed.Broadcast()
}

// Graph returns what was learnt. It is for after the last job is done.
func (f *Frontier) Graph() *sitegraph.Graph { return f.graph }

func (f *Frontier) state(id sitegraph.ID) *state {
	for len(f.states) < f.graph.Len() {
		f.states = append(f.states, state{depth: unreached})
	}
	return &f.states[id]
}

func (f *Frontier) add(records []sitegraph.Record, urlBytes int) {
	var reached []sitegraph.ID
	for _, record := range records {
		id := f.graph.Add(record, urlBytes)
		s := f.state(id)
		if s.taken = true; s.depth != unreached {
			reached = append(reached, id)
		}
	}
	f.spread(reached)
}

// spread passes on the depths of some pages, and stacks the links of each page
// that is thereby within the limit for the first time.
func (f *Frontier) spread(queue []sitegraph.ID) {
	height := len(f.stack)
	for i := 0; i < len(queue); i++ {
		from := &f.states[queue[i]]
		next, click := f.graph.Next(queue[i])
		depth := from.depth
		if click {
			depth += f.limits.Click()
		}
		if len(next) == 0 || depth > f.limits.Depth {
			continue
		}
		if !from.expanded {
			from.expanded = true
			f.stack = append(f.stack, next)
		}
		for _, id := range next {
			if to := &f.states[id]; depth < to.depth {
				if to.depth = depth; to.taken {
					queue = append(queue, id)
				}
			}
		}
	}
	slices.Reverse(f.stack[height:]) // the first found goes on top
}

// pop returns the next URL in depth-first order or, when nothing else is left
// or can still turn up, a variant that was put off.
func (f *Frontier) pop() (sitegraph.ID, bool) {
	for len(f.stack) > 0 {
		top := len(f.stack) - 1
		id := f.stack[top][0]
		if f.stack[top] = f.stack[top][1:]; len(f.stack[top]) == 0 {
			f.stack = f.stack[:top]
		}
		s := &f.states[id]
		if s.taken || s.deferred {
			continue
		}
		if path, _, isVariant := strings.Cut(f.graph.URL(id), "?"); isVariant {
			if f.variants[path]++; f.variants[path] > EagerVariants {
				s.deferred, f.waiting = true, append(f.waiting, id)
				continue
			}
		}
		return id, true
	}
	for len(f.waiting) > 0 && f.eager == 0 {
		id := f.waiting[0]
		if f.waiting = f.waiting[1:]; !f.states[id].taken {
			return id, true
		}
	}
	return 0, false
}
