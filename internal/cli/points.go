package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

func (a *app) pointsCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "points WS",
		Short: "List the moments to which a workspace can be recovered from its replica",
		Long: `List the points of a workspace, oldest first. A point is a moment of which the
bucket has the whole workspace, and which 'durafs recover' can bring back.

The last point is the replica's present state. Earlier ones are kept only with
DURAFS_RETAIN or 'serve --retain'. They outlast a delete of the workspace.`,
		Example:           `  durafs points demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
			points, err := admin.In(ws).Points(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(points)
			}
			rows := [][]string{{"TIME", "REVISION", "WORKSPACE"}}
			for _, p := range points {
				state := "present"
				if p.Deleted {
					state = "deleted"
				}
				rows = append(rows, []string{p.Time.Format(api.PointTime), fmt.Sprint(p.Rev), state})
			}
			a.printTable(rows)
			return nil
		}),
	})
}

func (a *app) recoverCommand() *cobra.Command {
	var at moment
	var as string
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "recover WS",
		Short: "Make a new workspace from an earlier moment in a replica",
		Long: `Make a new workspace that has all that WS had at one of its points, with its
branches and snapshots. The point is the last that is no later than --at, or
else the last of all. 'durafs points' lists them.

WS itself is not changed. It may be in use elsewhere, or deleted, and this
machine needs no copy of it. The new workspace is named after WS and the
point's time, unless you give --as. It never replaces one that exists.`,
		Example: `  durafs recover demo --at 10m
  durafs recover demo --at 2026-01-31T09:30:00Z --as demo-before
  durafs recover demo --at '2026-01-31 09:30' --as ./before.db`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) (err error) {
			var target api.Ref
			if as != "" {
				if target, err = a.parseRef(as); err != nil {
					return err
				}
			}
			made, err := admin.In(ws).Recover(ctx, at.Time, target)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(made)
			}
			a.printf("recovered %s, as of %s\n", a.name(made.Workspace), made.Point.Time.Format(api.PointTime))
			return nil
		}),
	})
	cmd.Flags().Var(&at, "at", "a `time` as 'durafs points' prints it, a local date and time, or how long ago, such as 10m")
	cmd.Flags().StringVar(&as, "as", "", "the new workspace's `name`, or the path of a file that ends in .db")
	return cmd
}

// moment is a flag's time in the past.
type moment struct{ time.Time }

func (m *moment) Type() string { return "time" }

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(api.PointTime)
}

func (m *moment) Set(text string) error {
	var ago api.Lifetime
	if ago.UnmarshalText([]byte(strings.TrimSuffix(text, " ago"))) == nil && ago != 0 {
		m.Time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil && !t.IsZero() {
			m.Time = t
			return nil
		}
	}
	return fmt.Errorf("write a time such as 2026-01-31T09:30:00Z or %q, or how long ago, such as 10m or 2d", "2026-01-31 09:30")
}
