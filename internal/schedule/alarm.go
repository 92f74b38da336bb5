package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// alarmTimeout keeps a command that hangs from holding up the schedule.
var alarmTimeout = time.Minute

// alarm runs the job's command, if it has one. The command line is only what the user
// wrote, and all that comes from the input travels on standard input.
func (j *Job) alarm(ctx context.Context, e event, summary any) {
	if j.OnFailure == "" {
		return
	}
	// A run that is killed for taking too long has failed too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), alarmTimeout)
	defer cancel()
	input, err := json.Marshal(summary)
	if err == nil {
		cmd := shell(ctx, j.OnFailure)
		cmd.Env = append(os.Environ(), "PGPOUR_EVENT="+string(e), "PGPOUR_JOB="+j.Name)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(append(input, '\n')), j.Log, j.Log, time.Second
		err = cmd.Run()
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it has left something running
	case ctx.Err() != nil:
		fmt.Fprintf(j.Log, "pgpour: the --on-failure command was ended after %v\n", alarmTimeout)
	default:
		fmt.Fprintf(j.Log, "pgpour: the --on-failure command failed: %v\n", err)
	}
}
