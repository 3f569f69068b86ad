package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

// runView prints a run's output and its outcome.
type runView struct {
	*app
	workspace      string          // as the user gave it
	stdout, stderr strings.Builder // for --json
}

func (v *runView) output() client.Output {
	out := client.Output{Stdout: os.Stdout, Stderr: os.Stderr, Skipped: func(offset int64) {
		v.warn(fmt.Sprintf("the first %s of the output were not kept", size(offset)))
	}}
	if v.json {
		out.Stdout, out.Stderr = &v.stdout, &v.stderr
	}
	return out
}

// conclude prints how the run has ended, and returns what ends the command.
func (v *runView) conclude(r api.RunRecord, err error) error {
	if lost, ok := errors.AsType[*client.LostRunError](err); ok {
		return fmt.Errorf("run %d may go on, and 'durafs attach %s %[1]d' shows it: %[3]w", lost.ID, v.workspace, lost.Err)
	}
	if errors.As(err, new(*client.OutputError)) && errors.Is(err, syscall.EPIPE) {
		return exitStatus(128 + syscall.SIGPIPE)
	}
	if err != nil {
		return err
	}
	if err := v.printOutcome(r); err != nil {
		return err
	}
	if *r.Exit != 0 {
		return exitStatus(*r.Exit)
	}
	return nil
}

func (v *runView) printOutcome(r api.RunRecord) error {
	if v.json {
		return v.printJSON(struct {
			api.RunRecord
			Stdout rawtext.String `json:"stdout"`
			Stderr rawtext.String `json:"stderr"`
		}{r, rawtext.String(v.stdout.String()), rawtext.String(v.stderr.String())})
	}
	v.explain(r)
	if r.Result != nil {
		v.printf("%s\n", escapeControls(r.Result))
	}
	return nil
}

func (v *runView) explain(r api.RunRecord) {
	if r.Error != "" {
		v.say(strings.ReplaceAll(string(r.Error), "\n", "; "))
	}
	for _, path := range r.Conflicts {
		v.say("conflict: " + rawtext.Name(string(path)) + " was also changed outside the run")
	}
	if r.SyncPending {
		v.warn("sync is pending: the run's changes may not be in the workspace yet, and are lost if its sandbox goes first")
	}
	if r.Branch != "" {
		workspace, _ := api.SplitRef(v.workspace)
		v.say(fmt.Sprintf("the run's changes are in %s:%s: apply or delete that", workspace, r.Branch))
	}
}
