// Finder totals the sniffer's results by domain.
//
//	go run ./examples/finder com example.org
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/urltrack/urltrack"
)

const usage = `Usage: finder [flags] [DOMAIN...]

Prints how many of the sniffer's URLs are at or under each DOMAIN.
With no DOMAIN, it charts the top sites.

Example:
  finder com co.uk example.org

Flags:
`

// domainOrURL catches the arguments that could only ever total 0, such as "com,org" and "www.*".
var domainOrURL = regexp.MustCompile(`^(\w+://|\*?\.)?[\pL\pN_:[][\pL\pM\pN_.。:@\]-]*([/?#]\PC*)?$`)

// A row is one line of the answer.
type row struct {
	Domain string `json:"domain"`
	Total  int    `json:"total"`
}

func main() {
	out := flag.String("o", "", "the results folder, `OUT` (default snifferOut in the temp folder)")
	asJSON := flag.Bool("json", false, "print the answer as JSON")
	top := flag.Int("top", 20, "how many sites to chart; 0 for all")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	var domains []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may follow a domain
		domain := strings.TrimSpace(flag.Arg(0))
		if !domainOrURL.MatchString(domain) || strings.HasSuffix(domain, "://") {
			exit(2, fmt.Errorf("%q is not a domain; give each as an argument of its own, as in: finder com example.org", domain))
		}
		domains = append(domains, domain)
	}
	if *top < 0 {
		exit(2, errors.New("-top cannot be negative"))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := find(ctx, *out, domains, *top, *asJSON); err != nil && ctx.Err() == nil {
		exit(1, err)
	}
}

func find(ctx context.Context, out string, domains []string, top int, asJSON bool) error {
	counts, err := urltrack.Total(ctx, out)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; run the sniffer first, or name its results folder with -o", err)
	} else if err != nil {
		return err
	}
	rows := []row{}
	for _, domain := range domains {
		rows = append(rows, row{domain, counts.Domain(domain)})
	}
	if len(domains) == 0 {
		rows = topSites(counts, top)
	}
	switch {
	case asJSON:
		return json.NewEncoder(os.Stdout).Encode(rows)
	case len(domains) == 0:
		return chart(os.Stdout, rows)
	}
	for _, r := range rows {
		if _, err := fmt.Println(r.Domain, r.Total); err != nil {
			return err
		}
	}
	return nil
}

func exit(status int, err error) {
	quoted := fmt.Sprintf("%q", err.Error()) // a file's name may hold terminal escapes
	fmt.Fprintln(os.Stderr, "finder:", strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1:len(quoted)-1]))
	os.Exit(status)
}
