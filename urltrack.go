package urltrack

import "net/http"

// A Page is a fetched document.
type Page struct {
	URL    string
	Status int
	Header http.Header
	Body   []byte
}
