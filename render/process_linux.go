package render

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// A user is one to run Chromium as. A nil *user is the program's own.
type user struct{ id uint32 }

// sandboxUser returns "nobody" if the program runs as root, for whom Chromium has no sandbox.
func sandboxUser() *user {
	if os.Geteuid() != 0 {
		return nil
	}
	return &user{id: 65534}
}

// prepare makes a command run as u, at home in a folder, and end with this program.
func (u *user) prepare(cmd *exec.Cmd, home string) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if u == nil {
		return
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: u.id, Gid: u.id}
	cmd.Path, _ = filepath.Abs(cmd.Path)
	cmd.Dir = home
}

// environment returns the variables that keep u out of root's own folders.
func (u *user) environment(home string) (variables []string) {
	if u == nil {
		return nil
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"} {
		variables = append(variables, name+"="+home)
	}
	return variables
}

// tempDir returns the usual folder for temporary files, or /tmp if u may not enter that.
func (u *user) tempDir() string {
	temp, _ := filepath.Abs(os.TempDir())
	for dir := temp; u != nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			return "/tmp"
		}
	}
	return temp
}

// give makes u the owner of a folder.
func (u *user) give(dir string) error {
	if u == nil {
		return nil
	}
	return os.Chown(dir, int(u.id), int(u.id))
}

// privateBytes returns the memory that a process holds apart from files, or 0 if that is not known.
func privateBytes(pid int) int64 {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // it may have ended
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
