package urltrack_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/urltrack/urltrack"
)

func ExampleHostExtractor_Matches() {
	report := strings.NewReader(`The mail links to
<a href="https://bank.example.com&x@evil.example.net/">your bank</a>,
which loads hxxps://bad[.]example/a.js`)
	for m, err := range (urltrack.HostExtractor{}).Matches(context.Background(), report) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(m.Line, m.Host, m.Defanged)
	}
	// Output:
	// 2 evil.example.net false
	// 3 bad.example true
}
