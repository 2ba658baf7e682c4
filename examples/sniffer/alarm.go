package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/notify"
)

// urlsInEvent is how many of a host's URLs an event quotes.
const urlsInEvent = 3

// An alarm turns what saves add into events: of listed hosts, or with no watch list of new ones.
type alarm struct {
	*options
	listed, allowed *listFile
	notifier        notify.Notifier
	outbox          *notify.Outbox // nil if there is nobody to notify
	stateDir        string

	edits   sync.Mutex         // two saves of one file can be told at once, if an edit is undone
	swapped map[hostInFile]int // how many URLs the last edit swapped
}

type hostInFile struct {
	host string
	file int64
}

// newAlarm reads the lists, and adds its hooks to those of the Store.
func newAlarm(ctx context.Context, o *options) (a *alarm, err error) {
	a = &alarm{options: o, swapped: map[hostInFile]int{}}
	if a.listed, err = openList(o.watchlist, o.console.Warn); err != nil {
		return nil, err
	}
	if a.allowed, err = openList(o.allow, o.console.Warn); err != nil {
		return nil, err
	}
	a.excludeLists()

	senders := map[string]notify.Sender{}
	if o.webhook != "" {
		senders["url"] = notify.Webhook{URL: o.webhook}
	}
	if o.command != "" {
		senders["command"] = notify.Command{Line: o.command, Output: os.Stderr}
	}
	o.store.FindNew = o.store.FindNew || len(senders) > 0 && o.watchlist == ""
	o.store.OnOpen = func(dir string) (err error) {
		a.stateDir = filepath.Join(dir, ".urltrack-state")
		a.notifier = notify.Notifier{Senders: senders, File: filepath.Join(a.stateDir, "notices"), Logger: o.console.Logger()}
		if len(senders) > 0 {
			a.outbox, err = a.notifier.Start(ctx)
		} else if a.notifier.HasUnsent() {
			o.console.Warn("notices of an earlier run are unsent; they wait for a run with -notify-url or -notify-command")
		}
		return err
	}
	show := o.store.OnSave
	o.store.OnSave = func(s urltrack.Saved) {
		allowed := a.allowed.current()
		a.raise(context.WithoutCancel(ctx), s, allowed)
		if o.console.Events && allowed != nil {
			s.Added, s.New = maps.Clone(s.Added), slices.DeleteFunc(slices.Clone(s.New), allowed.Contains)
			maps.DeleteFunc(s.Added, func(host string, _ int) bool { return allowed.Contains(host) })
		}
		show(s)
	}
	return a, nil
}

// excludeLists keeps a list that lies in the watched directory from raising an alert for each of its own URLs.
func (a *alarm) excludeLists() {
	dir, _ := filepath.Abs(a.watcher.Dir) // without it, no list is below it
	for _, list := range []*listFile{a.listed, a.allowed} {
		path, _ := filepath.Abs(list.name)
		if name, err := filepath.Rel(dir, path); err == nil && list.info != nil && filepath.IsLocal(name) {
			literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`)
			a.watcher.Exclude = append(a.watcher.Exclude, "/"+literal.Replace(filepath.ToSlash(name)))
		}
	}
}

// raise stores the events of a save. With nobody to notify, it prints those of listed hosts.
func (a *alarm) raise(ctx context.Context, s urltrack.Saved, allowed *urltrack.HostList) {
	kind, hosts := a.hostsToWatch(s)
	if hosts = slices.DeleteFunc(hosts, allowed.Contains); len(hosts) == 0 {
		return
	}
	if s.Edited {
		a.edits.Lock()
		defer a.edits.Unlock()
	}
	byHost, known, readable := map[string]*notify.Event{}, loadKnownURLs(a.stateDir, s), true
	for _, host := range hosts {
		byHost[host] = &notify.Event{Kind: kind, Time: s.Time, File: s.Name, Host: host}
	}
	for m, err := range s.Matches(ctx, a.extractor, hosts) {
		if err != nil { // an event goes without the URLs that can no longer be read
			readable = errors.Is(err, urltrack.ErrUnreadable)
		} else if e := byHost[m.Host]; known.add(m.URL) {
			if e.Count++; len(e.URLs) < urlsInEvent {
				e.URLs = append(e.URLs, notify.Sighting{URL: m.URL, Member: m.Member, Line: m.Line})
			}
		}
	}
	var events []notify.Event
	for _, host := range hosts {
		e := byHost[host]
		if e.Count = a.countOf(s, host, e.Count); e.Count > 0 {
			events = append(events, *e)
		}
	}
	a.send(events)
	if kind == notify.Listed && readable {
		if err := known.save(); err != nil {
			a.console.Warn(err.Error())
		}
	}
}

// hostsToWatch returns in order the hosts for which a save may make an event.
func (a *alarm) hostsToWatch(s urltrack.Saved) (notify.Kind, []string) {
	listed, counts := a.listed.current(), s.Added
	switch {
	case listed == nil && (a.outbox == nil || s.Baseline):
		return notify.NewHost, nil
	case listed == nil:
		return notify.NewHost, slices.Clone(s.New)
	case s.Edited:
		counts = s.Counts
	}
	var hosts []string
	for host := range counts {
		if listed.Contains(host) {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return notify.Listed, hosts
}

// countOf returns the count for the event of a host, of which the save has so many new URLs.
// What seemed an edit can prove to be a rotation. Its swapped URLs are then told again, as added, and make no second event.
func (a *alarm) countOf(s urltrack.Saved, host string, newURLs int) int {
	if !s.Edited {
		return s.Added[host]
	}
	key := hostInFile{host, s.ID}
	told := a.swapped[key]
	if delete(a.swapped, key); newURLs == 0 {
		return s.Added[host] - told
	}
	if newURLs > s.Added[host] {
		a.swapped[key] = newURLs - s.Added[host]
	}
	return max(newURLs, s.Added[host])
}

func (a *alarm) send(events []notify.Event) {
	if a.outbox != nil && len(events) > 0 {
		a.outbox.Add(events...)
		return
	}
	for _, e := range events {
		a.console.Warn(e.String())
	}
}

// close makes a last try at sending what is unsent. For a single scan, it is a failure if any is left.
func (a *alarm) close(ctx context.Context) error {
	if a.outbox == nil {
		return nil
	}
	err := a.outbox.Close()
	if err == nil && a.once && ctx.Err() == nil && a.notifier.HasUnsent() {
		return errors.New("some notices could not be sent; the next run tries again")
	}
	return err
}
