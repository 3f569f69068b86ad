package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/hostcopy"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) mirrorCommand() *cobra.Command {
	var spec api.MirrorSpec
	var ignore []string
	var interval time.Duration
	var foreground bool
	cmd := &cobra.Command{
		Use:   "mirror WS DIR",
		Short: "Keep a local copy of a workspace, and sync it both ways",
		Long: `Make DIR a mirror: a local copy of a workspace that is synced with it in both
directions. The workspace itself is the mirror's authority. It is on the daemon
that --server names, or else on this machine's. The command returns once the
first copy is complete.

From then on, the daemon syncs in rounds. Each round pushes the changes made in
DIR to the authority, and pulls the changes made there. DIR works at local
speed, even while the authority cannot be reached.

An fsync in DIR saves a file only on this machine. Your work is safe from the
loss of this machine once 'durafs sync' or 'durafs unmount' has succeeded.
Ignored paths, such as node_modules, are never pushed.`,
		Example: `  DURAFS_TOKEN=... durafs mirror demo /workspace --server https://files.example:7070
  durafs mirror demo ./work --via dir --ignore '*.log' --ignore '!node_modules'`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames, hostFolders),
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if cmd.Flags().Changed("interval") {
			spec.Interval = &interval
		}
		for _, pattern := range ignore {
			spec.Ignore = append(spec.Ignore, rawtext.String(pattern))
		}
		request, err := a.mirrorRequest(args[0], args[1], spec)
		if err != nil {
			return err
		}
		return a.mirror(ctx, args[0], request, foreground)
	})
	cmd.Flags().StringVar(&spec.Via, "via", api.ViaAuto, "the `way` to provide DIR: fuse or nfs for a mount, dir for a plain folder, or auto for the first that works")
	cmd.Flags().StringArrayVar(&ignore, "ignore", nil, "neither push nor pull what matches this gitignore `pattern`; may be repeated")
	cmd.Flags().DurationVar(&interval, "interval", 0, "wait at least this `duration` between rounds; with 0, only 'durafs sync' starts one (default 250ms, or 1s for a plain folder)")
	cmd.Flags().BoolVar(&spec.ReadOnly, "read-only", false, "only pull, and never push")
	cmd.Flags().BoolVar(&spec.AllowOther, "allow-other", false, "let other users into the mount, as far as the files' modes allow")
	cmd.Flags().StringVar(&spec.Offer, "offer", "", "let the authority run code on this machine, as its remote backend with this `ID`")
	cmd.Flags().BoolVar(&foreground, "foreground", false, "wait until the mirror ends; Ctrl-C or SIGTERM pushes its changes and ends it")
	completeFlag(cmd, "via", api.MirrorWays()...)
	return a.addJSONFlag(cmd)
}

func (a *app) mirrorRequest(ws, dir string, spec api.MirrorSpec) (r api.MirrorRequest, err error) {
	switch {
	case !slices.Contains(api.MirrorWays(), spec.Via):
		return r, usagef("--via must be auto, fuse, nfs or dir, not %q", spec.Via)
	case spec.Interval != nil && *spec.Interval < 0:
		return r, usagef("--interval must not be negative")
	}
	ref, err := a.parseRef(ws)
	if err != nil {
		return r, err
	}
	if spec.Server = a.daemon.Remote(); spec.Server != "" {
		if _, err := api.ParseServer(spec.Server); err != nil {
			return r, usageError{err}
		}
		r.Access = transport.AccessFromEnv(spec.Server)
	}
	dir, err = a.absolute(dir)
	spec.Workspace, spec.Dir = rawtext.String(ref.String()), rawtext.String(dir)
	r.MirrorSpec = spec
	return r, err
}

func (a *app) mirror(ctx context.Context, ws string, request api.MirrorRequest, foreground bool) error {
	a.daemon.Server = "" // it names the authority: the mirror runs here
	c, err := a.daemon.ConnectHere(ctx)
	if err != nil {
		return err
	}
	ctx, stop := catchSignals(ctx, foreground)
	defer stop()
	finish := showCopying(ctx, c, string(request.Dir))
	m, err := admin.Of(c).Mirror(ctx, request)
	finish()
	switch {
	case ctx.Err() != nil:
		return a.reportConflicts(a.daemon.Attend(ctx, string(request.Dir)))
	case err != nil:
		return err
	case a.json:
		err = a.printJSON(m)
	default:
		m.Workspace = rawtext.String(ws)
		a.printf("mirroring %s at %s (%s)\n", a.name(rawtext.String(m.Origin())), a.name(m.Dir), mirrorOptions(m))
		a.printf("ignore patterns: %s\n", listOf(m.Patterns, len(m.Patterns)))
	}
	a.warnOfMirror(m)
	if m.Incomplete && !foreground {
		return errReported
	}
	if err != nil || !foreground {
		return err
	}
	_ = a.out.Flush() // whoever waits for the line must have it now
	return a.reportConflicts(a.daemon.Attend(ctx, string(m.Dir)))
}

func (a *app) warnOfMirror(m api.Mirror) {
	if m.Fallback != "" {
		a.warn("nothing can be mounted here, so the mirror is a plain folder: " + m.Fallback)
	}
	if m.Incomplete {
		a.say(fmt.Sprintf("the mirror runs, but its folder may not be whole: %s", m.Failure))
	} else if m.Failure != "" {
		a.warn(fmt.Sprintf("the mirror is usable, but its last round failed: %s", m.Failure))
	}
	for _, c := range m.Conflicts {
		a.warn("conflict: " + c.String())
	}
}

// showCopying draws what the mirror at dir has received, until finish is called.
func showCopying(ctx context.Context, c *client.Client, dir string) (finish func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var drawing sync.WaitGroup
	drawing.Go(func() {
		bar := newProgress("copying")
		bar.Start(func() int64 { return hostcopy.UnknownTotal })
		defer bar.finish()
		admin.Of(c).WatchReceived(ctx, dir, bar.Add)
	})
	return func() {
		cancel()
		drawing.Wait()
	}
}
