package webpage

import (
	"cmp"

	"github.com/urltrack/urltrack/internal/web/failure"
)

// NetworkErrors puts in plain words the failures whose own text is the system's.
var NetworkErrors = map[failure.Kind]string{
	failure.Refused:               "The server refused the connection",
	failure.NoSuchHost:            "No server has that name",
	failure.Lookup:                "The name could not be looked up",
	failure.Unreachable:           "The server cannot be reached",
	failure.Timeout:               "The server did not answer in time",
	failure.HungUp:                "The server closed the connection before it had answered",
	failure.NotHTTPS:              "The server does not speak https",
	failure.NotHTTP:               "The server's answer is not HTTP",
	failure.CertificateExpired:    "The server's certificate has expired, or is not valid yet",
	failure.CertificateName:       "The server's certificate is for another name",
	failure.CertificateIncomplete: "The server sends no intermediate certificate, or its issuer is a private CA",
	failure.CertificateUntrusted:  "The server's certificate is not trusted",
}

// Cause returns a failure in words for people.
func Cause(f failure.Failure) string { return cmp.Or(NetworkErrors[f.Cause], f.Error) }
