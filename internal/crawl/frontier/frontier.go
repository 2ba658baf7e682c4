// Package frontier decides, in memory, which page a crawl fetches next. It keeps
// to the rules of package crawlstep.
//
// The search is depth first, yet a page's depth is its fewest clicks from the
// root: each page's links are remembered, and when a shorter path turns up the
// lower depth spreads along them, without any page being fetched again.
package frontier

import (
	"math"
	"slices"
	"sync"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
)

// A site can link far more URLs than are ever fetched. They may fill
// urlBytesPerPage for each page allowed, and for no fewer than minPages. Links
// past the depth limit get half of that, so they cannot crowd out the rest.
const (
	urlBytesPerPage = 2 << 10
	minPages        = 100_000
)

// A Frontier runs the jobs of one crawl, each once.
type Frontier struct {
	limits   crawlstep.Limits
	urlBytes int
	progress func(done, found int) // may be nil

	mu          sync.Mutex
	changed     sync.Cond
	graph       *sitegraph.Graph
	states      []state          // by ID
	stack       [][]sitegraph.ID // for each page being expanded, its links not yet tried
	deferred    []sitegraph.ID
	unavailable []sitegraph.ID // pages that are to have a second turn
	families    map[string]int // how many of each have been met
	started     int            // pages
	running     int
	eager       int // running jobs that were not deferred
	awaited     int // pages that wait for their own checks to end
	checks      checks
	stopped     bool

	done, found int
	rateLimited error
}

type state struct {
	depth int32
	from  sitegraph.ID

	taken, expanded, deferred, retried, again bool
	checking, checkedOnce, awaited            bool
	linked, recorded                          bool // for the progress, which counts a redirect and its target as one
}

const unreached = math.MaxInt32

// New returns a Frontier that starts from the root page, whose record is the last.
func New(records []crawlstep.Record, limits crawlstep.Limits, progress func(done, found int)) *Frontier {
	pages := min(max(limits.Pages, minPages), math.MaxInt/urlBytesPerPage)
	f := &Frontier{
		limits: limits, urlBytes: pages * urlBytesPerPage, progress: progress,
		graph: sitegraph.New(), families: map[string]int{}, started: 1, found: 1,
	}
	f.changed.L = &f.mu
	*f.state(f.graph.ID(records[len(records)-1].Key)) = state{linked: true}
	f.add(records, f.urlBytes)
	f.report()
	return f
}

// AddStart makes a page one more start of the crawl. It is for before Run.
func (f *Frontier) AddStart(job crawlstep.Job) {
	id := f.graph.AddStart(job)
	f.state(id).depth = 0
	f.countLinked(id)
	f.stack = slices.Insert(f.stack, 0, []sitegraph.ID{id})
	if f.states[id].taken {
		f.spread([]sitegraph.ID{id})
	}
}

// next waits for a page or sitemap to fetch, which is to be followed by finish. It
// reports false when none is left, the limit of pages is reached, or the crawl is stopped.
func (f *Frontier) next() (crawlstep.Job, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.stopped {
		if id, ok := f.pop(); ok {
			s := &f.states[id]
			s.taken = true
			if !s.again && f.graph.AdoptVerdict(id) {
				s.recorded, f.started, f.done = true, f.started+1, f.done+1
				continue
			}
			f.running++
			if f.graph.Kind(id) == crawlstep.Page && !s.again {
				f.started++
			}
			if !s.deferred {
				f.eager++
			}
			f.changed.Signal() // there may be more
			_, from := crawlstep.SplitKey(f.graph.Key(s.from))
			return crawlstep.Job{Key: f.graph.Key(id), From: from, Depth: int(s.depth), URL: f.graph.Spelling(id), Again: s.again}, true
		}
		if f.running == 0 && f.awaited == 0 {
			break
		}
		f.changed.Wait()
	}
	f.changed.Broadcast()
	return crawlstep.Job{}, false
}

// claim is a crawlstep.Claim.
func (f *Frontier) claim(key string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.state(f.graph.ID(key))
	free := !s.taken
	s.taken = true
	return free, nil
}

// finish takes in the records of a job from next. Its caller goes on to next, or stops the crawl.
func (f *Frontier) finish(job crawlstep.Job, records []crawlstep.Record, haveCookies func() bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running--
	id, urlBytes := f.graph.ID(job.Key), f.urlBytes
	if !f.states[id].deferred {
		f.eager--
	}
	if int(f.states[id].depth) >= f.limits.Depth {
		urlBytes /= 2
	}
	f.add(records, urlBytes)
	if haveCookies() { // asked only now, as the other job may just have been given one
		f.retryCookieLoop(id, records)
	}
	f.queueDueChecks()
	f.report()
}

// retryCookieLoop gives one more turn to a job that closes a crawlstep.CookieLoop.
func (f *Frontier) retryCookieLoop(job sitegraph.ID, records []crawlstep.Record) {
	loop := crawlstep.CookieLoop(records, func(key string) string { return f.graph.Key(f.graph.Redirect(f.graph.ID(key))) })
	if loop == nil || slices.ContainsFunc(loop, func(key string) bool { return f.states[f.graph.ID(key)].retried }) {
		return
	}
	for _, record := range records {
		loop = append(loop, record.Key)
	}
	for _, key := range loop {
		s := &f.states[f.graph.ID(key)]
		s.taken, s.expanded, s.deferred, s.retried = false, false, false, true
	}
	f.stack, f.started = append(f.stack, []sitegraph.ID{job}), f.started-1
}

// Graph returns what was learnt. It is for after Run.
func (f *Frontier) Graph() *sitegraph.Graph { return f.graph }

// RateLimited returns the error of a job that a rate limit left undone, or nil. It is for after Run.
func (f *Frontier) RateLimited() error { return f.rateLimited }

func (f *Frontier) report() {
	if f.progress != nil {
		f.progress(f.done, f.found)
	}
}

func (f *Frontier) state(id sitegraph.ID) *state {
	for len(f.states) < f.graph.Len() {
		f.states = append(f.states, state{depth: unreached})
	}
	return &f.states[id]
}

func (f *Frontier) add(records []crawlstep.Record, urlBytes int) {
	var reached []sitegraph.ID
	for i := range records {
		id := f.graph.Add(&records[i], urlBytes)
		s := f.state(id)
		if s.linked && !s.recorded {
			f.done++
		}
		if records[i].IsUnavailable() && !s.again {
			s.again, f.unavailable = true, append(f.unavailable, id)
		}
		if s.taken, s.recorded = true, true; s.depth != unreached {
			reached = append(reached, id)
		}
	}
	f.spread(reached)
}

// spread passes on the depths of some pages, and stacks the links of each page
// that is thereby within the limit for the first time.
func (f *Frontier) spread(queue []sitegraph.ID) {
	height := len(f.stack)
	depthMatters := f.limits.DepthMatters() && f.limits.Depth < f.limits.Pages
	for i := 0; i < len(queue); i++ {
		at, kind := f.states[queue[i]], f.graph.Kind(queue[i])
		next, byLinks := f.graph.Next(queue[i])
		within := false
		for _, id := range next {
			depth, from := int(at.depth), at.from
			if byLinks {
				var ok bool
				from = queue[i]
				if depth, ok = f.limits.Step(kind, depth, f.graph.Kind(id)); !ok {
					break // the links of one record share their fate
				}
				f.countLinked(id)
			}
			within = true
			if to := &f.states[id]; depth < int(to.depth) {
				if to.taken && (depthMatters || to.depth == unreached || f.graph.Kind(id) == crawlstep.Sitemap) {
					queue = append(queue, id)
				}
				to.depth, to.from = int32(depth), from
			}
		}
		if within && !at.expanded {
			f.states[queue[i]].expanded = true
			f.stack = append(f.stack, next)
		}
	}
	slices.Reverse(f.stack[height:]) // the first found goes on top
}

func (f *Frontier) countLinked(id sitegraph.ID) {
	if s := &f.states[id]; !s.linked {
		s.linked = true
		f.found++
		if s.recorded {
			f.done++
		}
	}
}

// pop returns the next key in depth-first order or, when nothing else is left
// or can still turn up, one that was deferred, and last one that was unavailable.
func (f *Frontier) pop() (sitegraph.ID, bool) {
	hasRoom := f.started < f.limits.Pages
	for hasRoom && len(f.stack) > 0 {
		top := len(f.stack) - 1
		id := f.stack[top][0]
		if f.stack[top] = f.stack[top][1:]; len(f.stack[top]) == 0 {
			f.stack = f.stack[:top]
		}
		s := &f.states[id]
		if s.taken || s.deferred {
			continue
		}
		if s.checking {
			f.await(id)
			continue
		}
		if f.mustWait(id) {
			s.deferred, f.deferred = true, append(f.deferred, id)
			continue
		}
		return id, true
	}
	for hasRoom && len(f.deferred) > 0 && f.eager == 0 {
		id := f.deferred[0]
		if f.deferred = f.deferred[1:]; !f.states[id].taken {
			return id, true
		}
	}
	if len(f.unavailable) > 0 && f.eager == 0 {
		id := f.unavailable[0]
		f.unavailable, f.states[id].deferred = f.unavailable[1:], true
		return id, true
	}
	return 0, false
}

// mustWait reports whether a key may be part of a trap, and counts it in its family.
func (f *Frontier) mustWait(id sitegraph.ID) bool {
	if f.graph.InLoop(f.states[id].from, id) {
		return true
	}
	family, eager := crawlstep.Family(f.graph.Key(id))
	if family == "" {
		return false
	}
	f.families[family]++
	return f.families[family] > eager
}
