package urltrack_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack"
)

func ExamplePeriodicFetcher() {
	var visits atomic.Int64
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("<p>Sold out", int(visits.Add(1))))
	}))
	defer shop.Close()

	counter, err := urltrack.NewTermCounter([]string{"sold out"}, urltrack.TermOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fetcher := &urltrack.PeriodicFetcher{Sites: []string{shop.URL}, Counter: counter, Period: 10 * time.Millisecond}
	err = fetcher.Run(context.Background(), func(_ context.Context, b urltrack.Batch) error {
		for _, r := range b.Results {
			for _, term := range r.Changed() {
				fmt.Printf("batch %d: %q went from %d to %d\n", b.Number, term, r.Previous[term], r.Counts[term])
			}
		}
		if b.Number == 3 {
			return errors.New("seen enough")
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// batch 2: "sold out" went from 1 to 2
	// batch 3: "sold out" went from 2 to 3
	// seen enough
}

// A batch saved as JSON lets a later run of the program go on from it.
func ExampleBatch() {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<p>Tickets, tickets!")
	}))
	defer shop.Close()
	saved := `{"number": 41, "terms": ["tickets"], "results": [{"url": "` + shop.URL + `", "counts": {"tickets": 5}}]}`

	var last urltrack.Batch
	if err := json.Unmarshal([]byte(saved), &last); err != nil {
		fmt.Println(err)
	}
	counter, _ := urltrack.NewTermCounter(last.Terms, urltrack.TermOptions{})
	fetcher := &urltrack.PeriodicFetcher{Sites: []string{shop.URL}, Counter: counter}
	fetcher.Resume(last)
	b, err := fetcher.Fetch(context.Background())
	fmt.Println(b.Number, b.Results[0].Previous, b.Results[0].Counts, err)
	// Output: 42 map[tickets:5] map[tickets:2] <nil>
}

func ExampleResult() {
	r := urltrack.Result{
		Previous: urltrack.Counts{"on sale": 2, "tickets": 4},
		Counts:   urltrack.Counts{"sold out": 1, "tickets": 4},
	}
	for _, term := range r.Changed() {
		fmt.Printf("%s: %+d\n", term, r.Counts[term]-r.Previous[term])
	}
	// Output:
	// on sale: -2
	// sold out: +1
}
