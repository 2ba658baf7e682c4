package bench

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// startPostgres runs a server with the default settings until the benchmark ends, and returns its address.
func startPostgres(b *testing.B) (address string) {
	b.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl")
	if len(found) == 0 {
		b.Skip("PostgreSQL is not installed: see docs/benchmarks.md")
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	free.Close()
	data := filepath.Join(os.TempDir(), fmt.Sprint("bench-postgres-", time.Now().UnixNano())) // b.TempDir is closed to other users
	control := func(args ...string) {
		argv := append([]string{found[len(found)-1], "-D", data}, args...)
		if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
			argv = append(strings.Fields("setpriv --reuid=postgres --regid=postgres --clear-groups"), argv...)
		}
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = os.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	b.Cleanup(func() { os.RemoveAll(data) })
	control("init", "-o", "--no-sync --auth=trust --username=bench --encoding=UTF8 --locale=C")
	control("start", "-l", filepath.Join(data, "log"), "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", free.Addr().(*net.TCPAddr).Port))
	b.Cleanup(func() { control("stop", "-m", "immediate") })
	return free.Addr().String()
}

func postgresURL(address string) string {
	return "postgres://bench@" + address + "/postgres?sslmode=disable"
}

// delayed returns the address of a proxy that adds a delay to each round trip to a server.
func delayed(b *testing.B, server string, delay time.Duration) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream := must(net.Dial("tcp", server))
			go relay(upstream, client, 0)
			go relay(client, upstream, delay)
		}
	}()
	return listener.Addr().String()
}

// relay passes on each piece a delay after it came, as a long wire does.
func relay(to, from net.Conn, delay time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	wire := make(chan piece, 1024)
	go func() {
		defer close(wire)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			wire <- piece{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction's read fails too
	}
}
