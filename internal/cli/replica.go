package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/connect"
	"github.com/durafs/durafs/internal/daemon"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/daemon/workspaces"
	"github.com/durafs/durafs/internal/rawtext"
	"github.com/durafs/durafs/internal/replica"
)

func (a *app) flushCommand() *cobra.Command {
	var timeout time.Duration
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "flush WS",
		Short: "Wait until a workspace's replica has all its changes",
		Long: `Wait until the workspace's replica, its copy in a bucket, has every change made
so far. That includes changes made through mounts of the daemon that holds the
workspace's lease. The changes then survive the loss of that daemon's machine.

The daemon must have been started with --replica or DURAFS_REPLICA. The command
waits as long as a slow bucket takes, but fails if the bucket keeps failing.`,
		Example:           `  durafs flush demo`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) error {
			if timeout < 0 {
				return usagef("--timeout must not be negative")
			} else if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the changes are not in the bucket after %v; the daemon keeps trying", timeout))
				defer cancel()
			}
			flushed, err := ws.Flush(ctx)
			if err == nil && a.json {
				return a.printJSON(flushed)
			}
			return err
		}),
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this `duration`, such as 30s")
	return cmd
}

// addReplicatedFlag gives the flag to each command that makes one change.
func (a *app) addReplicatedFlag(root *cobra.Command) {
	for _, line := range []string{
		"fs append", "fs cp", "fs ln", "fs chmod", "fs touch", "share create", "share revoke",
		"fs put", "fs edit", "fs mkdir", "fs mv", "fs rm", "import", "snapshot", "fork", "restore", "merge", "apply", "undo", "redo", "undelete", "create", "recover",
	} {
		if cmd, rest, err := root.Find(strings.Fields(line)); err == nil && len(rest) == 0 {
			cmd.Flags().BoolVar(&a.replicated, "replicated", false, "return only when the workspace's replica has the change")
		}
	}
}

func addReplicaFlags(serve *cobra.Command, r *workspaces.Replica) {
	serve.Flags().StringVar(&r.Location, "replica", "", "keep replicas at `s3://BUCKET/PREFIX`, with the keys in the AWS_* variables (default "+launch.ReplicaVariable+")")
	serve.Flags().StringVar(&r.Advertise, "advertise", "", "the `URL` of this daemon, to which the bucket's other daemons forward requests and their tokens")
	serve.Flags().DurationVar(&r.Lease, "lease", replica.DefaultLease, "the `duration` of a lease: if its holder dies, other daemons wait this long to take over")
	serve.Flags().Func("retain", "keep earlier points in the bucket for this `duration`, such as 7d, or none (default "+launch.RetainVariable+", or else as each workspace had it)",
		func(text string) (err error) {
			r.Retain, err = connect.ParseRetention(text)
			return err
		})
	serve.Flags().DurationVar(&r.PointEvery, "point-every", replica.DefaultPointEvery, "keep one point for each such `duration` in which a workspace has changed")
	serve.Flags().StringVar(&r.KeyFile, "replica-key", "", "encrypt the replica with the age key in this `file` (default "+launch.KeyVariable+")")
	serve.Flags().StringVar(&r.RecipientsFile, "replica-recipients", "", "also encrypt it to the public keys in this `file` (default "+launch.RecipientsVariable+")")
}

// completeKeeping adds the variables' settings for retention and encryption.
func completeKeeping(r *workspaces.Replica) (err error) {
	if r.Location == "" {
		if r.Retain != nil || r.PointEvery != replica.DefaultPointEvery || r.KeyFile+r.RecipientsFile != "" {
			return usagef("--retain, --point-every, --replica-key and --replica-recipients are for a daemon that replicates: add --replica")
		}
		return nil
	}
	for variable, path := range map[string]*string{launch.KeyVariable: &r.KeyFile, launch.RecipientsVariable: &r.RecipientsFile} {
		if *path = cmp.Or(*path, strings.TrimSpace(os.Getenv(variable))); *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	switch {
	case r.PointEvery < time.Millisecond:
		return usagef("--point-every must be at least 1ms")
	case r.KeyFile == "" && r.RecipientsFile != "":
		return usagef("a daemon must be able to read its replica: add --replica-key or %s to the recipients", launch.KeyVariable)
	case r.Retain == nil:
		r.Retain, err = connect.RetentionFromEnv()
	}
	return err
}

func completeReplica(opts *daemon.Options) error {
	r := &opts.Replica
	if r.Location == "" {
		r.Location = strings.TrimSpace(os.Getenv(launch.ReplicaVariable))
	} else if _, err := replica.ParseLocation(r.Location); err != nil {
		return usageError{err}
	}
	if err := completeKeeping(r); err != nil {
		return err
	}
	switch {
	case r.Lease < replica.MinLease:
		return usagef("--lease must be at least %v", replica.MinLease)
	case r.Location == "" && (r.Advertise != "" || r.Lease != replica.DefaultLease):
		return usagef("--advertise and --lease are for a daemon that replicates: add --replica")
	case r.Advertise == "":
		return nil
	case opts.Remote.Listen == "":
		return usagef("--advertise is for TCP: add --listen")
	}
	urls, err := api.ParseServer(r.Advertise)
	if err != nil || len(urls) != 1 {
		return usagef("--advertise takes one URL, such as https://HOST:PORT")
	}
	r.Advertise = urls.String()
	return nil
}

func bucketRows(b *api.Bucket) (rows [][]string) {
	if b == nil {
		return nil
	}
	about := cell(rawtext.String(b.URL))
	if b.KeyFile != "" {
		about += ", encrypted"
	}
	if b.RetainMS != nil && *b.RetainMS > 0 {
		about += fmt.Sprintf(", with points for %v", time.Duration(*b.RetainMS)*time.Millisecond)
	}
	rows = append([][]string{{"replica", about}}, backfillRows(b.Backfill)...)
	for _, path := range b.Unsent {
		rows = append(rows, []string{"unsent", cell(path) + " (export what you need from it, and then delete it)"})
	}
	return rows
}

func backfillRows(b *api.Backfill) (rows [][]string) {
	if b == nil {
		return nil
	}
	progress := fmt.Sprintf("%d of %s from before the replica", b.Sent, count(int64(b.Total), "workspace"))
	if b.Running {
		progress += ", so far"
	}
	rows = [][]string{{"sent", progress}}
	for _, failure := range b.Failures {
		rows = append(rows, []string{"not sent", cell(rawtext.String(failure.Name)) + ": " + cell(failure.Error)})
	}
	return rows
}

// standing is empty for a workspace that is not replicated.
func standing(r api.Replication) string {
	var state string
	switch r.State {
	case replica.StateLapsed:
		state = "read-only until its lease is renewed, "
	case replica.StateLost:
		state = "read-only and taken over, "
	}
	switch {
	case r.State == "":
		return ""
	case r.LagMS > 0:
		return fmt.Sprintf("%sthe bucket is %v behind", state, time.Duration(r.LagMS)*time.Millisecond)
	}
	return state + "the bucket has every commit"
}

func openCell(ws api.Summary) string {
	if text := standing(ws.Replica); text != "" {
		return cell(ws.Name) + " (" + text + ")"
	}
	return cell(ws.Name)
}
