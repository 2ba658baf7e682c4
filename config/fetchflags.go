package config

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/urltrack/urltrack/notify"
)

// FetchKeys describes the keys of a config file, for a command's usage text.
const FetchKeys = `CONFIG has KEY=VALUE lines. Paths start from its folder. A space and then # or ; starts a
comment, so quote a value that has one. The two lists are read again before each batch.
These are the keys and their defaults:
  WATCH=terms             terms, text, status, or a list of them
  PERIOD_FETCH=180        seconds between batches, or a duration such as 5m
  NUM_FETCH=1             fetch workers, 1 to 8; see -fetchers
  NUM_PARSE=1             parse workers, 1 to 8
  SEARCH_FILE=Search.txt  terms, one a line; also re:EXPR, below:300:EXPR, above:300:EXPR
  SITE_FILE=Sites.txt     a URL, or "URL | CSS selector or $.json.path", a line
  CASE_SENSITIVE=false, WHOLE_WORD=false
  RAW_HTML=false          search the source, not the visible text
  IGNORE=                 an expression to take out of the text; repeat it for more
  REQUIRE=                a phrase without which a page is down; repeat it for more
  CERT_DAYS=14            days before a certificate expires that make a notice; 0 is never
  RENDER=false            run each page's scripts in Chromium
  RENDER_SKIP=            an expression for URLs that scripts may not request; repeat it
  ALLOW_PRIVATE=false     let a site lead to other hosts on a private network
  TIMEOUT=30              seconds for one page
  USER_AGENT=             the default names urltrack
  HEADER=                 host Name: value; repeat it for more; takes ${NAME}
  CA_FILE=                a PEM file of authorities to trust besides the system's
  CLIENT_CERT=, CLIENT_KEY=  PEM files of a client certificate and its key
  NOTIFY_URL=             a webhook that gets each notice as JSON; takes ${NAME}
  NOTIFY_COMMAND=         a command that gets each notice on standard input
  DOWN_AFTER=2            failures in a row that make a notice
  KEEP_BATCHES=0          batches whose reports are kept; 0 keeps all
  LISTEN=                 HOST:PORT for the reports, /metrics and /healthz; :PORT is loopback
`

const maxFetchers = 10_000

// FetchFlags are the flags that the fetch commands share.
type FetchFlags struct {
	Out        string // -o
	Batches    uint   // -batches
	JSON       bool   // -json
	Fetchers   int    // -fetchers; 0 leaves NUM_FETCH in force
	TestNotify bool   // -test-notify
}

// Register defines the flags in a set.
func (f *FetchFlags) Register(set *flag.FlagSet) {
	set.StringVar(&f.Out, "o", "reports", "the `folder` of reports")
	set.UintVar(&f.Batches, "batches", 0, "stop after `N` batches (default: run until interrupted)")
	set.BoolVar(&f.JSON, "json", false, "print each batch as one line of JSON")
	set.IntVar(&f.Fetchers, "fetchers", 0, "download `N` pages at a time (default NUM_FETCH)")
	set.BoolVar(&f.TestNotify, "test-notify", false, "send a sample notice, and exit")
}

// Check returns what is wrong with the flags, and with the arguments after them.
func (f *FetchFlags) Check(args []string) error {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			return fmt.Errorf("unexpected %q: give the flags first", arg)
		}
	}
	if f.Fetchers < 0 || f.Fetchers > maxFetchers {
		return errors.New("-fetchers must be 1 to 10,000")
	}
	return nil
}

// Senders returns those that NOTIFY_URL and NOTIFY_COMMAND name, for a [notify.Notifier].
func (c *Config) Senders() map[string]notify.Sender {
	senders := map[string]notify.Sender{}
	if c.NotifyURL != "" {
		senders["webhook"] = notify.Webhook{URL: c.NotifyURL}
	}
	if c.NotifyCommand != "" {
		senders["command"] = notify.Command{Line: c.NotifyCommand}
	}
	return senders
}

// TestNotify sends a sample notice with each sender. What a command prints goes to standard error.
func (c *Config) TestNotify(ctx context.Context) (err error) {
	senders := c.Senders()
	if len(senders) == 0 {
		return errors.New("there is nobody to notify: set NOTIFY_URL or NOTIFY_COMMAND in the config file")
	}
	for _, sender := range senders {
		if command, ok := sender.(notify.Command); ok {
			command.Output = os.Stderr
			sender = command
		}
		err = errors.Join(err, sender.Send(ctx, notify.Sample()))
	}
	return err
}
