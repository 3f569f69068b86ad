package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
)

const (
	asyncUsage = "over NFS, do not wait for the disk after a change to names or attributes; a crash can undo the last second of such changes"
	asyncRisk  = "with --async, a crash can take back the last second of creates, renames, removes and attribute changes, unless an fsync followed them"
)

func (a *app) nfsCommand() *cobra.Command {
	var spec api.ExportSpec
	var stop, force bool
	cmd := &cobra.Command{
		Use:   "nfs WS",
		Short: "Serve a workspace over NFS, without mounting it",
		Long: `Make an NFS export of a workspace: have the daemon serve it over NFSv3, and
print the commands that mount it on macOS and Linux. The workspace is made if it
is missing.

The NFS export lasts until 'durafs nfs WS --stop' or 'durafs stop'. If the
daemon is killed, the next durafs command brings the NFS export back on the same
port, and its mounts keep working. After 'durafs stop', run this command again
to bring it back.`,
		Example: `  durafs nfs demo
  durafs nfs demo --listen 127.0.0.1:2049 --json
  durafs nfs demo --stop`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if force && !stop {
				return usagef("--force goes with --stop")
			}
			ref, err := a.parseRef(args[0])
			if err != nil {
				return err
			}
			if _, err := spec.Addr(); err != nil {
				return usageError{err}
			}
			c, err := a.daemon.Connect(ctx)
			if err != nil {
				return err
			}
			if stop {
				return admin.Of(c).Unexport(ctx, ref, force)
			}
			spec.Workspace = rawtext.String(ref.String())
			export, err := admin.Of(c).Export(ctx, spec)
			if err != nil {
				return err
			}
			return a.printExport(args[0], export)
		}),
	}
	cmd.Flags().StringVar(&spec.Listen, "listen", api.DefaultListen, "the `HOST:PORT` to serve on; port 0 picks a free port")
	cmd.Flags().BoolVar(&spec.AllowRemote, "allow-remote", false, "let --listen take an address that other machines can reach")
	cmd.Flags().BoolVar(&spec.ReadOnly, "read-only", false, "refuse all changes through this NFS export")
	cmd.Flags().BoolVar(&spec.Async, "async", false, asyncUsage)
	cmd.Flags().BoolVar(&stop, "stop", false, "end the NFS export, after unmounting it on this machine")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "with --stop, end the NFS export even if a mount of it is in use")
	for _, flag := range []string{"listen", "allow-remote", "read-only", "async"} {
		cmd.MarkFlagsMutuallyExclusive("stop", flag)
	}
	return a.addJSONFlag(cmd)
}

func (a *app) printExport(ws string, export api.Export) error {
	if addr, err := export.Addr(); err == nil && !addr.Addr().IsLoopback() {
		a.warn(fmt.Sprintf("other machines can reach %s; NFS is not encrypted, and whoever learns the export path can read and change every file", export.Listen))
	}
	if export.FormerPort != 0 {
		a.warn(fmt.Sprintf("another program has taken port %d, so clients that are waiting there will hang: free it, run 'durafs stop', and export with --listen on that port", export.FormerPort))
	}
	if export.Unguarded {
		a.warn(unguardedRisk)
	}
	if a.json {
		return a.printJSON(export)
	}
	a.printf("exporting %s (%s)\n\nOn macOS, as the owner of DIR:\n  %s\n\nOn Linux:\n  sudo %s\n",
		a.name(rawtext.String(ws)), exportOptions(export), export.MountCommands["darwin"], export.MountCommands["linux"])
	if export.Async {
		a.printf("\nNote: %s.\n", asyncRisk)
	}
	return nil
}

const unguardedRisk = "this system does not say which user connects to a port, so other local users who find the export path in the mount table can read and change every file"

func exportOptions(export api.Export) string {
	options := "nfs on " + export.Listen
	if export.ReadOnly {
		options += ", read-only"
	}
	if export.Async {
		options += ", async"
	}
	return options
}
