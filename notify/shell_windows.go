package notify

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the line as it is, since cmd does not undo the usual quoting of arguments.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /s /c "` + line + `"`}
	return cmd
}
