package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
)

func (a *app) syncCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "sync DIR",
		Short: "Sync a mirror with its authority now",
		Long: `Run one round of the mirror that DIR is in: push its changes to its authority,
which is the workspace that it copies, and pull the changes made there. When
this succeeds, everything written in the mirror beforehand is on the authority's
disk, except for ignored paths.

If both sides changed a path, the authority's version stays at that path, and
the mirror's version is saved beside it as NAME.conflict-ID. The exit status is
then 3.`,
		Example:           `  durafs sync /workspace`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.mountPoints),
		RunE:              a.action(a.sync),
	})
}

func (a *app) sync(ctx context.Context, args []string) error {
	dir, err := a.absolute(args[0])
	if err != nil {
		return err
	}
	c, err := a.daemon.ConnectHere(ctx)
	if err != nil {
		return err
	}
	synced, err := admin.Of(c).SyncMirror(ctx, dir)
	if err != nil {
		return err
	}
	if synced.Unpushed > 0 {
		a.warn("this mirror is read-only, so the changes to " + count(int64(synced.Unpushed), "path") + " here are not saved: 'durafs status' lists them")
	}
	if a.json {
		err = a.printJSON(synced)
	} else {
		a.printf("pushed %s, pulled %s (%s sent, %s received)\n", count(int64(synced.Pushed), "path"), count(int64(synced.Pulled), "path"),
			size(synced.BytesSent), size(synced.BytesReceived))
	}
	return a.reportConflicts(synced.Conflicts, err)
}

// reportConflicts returns what ends a command that has met them, and perhaps failed too.
func (a *app) reportConflicts(conflicts []api.SyncConflict, err error) error {
	for _, c := range conflicts {
		a.say("conflict in " + cell(c.Dir) + ": " + c.String())
	}
	if err == nil && len(conflicts) > 0 {
		return errConflicts
	}
	return err
}
