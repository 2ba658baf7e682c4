// Package testpg runs a private PostgreSQL server on loopback, for the cluster's tests.
package testpg

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Server lasts until its test ends.
type Server struct {
	URL string // of an empty database

	t        testing.TB
	bin, dir string
	port     int
}

// Start starts a server with the default settings. Without PostgreSQL's programs
// it skips the test or, if $URLTRACK_NEED_PROGRAMS is set, fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: findPrograms()}
	if s.bin == "" {
		if os.Getenv("URLTRACK_NEED_PROGRAMS") != "" {
			t.Fatal("PostgreSQL is not installed, and URLTRACK_NEED_PROGRAMS is set")
		}
		t.Skip("skipped: PostgreSQL is not installed")
	}
	var err error
	if s.dir, err = os.MkdirTemp("", "testpg"); err != nil { // t.TempDir is closed to other users
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	if os.Geteuid() == 0 {
		s.must(exec.Command("chown", "postgres", s.dir))
	}
	s.must(s.command("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C"))
	t.Cleanup(func() { _ = s.command("pg_ctl", "stop", "--mode=immediate").Run() }) // it may be down already

	// Another test may take the port first.
	for range 3 {
		if s.port = freePort(t); s.start().Run() == nil {
			s.URL = fmt.Sprintf("postgres://test@127.0.0.1:%d/postgres?sslmode=disable", s.port)
			return s
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	t.Fatalf("PostgreSQL did not start:\n%s", log)
	return nil
}

// Crash stops the server without letting it tidy up.
func (s *Server) Crash() { s.must(s.command("pg_ctl", "stop", "--mode=immediate")) }

// Stop shuts the server down, breaking off its connections.
func (s *Server) Stop() { s.must(s.command("pg_ctl", "stop", "--mode=fast")) }

// Resume starts the server again after Crash or Stop.
func (s *Server) Resume() { s.must(s.start()) }

func (s *Server) start() *exec.Cmd {
	return s.command("pg_ctl", "start", "--log=log", fmt.Sprintf("--options=-h 127.0.0.1 -p %d -k ''", s.port))
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	args = append([]string{filepath.Join(s.bin, program), "--pgdata=" + filepath.Join(s.dir, "data")}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	return cmd
}

func (s *Server) must(cmd *exec.Cmd) {
	s.t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// findPrograms returns the folder of the server's programs, which Debian keeps off the PATH.
func findPrograms() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}

// freePort returns one below the range that connections take theirs from, so
// that it stays free while the server is down.
func freePort(t testing.TB) int {
	for range 100 {
		port := 20000 + rand.IntN(10000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}
