package transport

import (
	"crypto/tls"
	"slices"
)

// rsaKeyExchange is what browsers still offer for old servers. crypto/tls puts it last.
var rsaKeyExchange = []uint16{
	tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
}

// browserTLS returns a copy of the caller's settings, which may be nil, that reaches the
// servers that a browser reaches. It leaves the verifying of certificates as it is.
func browserTLS(own *tls.Config, http2 bool) *tls.Config {
	config := new(tls.Config)
	if own != nil {
		config = own.Clone()
	}
	setDefault(&config.Renegotiation, tls.RenegotiateFreelyAsClient)
	if config.CipherSuites == nil {
		for _, suite := range tls.CipherSuites() {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
		config.CipherSuites = append(config.CipherSuites, rsaKeyExchange...)
	}
	if !http2 {
		config.NextProtos = slices.DeleteFunc(slices.Clone(config.NextProtos), func(protocol string) bool { return protocol == "h2" })
	}
	return config
}
