package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
}

// newAlarm reads the lists, and adds its hooks to those of the Store.
func newAlarm(ctx context.Context, o *options) (a *alarm, err error) {
	a = &alarm{options: o}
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
		a.notifier = notify.Notifier{Senders: senders, File: filepath.Join(dir, ".urltrack-state", "notices"), Logger: o.console.Logger()}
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
	kind, hosts := notify.Listed, []string(nil)
	if listed := a.listed.current(); listed != nil {
		for host := range s.Added {
			if listed.Contains(host) {
				hosts = append(hosts, host)
			}
		}
	} else if a.outbox != nil && !s.Baseline {
		kind, hosts = notify.NewHost, slices.Clone(s.New)
	}
	if hosts = slices.DeleteFunc(hosts, allowed.Contains); len(hosts) == 0 {
		return
	}
	slices.Sort(hosts)
	urls, _ := s.FirstURLs(ctx, a.extractor, hosts, urlsInEvent) // an event goes without those that can no longer be read
	events := make([]notify.Event, len(hosts))
	for i, host := range hosts {
		events[i] = notify.Event{Kind: kind, Time: s.Time, File: s.Name, Host: host, Count: s.Added[host]}
		for _, m := range urls[host] {
			events[i].URLs = append(events[i].URLs, notify.Sighting{URL: m.URL, Member: m.Member, Line: m.Line})
		}
	}
	if a.outbox != nil {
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
