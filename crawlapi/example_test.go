package crawlapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/crawlapi"
)

func ExampleHandler() {
	api := &crawlapi.Handler{Crawler: urltrack.Crawler{MaxPages: 10_000}, Deadline: 2 * time.Minute}
	defer api.Close()
	mux := http.NewServeMux()
	mux.Handle("/tools/crawl/", api)

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/tools/crawl/api/v1/crawler?url=example.com&depth=deep", nil))
	fmt.Print(answer.Code, " ", answer.Body)
	// Output: 400 {"error":"The depth parameter cannot be \"deep\". Give a whole number from 0, or -1 for no limit."}
}
