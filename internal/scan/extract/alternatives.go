package extract

import (
	"slices"

	"github.com/urltrack/urltrack/internal/scan/hostscan"
	"github.com/urltrack/urltrack/internal/unpack"
)

// alternatives counts a message that comes in several forms, such as HTML and plain
// text. A host's count is its highest in any one form, so no form can hide a link.
type alternatives struct {
	groups []group // those round the current stream, outermost first

	// Within the outermost group, choose remembers URLs of up to maxRemembered bytes in all.
	given      map[string]bool
	passedOver map[string][]Match // by host
	remembered int

	memory, charged int // what the hosts of the outermost group take, and the most that growth has told of
}

const maxRemembered = 1 << 20

// A group is the forms of one message.
type group struct {
	unpack.Alternative // with the current part
	hosts              map[string]hostCount
}

type hostCount struct {
	part, inPart int // the last part that named the host, and how often
	highest      int
}

// enter moves on to a stream that lies in path, and reports whether that has any alternatives.
func (a *alternatives) enter(path []unpack.Alternative) bool {
	kept := 0
	for kept < min(len(path), len(a.groups)) && a.groups[kept].Group == path[kept].Group {
		a.groups[kept].Part = path[kept].Part
		kept++
	}
	if kept == 0 {
		a.given, a.passedOver, a.remembered, a.memory = nil, nil, 0, 0
	}
	a.groups = a.groups[:kept]
	for _, at := range path[kept:] {
		a.groups = append(a.groups, group{at, map[string]hostCount{}})
	}
	return len(path) > 0
}

// add notes one URL of host in the current stream, and reports whether it raises the host's count.
func (a *alternatives) add(host string) bool {
	for _, g := range slices.Backward(a.groups) {
		count, known := g.hosts[host]
		if !known {
			a.memory += hostscan.HostMemory(len(host))
		}
		if count.part != g.Part {
			count.part, count.inPart = g.Part, 0
		}
		count.inPart++
		raises := count.inPart > count.highest
		count.highest = max(count.highest, count.inPart)
		if g.hosts[host] = count; !raises {
			return false
		}
	}
	return true
}

// growth returns how much more memory the hosts have needed at one time than at the last call.
func (a *alternatives) growth() int {
	more := max(a.memory-a.charged, 0)
	a.charged += more
	return more
}

// choose is like add, and returns the match that stands for the new count. If m repeats
// an earlier form's URL, that is one of the host's that would otherwise not be shown.
func (a *alternatives) choose(m Match) (chosen Match, raises bool) {
	if a.given == nil {
		a.given, a.passedOver = map[string]bool{}, map[string][]Match{}
	}
	if raises = a.add(m.Host); raises {
		for queue := a.passedOver[m.Host]; a.given[m.URL] && len(queue) > 0; queue = queue[1:] {
			if a.passedOver[m.Host] = queue[1:]; !a.given[queue[0].URL] {
				m = queue[0]
			}
		}
	}
	if !a.given[m.URL] && a.remembered < maxRemembered {
		if a.remembered += len(m.URL); raises {
			a.given[m.URL] = true
		} else {
			a.passedOver[m.Host] = append(a.passedOver[m.Host], m)
		}
	}
	return m, raises
}
