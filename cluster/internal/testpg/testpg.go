// Package testpg runs private PostgreSQL servers on loopback, for the cluster's tests.
package testpg

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// shared is the server of the tests that need only a database.
var shared struct {
	once      sync.Once
	server    *Server
	err       error
	databases atomic.Int64
}

// Database returns the URL of a new, empty database on a server that the tests share.
// Without PostgreSQL's programs it skips the test or, if $URLTRACK_NEED_PROGRAMS is set, fails it.
func Database(t testing.TB) string {
	t.Helper()
	needPrograms(t)
	shared.once.Do(func() { shared.server, shared.err = newServer() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	conn, err := pgx.Connect(t.Context(), shared.server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	name := fmt.Sprint("test", shared.databases.Add(1))
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return shared.server.urlOf(name)
}

// StopShared removes the server of [Database], if there is one. Call it when all tests have ended.
func StopShared() {
	if shared.server != nil {
		shared.server.remove()
	}
}

// A Server is one that a test has to itself, and so may stop.
type Server struct {
	URL string // of an empty database

	t    testing.TB
	dir  string
	port int
}

// Start starts a server that lasts until the test ends. It skips or fails as [Database] does.
func Start(t testing.TB) *Server {
	t.Helper()
	needPrograms(t)
	s, err := newServer()
	if err != nil {
		t.Fatal(err)
	}
	s.t = t
	t.Cleanup(s.remove)
	return s
}

// Crash stops the server without letting it tidy up.
func (s *Server) Crash() { s.check(s.run("pg_ctl", "stop", "--mode=immediate")) }

// Stop shuts the server down, breaking off its connections.
func (s *Server) Stop() { s.check(s.run("pg_ctl", "stop", "--mode=fast")) }

// Resume starts the server again after Crash or Stop.
func (s *Server) Resume() { s.check(s.start()) }

func (s *Server) check(err error) {
	if err != nil {
		s.t.Error(err)
	}
}

func newServer() (s *Server, err error) {
	s = new(Server)
	if s.dir, err = os.MkdirTemp("", "testpg"); err != nil { // t.TempDir is closed to other users
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = exec.Command("chown", "postgres", s.dir).Run()
	}
	if err == nil {
		err = s.run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C")
	}
	if err == nil {
		err = s.startOnFreePort()
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	s.URL = s.urlOf("postgres")
	return s, nil
}

// startOnFreePort takes a port below the range that connections take theirs from, so
// that it stays free while the server is down.
func (s *Server) startOnFreePort() error {
	for range 10 {
		s.port = 20000 + rand.IntN(10000)
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port))
		if err == nil && listener.Close() == nil && s.start() == nil { // another test may take the port first
			return nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return errors.New("PostgreSQL did not start:\n" + string(log))
}

// start leaves out fsync, which only a crash of the whole machine needs.
func (s *Server) start() error {
	return s.run("pg_ctl", "start", "--log=log", fmt.Sprintf("--options=-h 127.0.0.1 -p %d -k '' -F -N 300", s.port))
}

func (s *Server) remove() {
	_ = s.run("pg_ctl", "stop", "--mode=immediate") // it may be down already
	os.RemoveAll(s.dir)
}

func (s *Server) urlOf(database string) string {
	return fmt.Sprintf("postgres://test@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) run(program string, args ...string) error {
	args = append([]string{filepath.Join(findPrograms(), program), "--pgdata=" + filepath.Join(s.dir, "data")}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func needPrograms(t testing.TB) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("skipped: -short leaves out PostgreSQL")
	case findPrograms() != "":
	case os.Getenv("URLTRACK_NEED_PROGRAMS") != "":
		t.Fatal("PostgreSQL is not installed, and URLTRACK_NEED_PROGRAMS is set")
	default:
		t.Skip("skipped: PostgreSQL is not installed")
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
