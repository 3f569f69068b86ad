package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func mountedAt(ws api.Summary) string {
	var dirs []string
	for _, dir := range ws.Mounts {
		dirs = append(dirs, cell(dir))
	}
	if len(dirs) == 0 {
		return "-"
	}
	return strings.Join(dirs, ", ")
}

func (a *app) warnOfFailures(list ...api.Summary) {
	for _, ws := range list {
		a.warnIfSpared(ws)
		if ws.Failure != "" {
			a.warn(fmt.Sprintf("%s has changes that are not on disk; the daemon holds them, and keeps trying: %s", ws.Name, ws.Failure))
		}
		if ws.Outdated != "" {
			a.warn(fmt.Sprintf("%s is not upgraded: %s", ws.Name, ws.Outdated))
		}
		if u := ws.Upgrade; u != nil {
			a.warn(fmt.Sprintf("%s is being upgraded, with %s of %s done", ws.Name, size(u.DoneBytes), size(u.TotalBytes)))
		}
		if ws.Replica.Failure != "" {
			a.warn(fmt.Sprintf("%s is not being replicated: %s", ws.Name, ws.Replica.Failure))
		}
	}
}

func (a *app) statusCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "status [WS]",
		Short: "Describe the daemon, or a workspace",
		Long: `Describe the daemon, with its mounts, NFS exports and mirrors. For each mirror,
show the changes that its authority does not have yet, the paths that it
ignores, and its last failure.

With WS, describe that workspace instead: its revision, its sizes and the row
counts of its tables.

Either way, warn of changes that the daemon cannot write to the disk.`,
		Example: `  durafs status
  durafs status demo --json`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return a.daemonStatus(ctx)
			}
			return a.workspaceStatus(ctx, args[0])
		}),
	})
}

func (a *app) daemonStatus(ctx context.Context) error {
	a.daemon.PreferMirrors()
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return err
	}
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(status)
	}
	rows := [][]string{
		{"pid", strconv.Itoa(status.PID)},
		{"version", status.Version},
		{"started", status.Started.Local().Format(time.DateTime)},
		{"home", cell(status.Home)},
		{"socket", cell(status.Socket)},
	}
	if status.Log != "" {
		rows = append(rows, []string{"log", cell(status.Log)})
	}
	rows = append(rows, bucketRows(status.Replica)...)
	for _, ws := range status.Open {
		if !slices.ContainsFunc(status.Mirrors, func(m api.Mirror) bool { return m.Store == ws.Path }) {
			rows = append(rows, []string{"open", openCell(ws)})
		}
	}
	for _, m := range status.Mounts {
		rows = append(rows, []string{"mount", fmt.Sprintf("%s at %s (%s)", cell(m.Workspace), cell(m.Dir), mountOptions(m))})
	}
	for _, e := range status.Exports {
		rows = append(rows, []string{"export", fmt.Sprintf("%s (%s)", cell(e.Workspace), exportOptions(e))})
	}
	for _, m := range status.Mirrors {
		rows = append(rows, mirrorRows(m)...)
	}
	a.printTable(rows)
	a.warnOfFailures(status.Open...)
	for _, s := range status.Stranded {
		a.warn(string(s.Warning))
	}
	return nil
}

func (a *app) workspaceStatus(ctx context.Context, arg string) error {
	ws, err := a.workspace(ctx, arg)
	if err != nil {
		return err
	}
	status, err := ws.Status(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(status)
	}
	var counts []string
	for _, table := range slices.Sorted(maps.Keys(status.Rows)) {
		counts = append(counts, fmt.Sprintf("%s %d", a.text(rawtext.String(table)), status.Rows[table]))
	}
	rows := [][]string{
		{"path", cell(status.Path)},
		{"mounted at", mountedAt(status.Summary)},
		{"revision", strconv.FormatUint(status.Rev, 10)},
		{"content", size(status.LogicalBytes) + " in " + count(status.Nodes, "node")},
		{"stored", size(status.StoredBytes)},
		{"space", describeQuota(status.Quota)},
		{"file size", size(status.FileBytes)},
		{"rows", strings.Join(counts, ", ")},
	}
	rows = append(rows, propertyRows(status.Properties)...)
	if text := standing(status.Replica); text != "" {
		rows = append(rows, []string{"replica", text})
	}
	a.printTable(rows)
	a.warnOfFailures(status.Summary)
	return nil
}
