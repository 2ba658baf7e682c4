package cluster_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/urltrack/urltrack/cluster"
	"github.com/urltrack/urltrack/cluster/internal/testpg"
	web "github.com/urltrack/urltrack/cluster/internal/testsite"
)

// It is not parallel, so any goroutine of River's is this worker's.
func TestStopAsTheDatabaseGoesAway(t *testing.T) {
	server, pages := testpg.Start(t), chain(10)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	pages["/4"] = func(http.ResponseWriter, *http.Request) {
		server.Crash()
		stop()
	}
	c := cluster.Crawler{DB: open(t, server.URL)}
	if err := c.Work(ctx, web.Serve(t, pages).URL); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	if strings.Contains(string(stacks), "jobcompleter.withRetries") {
		t.Errorf("River is still completing a job:\n%s", stacks)
	}
}
