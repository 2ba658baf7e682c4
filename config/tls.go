package config

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tlsFiles names PEM files, any of which may be "".
type tlsFiles struct {
	ca        string // authorities to trust besides the system's
	cert, key string // a client certificate; the key may be in the same file
}

// transport returns a Transport that uses the files, or nil if there are none.
func (f tlsFiles) transport() (*http.Transport, error) {
	if f == (tlsFiles{}) {
		return nil, nil
	}
	config := new(tls.Config)
	if f.ca != "" {
		text, err := readPEM(f.ca)
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form; `openssl x509 -inform der` converts one", f.ca)
		}
	}
	if f.cert == "" && f.key != "" {
		return nil, errors.New("a client's key needs its certificate too")
	}
	if f.cert != "" {
		cert, certErr := readPEM(f.cert)
		key, keyErr := readPEM(cmp.Or(f.key, f.cert))
		if err := cmp.Or(certErr, keyErr); err != nil {
			return nil, err
		}
		if bytes.Contains(key, []byte("ENCRYPTED")) {
			return nil, fmt.Errorf("the key in %s is encrypted; `openssl pkey` writes one that is not", cmp.Or(f.key, f.cert))
		}
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s, with the key in %s: %w", f.cert, cmp.Or(f.key, f.cert), err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}, nil
}

// readPEM returns a file without the byte-order mark that an editor may have given it.
func readPEM(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	return decodeText(text), err
}

// decodeText returns UTF-8 for a file that is in that, or in UTF-16 with a byte-order mark.
func decodeText(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // decoders replace bad input, and do not fail
	return text
}
