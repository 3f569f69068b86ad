package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/internal/rawtext"
)

// checked is what check found, in the workspace and in its replica.
type checked struct {
	api.CheckReport
	Replica *api.ReplicaReport `json:"replica,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	var replica, mend bool
	cmd := a.addJSONFlag(&cobra.Command{
		Use:   "check WS",
		Short: "Check a workspace for damage",
		Long: `Check a workspace's structure and the hashes of all its content, and name the
files that are damaged. This works while the workspace is mounted, and never
changes it. The exit status is 1 if there is damage.

With --replica, also download and check the replica, which is the workspace's
copy in a bucket. Add --mend to repair the replica from the copy of the daemon
that holds the workspace's lease.`,
		Example: `  durafs check demo
  durafs check demo --replica --mend`,
		Args:              arguments,
		ValidArgsFunction: a.complete(a.workspaceNames),
		RunE: a.onWorkspace(func(ctx context.Context, ws client.Workspace, _ []string) (err error) {
			if mend && !replica {
				return usagef("--mend repairs only a replica: add --replica")
			}
			var found checked
			if found.CheckReport, err = admin.In(ws).Check(ctx); err != nil {
				return err
			}
			if !a.json {
				a.printCheck(found.CheckReport)
			}
			if replica {
				if found.Replica, err = checkBucket(ctx, ws, mend); err != nil {
					return err
				}
			}
			if a.json {
				if err := a.printJSON(found); err != nil {
					return err
				}
			} else if replica {
				a.printReplicaCheck(found.Replica)
			}
			return found.failure()
		}),
	})
	cmd.Flags().BoolVar(&replica, "replica", false, "also download and check the workspace's replica")
	cmd.Flags().BoolVar(&mend, "mend", false, "with --replica, upload the damaged parts of the replica again")
	return cmd
}

func checkBucket(ctx context.Context, ws client.Workspace, mend bool) (*api.ReplicaReport, error) {
	bar, shown := newProgress("checking the replica"), int64(0)
	defer bar.finish()
	return admin.In(ws).CheckReplica(ctx, mend, func(done, total int64) {
		if done == 0 && total > 0 { // again after each round of mending
			bar.finish()
			bar.Start(func() int64 { return total })
			shown = 0
		}
		bar.Add(done - shown)
		shown = done
	})
}

func (a *app) printCheck(report api.CheckReport) {
	if len(report.Problems) == 0 {
		a.printf("ok: %s, %s, %s verified\n", count(report.Nodes, "node"), count(report.Blobs, "blob"), size(report.Bytes))
	}
	for _, p := range report.Problems {
		if p.Tree != "" {
			a.printf("%s ", a.name(rawtext.String(p.Tree)))
		}
		if p.Path != "" {
			a.printf("%s: ", a.name(p.Path))
		}
		a.printf("%s\n", a.text(p.Detail))
	}
}

func (a *app) printReplicaCheck(report *api.ReplicaReport) {
	for _, p := range report.Mended {
		a.printf("mended %s: %s\n", a.name(rawtext.String(p.Object)), a.text(rawtext.String(p.Detail)))
	}
	for _, p := range report.Problems {
		a.printf("%s: %s\n", a.name(rawtext.String(p.Object)), a.text(rawtext.String(p.Detail)))
	}
	if len(report.Problems) == 0 {
		a.printf("ok: %s and %s of the replica verified, at revision %d\n", count(report.Pages, "page"), count(report.Packs, "pack"), report.Rev)
	}
}

func (c checked) failure() error {
	switch {
	case len(c.Problems) > 0 && !slices.ContainsFunc(c.Problems, func(p api.Problem) bool { return !p.Mended }):
		return fmt.Errorf("the workspace has %s, and has lost nothing: run 'durafs gc', and test its disk", count(int64(len(c.Problems)), "damaged page"))
	case len(c.Problems) > 0:
		return fmt.Errorf("the workspace is damaged, with %s: 'durafs export' rescues all that is readable", count(int64(len(c.Problems)), "problem"))
	case c.Replica == nil:
		return nil
	case len(c.Replica.Problems) > 0:
		return fmt.Errorf("the replica is damaged, with %s: %s", count(int64(len(c.Replica.Problems)), "problem"), c.Replica.Problems[0].Remedy)
	case c.Replica.Unsent != "":
		return fmt.Errorf("the replica is sound, but may be behind: %s", c.Replica.Unsent)
	}
	return nil
}
