// Site serves a folder on this machine only, so that the crawler, the fetcher
// and the pipeline can be tried with no internet.
//
//	go run ./examples/site
package main

import (
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	addr := flag.String("addr", "localhost:8000", "where to listen, `HOST:PORT`")
	dir := flag.String("p", "testdata/site", "the folder to serve, `DIR`")
	flag.Usage = func() {
		log.Print("Usage: site [flags]\n\nExample:\n  site -addr localhost:9000\n\nFlags:")
		flag.PrintDefaults()
	}
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	root, err := os.OpenRoot(*dir)
	if err != nil {
		log.Fatalf("site: %v; run it from the top of the repository, or name a folder with -p", err)
	}
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatalf("site: %v; name another address with -addr", err)
	}
	log.Printf("Serving %s on http://%s", *dir, listener.Addr())
	server := http.Server{Handler: http.FileServerFS(root.FS()), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}
