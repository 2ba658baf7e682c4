package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/notify"
	"github.com/urltrack/urltrack/report"
)

const usage = `Usage: sniffer [flags]

Watches a directory, and writes the hosts in each file NAME to OUT/NAME.out.

Example:
  sniffer -p ~/Downloads
  sniffer -p /var/log/squid -bare -watchlist block.txt -notify-url '${WEBHOOK}'

Flags:
`

const severalFolders = "a sniffer watches one directory. For several, run one for each, " +
	"as in: sniffer -p a -o results/a & sniffer -p b -o results/b. Then finder -o results totals them all"

type options struct {
	watcher   urltrack.Watcher
	store     urltrack.StoreOptions
	extractor urltrack.HostExtractor
	console   report.WatchConsole

	out, watchlist, allow, webhook, command string
	once                                    bool
}

func parseFlags() (*options, error) {
	o := &options{console: report.WatchConsole{Program: "sniffer"}}
	w := &o.watcher
	flag.StringVar(&w.Dir, "p", ".", "the directory to watch, `DIR`")
	flag.StringVar(&o.out, "o", "", "the results folder, `OUT` (default one in ~/.local/state/urltrack, linked as snifferOut in temp)")
	flag.BoolVar(&o.once, "once", false, "count the files that are there, then exit")
	flag.BoolVar(&o.store.Fresh, "fresh", false, "delete the earlier results first")
	flag.Func("keep", "forget each file, with its counts, `D` after it left, such as 90d (default never)", func(text string) (err error) {
		o.store.Keep, err = report.ParsePeriod(text)
		return err
	})
	flag.BoolVar(&w.Recursive, "r", false, "watch the folders below DIR too")
	flag.BoolVar(&w.Hidden, "hidden", false, "take in the files and folders whose names start with a dot")
	flag.BoolVar(&w.NewOnly, "new-only", false, "leave the files that are already there")
	flag.DurationVar(&w.Settle, "settle", 0, "how long a file must be quiet (default 20ms, or 1s where writers cannot be seen)")
	flag.IntVar(&w.Workers, "workers", 0, "how many files to count at once (default 64, but only a few large ones)")
	flag.BoolVar(&o.extractor.Bare, "bare", false, "also count host names that have no scheme")
	flag.BoolVar(&o.console.JSON, "json", false, "print a line of JSON for each file, with its hosts, the added and the new")
	flag.BoolVar(&o.console.Events, "events", false, "print a line of JSON for each save that adds something, with only what it adds")
	flag.BoolVar(&o.console.Quiet, "q", false, "print failures only")
	flag.StringVar(&o.watchlist, "watchlist", "", "raise an alert when a host listed in `FILE` is added; - is standard input")
	flag.StringVar(&o.allow, "allow", "", "raise no alert for the hosts listed in `FILE`, and leave them out of -events")
	flag.StringVar(&o.webhook, "notify-url", "",
		"post alerts, or with no -watchlist the new hosts, to this `URL`; ${NAME} comes from the environment")
	flag.StringVar(&o.command, "notify-command", "", "run `CMD` in a shell, with a line for each alert or new host on its standard input")
	repeated := refuseRepeats()
	flag.Func("include", "take only the files that match `GLOB`, such as '*.log*'; may be repeated", appendTo(&w.Include))
	flag.Func("exclude", "leave the files and folders that match `GLOB`; may be repeated", appendTo(&w.Exclude))
	flag.Func("schemes", "the URL schemes that count, a `LIST` with commas (default http,https)", func(list string) error {
		o.extractor.Schemes = append(o.extractor.Schemes, strings.Split(list, ",")...)
		_, err := o.extractor.Count(strings.NewReader(""))
		return err
	})
	flag.Parse()

	empty := "" // most likely a shell variable that is not set, which would silence the alarm
	flag.Visit(func(f *flag.Flag) {
		if (f.Name == "watchlist" || strings.HasPrefix(f.Name, "notify-")) && f.Value.String() == "" {
			empty = f.Name
		}
	})

	switch {
	case empty != "":
		return nil, fmt.Errorf("-%s is empty", empty)
	case *repeated == "p":
		return nil, errors.New("-p is repeated, but " + severalFolders)
	case *repeated != "":
		return nil, fmt.Errorf("-%s can be given only once", *repeated)
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; name the directory with -p, and put a glob in quotes", flag.Arg(0))
	case w.Workers < 0 || w.Settle < 0:
		return nil, errors.New("-workers and -settle cannot be negative")
	case o.once && w.NewOnly:
		return nil, errors.New("-once with -new-only would count nothing; use one of them")
	case o.watchlist == "-" && o.allow == "-":
		return nil, errors.New("-watchlist and -allow cannot both read standard input")
	}
	if o.webhook != "" {
		var err error
		if o.webhook, err = notify.ParseWebhook(o.webhook); err != nil {
			return nil, fmt.Errorf("-notify-url: %w", err)
		}
	}
	return o, w.Validate()
}

func appendTo(list *[]string) func(string) error {
	return func(text string) error {
		*list = append(*list, text)
		return nil
	}
}

// refuseRepeats returns where parsing will put the name of a flag, of those defined so far, that is given two values.
func refuseRepeats() (repeated *string) {
	repeated = new(string)
	flag.VisitAll(func(f *flag.Flag) {
		if _, isSwitch := f.Value.(interface{ IsBoolFlag() bool }); !isSwitch {
			f.Value = &singleValue{Value: f.Value, onRepeat: func() { *repeated = f.Name }}
		}
	})
	flag.Usage = func() {
		flag.VisitAll(func(f *flag.Flag) {
			if single, ok := f.Value.(*singleValue); ok {
				f.Value = single.Value // whose type says how to print its default
			}
		})
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	return repeated
}

type singleValue struct {
	flag.Value
	given    bool
	onRepeat func()
}

func (v *singleValue) Set(text string) error {
	if v.given {
		v.onRepeat()
	}
	v.given = true
	return v.Value.Set(text)
}
