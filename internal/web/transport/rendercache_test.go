package transport

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSharedFileIsFetchedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var files sharedFiles
		var fetches atomic.Int64
		var pages sync.WaitGroup
		for range 10 {
			pages.Go(func() {
				resp, err := files.once(t.Context(), "app.js", func() (*Response, error) {
					fetches.Add(1)
					time.Sleep(time.Second)
					return &Response{Status: http.StatusOK, Body: []byte("code")}, nil
				})
				if err != nil || string(resp.Body) != "code" {
					t.Errorf("once = %v, %v", resp, err)
				}
			})
		}
		if pages.Wait(); fetches.Load() != 1 {
			t.Errorf("fetched %d times", fetches.Load())
		}
	})
}

func TestSharedFileOutlivesThePageThatAskedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var files sharedFiles
		go func() {
			_, _ = files.once(t.Context(), "app.js", func() (*Response, error) {
				time.Sleep(time.Second)
				return nil, context.Canceled
			})
		}()
		synctest.Wait()
		if _, err := files.once(t.Context(), "app.js", func() (*Response, error) { return &Response{Status: http.StatusOK}, nil }); err != nil {
			t.Error(err)
		}
	})
}

func TestSharedFilesAreBounded(t *testing.T) {
	var files sharedFiles
	large := &Response{Status: http.StatusOK, Body: make([]byte, maxSharedBytes/4)}
	for _, n := range []int{0, 1, 1, 1, 2, 3} {
		files.put(fmt.Sprint(n), large)
	}
	if files.size > maxSharedBytes || files.get("0") != nil || files.get("1") == nil {
		t.Errorf("%d bytes kept, of %v", files.size, files.kept.Keys())
	}
}
