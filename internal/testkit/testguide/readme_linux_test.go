package testguide

import "testing"

func TestTheREADMEsCommands(t *testing.T) {
	Run(t, "README.md", "sniffer", "finder", "urls", "crawler", "fetcher")
}
