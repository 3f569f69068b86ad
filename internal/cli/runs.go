package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) runsCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "runs WS",
		Short: "List a workspace's runs",
		Long: `List a workspace's runs. Each 'durafs exec' is one run. The list has the runs
that are under way, and the last 200 that have ended.`,
		Example:           `  durafs runs demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			ws, err := a.workspace(ctx, args[0])
			if err != nil {
				return err
			}
			list, err := ws.Runs(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(list)
			}
			rows := [][]string{{"ID", "STARTED", "BACKEND", "TREE", "STATE", "SOURCE"}}
			for _, r := range list {
				rows = append(rows, []string{
					fmt.Sprint(r.ID), r.Started.Local().Format(time.DateTime), cell(rawtext.String(r.Backend)), cell(rawtext.String(r.Tree)),
					stateOf(r), cell(rawtext.String(fmt.Sprintf("%.60s", r.Source))),
				})
			}
			a.printTable(rows)
			return nil
		}),
	})
}

func stateOf(r api.RunRecord) string {
	if r.State == api.StateExited {
		return fmt.Sprint("exited ", *r.Exit)
	}
	return cell(rawtext.String(r.State))
}

func (a *app) commandOnRun(cmd *cobra.Command, do func(ctx context.Context, ws client.Workspace, name string, id int64) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments, a.complete(a.workspaceNames)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		id, err := strconv.ParseInt(args[1], 10, 64)
		if err != nil || id < 1 {
			return usagef("%q is not a run's id: 'durafs runs' lists them", args[1])
		}
		ws, err := a.workspace(ctx, args[0])
		if err != nil {
			return err
		}
		return do(ctx, ws, args[0], id)
	})
	return a.addJSONFlag(cmd)
}

func (a *app) attachCommand() *cobra.Command {
	return a.commandOnRun(&cobra.Command{
		Use:   "attach WS ID",
		Short: "Show a run's output, and wait for its exit status",
		Long: `Show a run's output from its start, wait for the run to end, and exit with its
status. Ctrl-C ends only this command, and the run goes on. Once a run has
ended, only the last 64 KiB of its output are kept.

If the run has a terminal ('durafs exec -t') and so have you, this joins the two,
from the run's recent output on. Ctrl-C then goes to the run. To leave it running,
type ~. at the start of a line.`,
		Example: `  durafs attach demo "$(durafs exec demo --detach -- make)"`,
	}, func(ctx context.Context, ws client.Workspace, name string, id int64) error {
		view := &runView{app: a, workspace: name}
		if isTerminal(os.Stdin) && a.terminal && !a.json {
			// Whatever is wrong, following says so. An older daemon has no such route.
			if r, err := ws.RunRecord(ctx, id); err == nil && r.Terminal && r.State == api.StateRunning {
				return seat{view: view, ws: ws, id: id, input: true}.attach(ctx)
			}
		}
		return view.conclude(ws.Follow(ctx, id, view.output()))
	})
}

func (a *app) killCommand() *cobra.Command {
	return a.commandOnRun(&cobra.Command{
		Use:     "kill WS ID",
		Short:   "End a run, with all its processes",
		Example: `  durafs kill demo 17`,
	}, func(ctx context.Context, ws client.Workspace, _ string, id int64) error {
		r, err := ws.Kill(ctx, id)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(r)
		}
		a.printf("run %d: %s\n", id, stateOf(r))
		return nil
	})
}

func (a *app) backendsCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "backends",
		Short: "List the backends that run code, and what confines each",
		Long: `List the backends. A backend runs the code of 'durafs exec', within fixed
limits. The list says what confines each backend, and what that cannot prevent.

The backends native, shell and js exist unless you disable them. To change them
or to add others, write the file config.toml in the home. The daemon reads it
again for each run. These are all its keys:

  max_runs = 24
  default_backend = "native"
  keep_deleted = "7d"        # see 'durafs delete --help'

  [backends.ID]
  type = "native"            # or "shell" or "js"
  disabled = false
  read_only = false
  timeout = "10m"
  memory = "4GiB"            # 512MiB for shell and js
  output = "64MiB"
  env = { NAME = "value" }
  inherit_env = ["NAME"]     # from the daemon
  # For the type shell:
  allow_net = []             # domains for curl and git, or "*.example.com"
  # For the type native:
  network = false
  paths = ["/host/folder"]   # also visible, read-only
  cache = false              # keep build caches between runs, for each workspace
  trusted = false            # run even with nothing to confine it
  remote = false             # run in a sandbox that offers itself`,
		Example:           `  durafs backends`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			c, err := a.daemon.Connect(ctx)
			if err != nil {
				return err
			}
			list, err := c.Backends(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(list)
			}
			a.printBackends(list)
			return nil
		}),
	})
}

func (a *app) printBackends(list []api.Backend) {
	rows := [][]string{{"ID", "TYPE", "MAY", "TIMEOUT", "MEMORY", "OUTPUT", "CONFINED BY"}}
	var notes []string
	for _, b := range list {
		id, may, confinement := cell(rawtext.String(b.ID)), "read", cmp.Or(b.Confinement, &api.Confinement{Name: "refuses to run"})
		if !b.ReadOnly {
			may += ", write"
		}
		if b.Network {
			may += ", network"
		}
		if len(b.AllowNet) > 0 {
			notes = append(notes, id+": reaches only "+strings.Join(b.AllowNet, ", "))
		}
		for _, gap := range confinement.Gaps {
			notes = append(notes, id+": "+gap)
		}
		if b.Refusal != "" {
			notes = append(notes, id+": "+b.Refusal)
		}
		if b.Default {
			id += " (default)"
		}
		rows = append(rows, []string{
			id, cell(rawtext.String(b.Type)), may, b.Timeout.String(), b.MemoryBytes.String(), b.OutputBytes.String(), cell(rawtext.String(confinement.Name)),
		})
	}
	a.printTable(rows)
	for _, note := range notes {
		a.printf("%s\n", a.text(rawtext.String(note)))
	}
}
