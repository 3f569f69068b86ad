package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/internal/api/transport"
	"github.com/durafs/durafs/internal/daemon"
	"github.com/durafs/durafs/internal/daemon/launch"
)

func (a *app) serveCommand() *cobra.Command {
	opts := daemon.Options{Version: version(), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	var jsonLog, accessLog bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, with its log on standard error, as a service
manager expects. It does not exit when it is idle. Ctrl-C and SIGTERM end it as
'durafs stop --force' does. You do not need this for local use, since the other
commands start a daemon by themselves.

With --listen, the daemon also serves its API over the network, where every
client needs a token. Make tokens with 'durafs token create'. If DURAFS_TOKEN is
set for this command, that is a token too: it may read and write every
workspace, but may not run code. On SIGTERM such a daemon first drains: it lets
requests and runs finish, and hands its workspaces over to other daemons.

With --replica, the daemon keeps a copy of each workspace of its home in an S3
bucket. That copy is the replica. Several daemons can share a bucket. The one
that uses a workspace holds a lease on it, and another can take the workspace
over once that lease has ended.`,
		Example: `  DURAFS_HOME=/srv/durafs durafs serve
  durafs serve --listen 127.0.0.1:7070`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			home, err := a.daemon.Home()
			if err != nil {
				return err
			}
			opts.Remote.Token = transport.TokenFromEnv()
			if opts.Remote.CertFile != "" && opts.Remote.Listen == "" {
				return usagef("a certificate is for TCP: add --listen")
			}
			if opts.Draining.Delay < 0 || opts.Draining.Timeout < 0 {
				return usagef("--drain-delay and --drain-timeout must not be negative")
			}
			if jsonLog {
				opts.Logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))
			}
			if accessLog {
				opts.Remote.AccessLog = opts.Logger
			}
			if err := completeReplica(&opts); err != nil {
				return err
			}
			return daemon.Serve(ctx, home, opts)
		}),
	}
	cmd.Flags().StringVar(&opts.Remote.Listen, "listen", "", "also serve the API on this `HOST:PORT`")
	cmd.Flags().StringVar(&opts.Remote.CertFile, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	cmd.Flags().StringVar(&opts.Remote.KeyFile, "tls-key", "", "the PEM `file` with the certificate's key")
	cmd.Flags().BoolVar(&accessLog, "access-log", false, "log each request that comes over the network")
	cmd.Flags().BoolVar(&jsonLog, "log-json", false, "write the log as one JSON object on each line")
	a.addBrowserFlags(cmd, &opts.Remote.Browsers)
	addReplicaFlags(cmd, &opts.Replica)
	cmd.Flags().DurationVar(&opts.Draining.Delay, "drain-delay", 0, "after SIGTERM, serve as before for this `duration` while /health fails, for a load balancer to notice")
	cmd.Flags().DurationVar(&opts.Draining.Timeout, "drain-timeout", daemon.DefaultDrainTimeout, "then give the requests and runs under way this `duration` to finish")
	addAttachFlags(cmd, &opts.Attach)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.Flags().BoolVar(&opts.Background, launch.BackgroundFlag, false, "")
	cmd.Flags().Lookup(launch.BackgroundFlag).Hidden = true
	return cmd
}

func (a *app) stopCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Unmount everything and end the daemon",
		Long: `Unmount everything, close every workspace and end the daemon.

If a mount or a workspace is in use, the daemon keeps running, unless you give
--force. It always keeps running while it has changes that it cannot write to
the disk.

Each mirror first pushes its changes to its authority, and each replica is
brought up to date. If that fails, the daemon keeps running. With --force it
exits anyway and the command fails, but the changes that were not sent stay on
this machine.`,
		Example:           `  durafs stop`,
		Args:              arguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			home, err := a.daemon.Home()
			if err != nil {
				return err
			}
			stopped, conflicts, err := launch.Stop(ctx, home, force, a.warn)
			if err == nil && !stopped {
				a.printf("no daemon is running\n")
			}
			return a.reportConflicts(conflicts, err)
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "cut off the programs that are using a mount or a workspace")
	return cmd
}
