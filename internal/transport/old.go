package transport

// StatusError is never returned: use StatusOf.
type StatusError struct{ Status int }

func (*StatusError) Error() string { return "" }
