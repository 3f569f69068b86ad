package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/runner"
)

const (
	execName = "exec"
	// A run's output is shown by its two ends. The last has the verdict of most programs.
	outputHead, outputTail = 6 << 10, 14 << 10
	maxValue               = 6 << 10 // of a js result
)

type execArgs struct {
	Source     string `json:"source" jsonschema:"The command line, script or module."`
	Backend    string `json:"backend,omitempty" jsonschema:"What runs it. Default: the first."`
	Timeout    int    `json:"timeout_seconds,omitempty" jsonschema:"Kill it sooner than the backend's limit."`
	Atomic     bool   `json:"atomic,omitempty" jsonschema:"Keep its changes only if it exits with 0."`
	Dir        string `json:"dir,omitempty" jsonschema:"The working folder, relative to the workspace's root. Not for JavaScript."`
	Shell      string `json:"shell,omitempty" jsonschema:"The shell of a backend that has real programs."`
	Background bool   `json:"background,omitempty" jsonschema:"Return at once, with an id for the job tool. Use it for a server, or for what may take more than a minute."`
}

func (s *server) addExec() {
	if len(s.backends) == 0 {
		return
	}
	e := reads
	if slices.ContainsFunc(s.backends, func(b api.Backend) bool { return !b.ReadOnly }) {
		e = destroys
	}
	s.addJob(e)
	tool := describe(execName, "Run code", e, "Run code with the workspace as its working folder, "+
		"and return its output and exit status. It has no standard input. Only files in the workspace outlast a command: "+
		"no process, variable or working folder does. Of long output, the start and the end are shown, with a path at which read and grep find all of it. Backends:")
	var ids []any
	for _, b := range s.backends {
		ids, tool.Description = append(ids, b.ID), tool.Description+"\n"+explainBackend(b, s.opts.Shell)
		if b.Network {
			tool.Annotations.OpenWorldHint, tool.Annotations.IdempotentHint = new(true), false
		}
	}
	add(s, tool, call.exec, func(schema *jsonschema.Schema) {
		schema.Properties["backend"].Enum, schema.Properties["shell"].Enum = ids, []any{api.ShellSh, api.ShellBash}
	})
}

func (c call) exec(ctx context.Context, in execArgs) (sdk.Content, error) {
	offered, _ := backendOf(c.backends, cmp.Or(in.Backend, c.backends[0].ID)) // the schema allows no other
	// The daemon reads its config for each run.
	now, err := c.client.Backends(ctx)
	if err != nil {
		return nil, err
	}
	b, _ := backendOf(now, offered.ID)
	newDomain := slices.ContainsFunc(b.AllowNet, func(domain string) bool { return !slices.Contains(offered.AllowNet, domain) })
	if b.Type != offered.Type || offered.ReadOnly && !b.ReadOnly || b.Network && !offered.Network || newDomain {
		return nil, fmt.Errorf("backend %s is gone, or may do more than when this server started, so nothing was run: ask the user to start the server again", offered.ID)
	}
	request := runner.Request{Backend: offered.ID, Source: rawtext.String(in.Source), Atomic: in.Atomic && !offered.ReadOnly, SaveOutput: true}
	if shell := cmp.Or(in.Shell, c.opts.Shell); offered.Type == runner.Native && shell == api.ShellBash {
		request.Shell = shell
	}
	if dir := parsePath(in.Dir); dir != "." {
		request.Dir = rawtext.String(dir)
	}
	if float64(in.Timeout) < offered.Timeout.Seconds() {
		request.Timeout.Duration = time.Duration(in.Timeout) * time.Second
	}
	if in.Background {
		return c.startJob(ctx, request)
	}
	var out transcript
	record, err := c.run(ctx, request, &out)
	if err != nil {
		return nil, fmt.Errorf("%s%w", out.String(), err)
	}
	report := out.String()
	if offered.Type == runner.Native && request.Shell == "" && api.NeedsBash(report) {
		report += "[This ran in sh. For bash's syntax, give shell=bash.]\n"
	}
	report += conclusion(record)
	if *record.Exit != 0 {
		return nil, errors.New(report)
	}
	return text(report), nil
}

// run kills the run if ctx ends.
func (c call) run(ctx context.Context, request runner.Request, out *transcript) (*runner.Record, error) {
	began := time.Now()
	record, err := c.ws.Exec(ctx, request, nil, client.Output{Each: func(e api.RunEvent) {
		switch e.Type {
		case api.RunStarted:
			out.path = outputPath(*e.Run)
		case api.RunOutput:
			out.add(string(e.Data))
		case api.RunWaiting:
			// Hosts may put off their timeout at each sign of life.
			if token := c.request.Params.GetProgressToken(); token != nil {
				_ = c.request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: time.Since(began).Seconds(), Message: "running"})
			}
		}
	}})
	if record.Exit == nil {
		return nil, err
	}
	return &record, nil
}

// transcript keeps the two ends of a run's output.
type transcript struct {
	start, end string
	total      int
	path       string // of all the output, or empty if that is no longer kept
}

func (t *transcript) add(data string) {
	t.total += len(data)
	if t.end += data; t.start == "" && len(t.end) > outputHead+outputTail {
		t.start = head(t.end, outputHead)
	}
	if t.start != "" {
		t.end = tail(t.end, outputTail)
	}
}

// String is empty, or ends with a line break.
func (t *transcript) String() string {
	start, end := escaped(t.start), escaped(t.end)
	if t.start != "" || len(end) > outputHead+outputTail {
		rest := "To see it, run the command again."
		if t.path != "" {
			rest = "All of it is saved as " + t.path + " for the read and grep tools, though not for commands."
		}
		end = fmt.Sprintf("%s\n[… The middle of the %d bytes of output is left out. %s …]\n%s",
			head(cmp.Or(start, end), outputHead), t.total, rest, tail(end, outputTail))
	}
	if end != "" && !strings.HasSuffix(end, "\n") {
		end += "\n"
	}
	return end
}

func conclusion(r *runner.Record) string {
	var lines []string
	if value := string(r.Result); len(value) > maxValue {
		lines = append(lines, fmt.Sprintf("%s[… The result has %d bytes: return less, or write it to a file and read that.]", head(value, maxValue), len(value)))
	} else if value != "" {
		lines = append(lines, value)
	}
	if r.Error != "" {
		lines = append(lines, "["+head(escaped(string(r.Error)), maxLine)+"]")
	}
	if len(r.Conflicts) > 0 {
		var paths []string
		for _, path := range r.Conflicts {
			paths = append(paths, showPath(path))
		}
		lines = append(lines, "[These were also changed outside the run: "+head(strings.Join(paths, ", "), maxLine)+"]")
	}
	if r.SyncPending {
		lines = append(lines, "[Its changes may not have reached the workspace yet.]")
	}
	if r.Branch != "" {
		lines = append(lines, "[Its changes are not applied. They are in the branch "+r.Branch+".]")
	} else if r.Atomic && *r.Exit != 0 {
		lines = append(lines, "[Its changes are dropped.]")
	}
	return strings.Join(append(lines, fmt.Sprintf("[exit status %d]", *r.Exit)), "\n")
}
