package cli

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/fusehost"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) mountCommand() *cobra.Command {
	var spec api.Mount
	var foreground bool
	cmd := &cobra.Command{
		Use:   "mount WS DIR",
		Short: "Mount a workspace on a folder",
		Long: `Mount a workspace on the folder DIR, and return once DIR is usable. The
workspace and DIR are made if they are missing. If DIR exists, it must be empty.

The daemon serves the mount until you unmount it. If the daemon is killed, the
next durafs command mounts the workspace again.`,
		Example: `  durafs mount demo ./work
  durafs mount --read-only ./demo-backup.db ./old`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, hostFolders),
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.mount(ctx, args[0], args[1], spec, foreground)
		}),
	}
	cmd.Flags().StringVar(&spec.Via, "via", api.ViaAuto, "the `way` to mount: fuse, nfs, or auto for FUSE where it works and NFS otherwise")
	cmd.Flags().BoolVar(&spec.ReadOnly, "read-only", false, "refuse all changes through this mount")
	cmd.Flags().BoolVar(&spec.AllowOther, "allow-other", false, "let other users into the mount, as far as the files' modes allow")
	cmd.Flags().BoolVar(&spec.Async, "async", false, asyncUsage)
	cmd.Flags().BoolVar(&foreground, "foreground", false, "wait until the mount ends; Ctrl-C or SIGTERM unmounts it")
	completeFlag(cmd, "via", api.ViaAuto, api.ViaFUSE, api.ViaNFS)
	return a.addJSONFlag(cmd)
}

func (a *app) mount(ctx context.Context, ws, dir string, spec api.Mount, foreground bool) error {
	if spec.Via != api.ViaAuto && spec.Via != api.ViaFUSE && spec.Via != api.ViaNFS {
		return usagef("--via must be %s, %s or %s, not %q", api.ViaAuto, api.ViaFUSE, api.ViaNFS, spec.Via)
	}
	ref, err := a.parseRef(ws)
	if err != nil {
		return err
	}
	if dir, err = a.absolute(dir); err != nil {
		return err
	}
	c, err := a.daemon.Connect(ctx)
	if err != nil {
		return err
	}
	interrupted, stop := catchSignals(ctx, foreground)
	defer stop()
	spec.Workspace, spec.Dir = rawtext.String(ref.String()), rawtext.String(dir)
	if spec, err = admin.Of(c).Mount(ctx, spec); err != nil {
		return err
	}
	if spec.Unguarded {
		a.warn(unguardedRisk)
	}
	if fusehost.GVisor() {
		a.warn(fusehost.GVisorLacks + ": 'durafs mirror' has neither limit")
	}
	if a.json {
		err = a.printJSON(spec)
	} else {
		a.printf("mounted %s at %s (%s)\n", a.name(rawtext.String(ws)), a.name(spec.Dir), mountOptions(spec))
		if spec.Async {
			a.printf("Note: %s.\n", asyncRisk)
		}
	}
	if err != nil || !foreground {
		return err
	}
	_ = a.out.Flush() // whoever waits for the line must have it now
	return a.reportConflicts(a.daemon.Attend(interrupted, string(spec.Dir)))
}

// catchSignals comes before a mount in the foreground exists, so that no signal leaves it behind.
func catchSignals(ctx context.Context, foreground bool) (context.Context, context.CancelFunc) {
	if !foreground {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}

func mountOptions(m api.Mount) string {
	options := m.Via
	if m.ReadOnly {
		options += ", read-only"
	}
	if m.AllowOther {
		options += ", allow-other"
	}
	if m.Async {
		options += ", async"
	}
	return options
}

func (a *app) unmountCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "unmount DIR",
		Aliases: []string{"umount"},
		Short:   "Unmount a folder, or end its mirror",
		Long: `Unmount DIR, and return once everything written through it is on disk.

If a program is using the mount, the command fails, unless you give --force.
Then the mount disappears at once. On Linux, files that are open keep working
until they are closed. On macOS, they are cut off.

If DIR is a mirror, it first pushes its changes to its authority. If it cannot,
the mirror goes on and the command fails. With --force the mirror ends anyway,
and the command still fails. The changes then wait in the mirror's store, its
local copy in the home, until you run 'durafs mirror' again.

The ignored files of a mounted mirror are not saved anywhere. They are lost when
it ends, and a warning names them.`,
		Example:           `  durafs unmount ./work`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.mountPoints),
		RunE: a.action(func(ctx context.Context, args []string) error {
			dir, err := a.absolute(args[0])
			if err != nil {
				return err
			}
			c, err := a.daemon.ConnectHere(ctx)
			if err != nil {
				return err
			}
			admin.Of(c).WarnOfIgnored(ctx, dir, a.warn)
			return a.reportConflicts(admin.Of(c).Unmount(ctx, dir, force))
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "unmount even if it is in use, or a mirror cannot push")
	return cmd
}
