package testprog

import (
	"net"
	"os/exec"
	"testing"
	"time"
)

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t *testing.T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return free.Addr().String()
}

// StartServer runs a program until the test ends, and returns once it listens.
func StartServer(t *testing.T, network, address string, argv ...string) {
	t.Helper()
	server := exec.CommandContext(t.Context(), Need(t, argv[0]), argv[1:]...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed
	for range 6000 {
		if conn, err := net.Dial(network, address); err == nil {
			conn.Close()
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("%s did not start", argv[0])
}
