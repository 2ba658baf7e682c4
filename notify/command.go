package notify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// A Command is a Sender that runs a command, such as mail or apprise, with a line
// for each event on its standard input. Nothing from a page enters its command line.
type Command struct {
	// Line is run by sh, or by cmd on Windows. It appears in no error.
	Line string

	// Output gets what the command prints. By default that is dropped, as it may hold a secret.
	Output io.Writer
}

const commandTimeout = time.Minute

// Send implements [Sender]. The command must exit with status 0 within a minute.
func (c Command) Send(ctx context.Context, events []Event) error {
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintln(&text, e)
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := shell(ctx, c.Line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text.String()), c.Output, c.Output
	cmd.WaitDelay = time.Second // a mailer may leave a child that holds the pipes
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("command: stopped before it finished: %w", ctx.Err())
	case cmd.ProcessState.ExitCode() == 127:
		return fmt.Errorf("command: %w: the program was not found", err)
	default:
		return fmt.Errorf("command: %w", err)
	}
}
