package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/api"
)

// How long the job tool waits, in seconds. Many hosts give up on a call after a minute.
const usualWait, maxWait = 5, 50

type jobArgs struct {
	ID     string `json:"id" jsonschema:"The id that exec gave."`
	Offset int64  `json:"offset,omitempty" jsonschema:"How many bytes of its output to skip. Each result says what to give next."`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"How long to wait for its end. Default: 5. At most 50."`
	Stop   bool   `json:"stop,omitempty" jsonschema:"Kill it first."`
}

// addJob is offered beside exec, and has its effect, since it can stop a run halfway.
func (s *server) addJob(e effect) {
	add(s, describe("job", "Follow a background command", e,
		"Show the output of a command that exec has started in the background, and its exit status once it has ended. "+
			"Long output is cut and saved as in exec. It can also stop the command."), call.job)
}

func (c call) startJob(ctx context.Context, request api.RunRequest) (sdk.Content, error) {
	started, err := c.ws.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	return text(fmt.Sprintf("Started in the background. Call job with id=%q to see its output, wait for it or stop it.", jobID(started))), nil
}

func (c call) job(ctx context.Context, in jobArgs) (sdk.Content, error) {
	id, err := c.findJob(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if in.Stop {
		if _, err := c.ws.Kill(ctx, id); err != nil {
			return nil, err
		}
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(min(cmp.Or(in.Wait, usualWait), maxWait))*time.Second)
	defer cancel()
	var out transcript
	var ended *api.RunRecord
	next := in.Offset
	err = c.ws.Attach(waiting, id, in.Offset, func(e api.RunEvent) error {
		switch e.Type {
		case api.RunStarted:
			out.path = outputPath(*e.Run)
		case api.RunOutput:
			if e.Offset > next {
				out.path = ""
				out.add(fmt.Sprintf("[%d bytes of output were not kept.]\n", e.Offset-next))
			}
			out.add(string(e.Data))
			next = e.Offset + int64(len(e.Data))
		case api.RunEnded:
			ended = e.Run
		}
		return nil
	})
	switch {
	case ended != nil:
		return text(out.String() + conclusion(ended)), nil
	case waiting.Err() == nil:
		return nil, cmp.Or(err, fmt.Errorf("the daemon did not say how job %s has ended", in.ID))
	}
	return text(fmt.Sprintf("%s[It is still running. For what follows, give offset=%d.]", out.String(), next)), nil
}

// jobID has the nanosecond of a run's start in it, which only the agent that has started it is told. So no slip can stop another's run.
func jobID(r api.RunRecord) string { return fmt.Sprintf("%d-%x", r.ID, r.Started.Nanosecond()) }

var errNoJob = errors.New("there is no job")

// findJob returns the id of a job's run.
func (c call) findJob(ctx context.Context, id string) (int64, error) {
	runs, err := c.ws.Runs(ctx)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(runs, func(r api.RunRecord) bool { return jobID(r) == id && slices.Contains(idsOf(c.backends), r.Backend) })
	if i < 0 {
		return 0, fmt.Errorf("%w %.70q: give an id that exec has returned for background=true", errNoJob, id)
	}
	return runs[i].ID, nil
}
