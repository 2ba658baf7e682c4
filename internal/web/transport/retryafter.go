package transport

import (
	"net/http"
	"time"
)

// RetryAfter returns the wait that an answer asks for, or 0.
func RetryAfter(header http.Header) time.Duration { return retryAfter(header) }
