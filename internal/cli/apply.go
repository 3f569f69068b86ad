package cli

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/rawtext"
)

func (a *app) applyCommand() *cobra.Command {
	var opts api.ApplyOptions
	var takes []string
	var cmd *cobra.Command
	cmd = a.addJSONFlag(&cobra.Command{
		Use:   "apply WS [PATH...]",
		Short: "Bring a branch's work into the branch that it came from",
		Long: `Bring the changes that 'durafs review' shows into the branch that WS came from,
or into the one that --into names. All of them are applied, or none. Applying
again brings only what is new, and 'durafs undo' takes an apply back.

Given the name of a 'durafs run', it writes to your folder, as that is now. It
never writes hooks, git's settings or durafs's own there.

Text is merged by lines. Git's commits come along, and its refs only move
forward: one that has diverged is kept under another name. What git ignores is
left out, unless you name it or give --all. Git's hooks and settings are left
out unless you name them. With paths, only those are applied, and no commits.

If both sides changed the same lines, that is a conflict. The command then shows
them, changes nothing and exits with status 3. With --prefer, one side wins
those lines, and the rest is merged. --take does the same for one path. With
--markers, both sides are written into the file for you to edit, and the status
is still 3.`,
		Example: `  durafs apply fix-login
  durafs apply demo:fix
  durafs apply demo:fix src/login.go --dry-run
  durafs apply demo:fix --take go.sum=from --take README.md=into
  durafs apply demo --into demo:fix`,
		RunE: a.onSelection(&opts.Selection, func(ctx context.Context, ws client.Workspace, name string) error {
			if err := checkPrefer(opts.Prefer); err != nil {
				return err
			}
			if cmd.Flags().Changed("if-version") && opts.Version == "" {
				return usagef("--if-version is empty: give it the version from 'durafs review --json'")
			}
			if err := a.choose(ctx, ws, name, takes, &opts); err != nil {
				return err
			}
			result, err := ws.Apply(ctx, opts)
			if err != nil {
				return err
			}
			return a.reportApplied(result, name, opts.DryRun)
		}),
	})
	a.addSelectionFlags(cmd, &opts.Selection)
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&opts.Markers, "markers", false, "apply with both sides of each conflict, between markers")
	cmd.Flags().StringVar(&opts.Prefer, "prefer", "", "the `side` that wins the lines in conflict: from, which is WS, or into")
	cmd.Flags().StringArrayVar(&takes, "take", nil, "the side that wins one path's conflict, as `PATH=SIDE`; it may repeat")
	cmd.Flags().StringVar(&opts.Version, "if-version", "", "apply only if the changes still have this `version`, which 'review --json' gives")
	cmd.MarkFlagsMutuallyExclusive("markers", "prefer")
	completeFlag(cmd, "prefer", api.PreferFrom, api.PreferInto)
	return cmd
}

// choose turns the values of --take into choices. A dry run says which conflicts their paths have.
func (a *app) choose(ctx context.Context, ws client.Workspace, name string, takes []string, opts *api.ApplyOptions) error {
	if len(takes) == 0 {
		return nil
	}
	sides := map[rawtext.String]string{}
	for _, take := range takes {
		i := strings.LastIndexByte(take, '=')
		side := take[i+1:]
		if i < 1 || side != api.PreferFrom && side != api.PreferInto {
			return usagef("--take takes PATH=from or PATH=into, not %q", take)
		}
		at := rawtext.String(path.Clean("/" + a.fromRoot(name, []string{take[:i]})[0]))
		if earlier := sides[at]; earlier != "" && earlier != side {
			return usagef("--take gives both sides for %s: choose one", cell(at[1:]))
		}
		sides[at] = side
	}
	trial, err := ws.Apply(ctx, api.ApplyOptions{Selection: opts.Selection, DryRun: true})
	if err != nil {
		return err
	}
	opts.Choices = map[string]string{}
	for _, c := range trial.Conflicts {
		if side := sides[c.Path]; side != "" {
			opts.Choices[c.ID] = side
			delete(sides, c.Path)
		}
	}
	if len(sides) > 0 {
		at := slices.Min(slices.Collect(maps.Keys(sides)))
		return api.Errorf(api.CodeInvalid, "%s is in no conflict, so nothing was applied: --dry-run lists those that are", cell(at[1:]))
	}
	return nil
}

func (a *app) reportApplied(result api.Applied, from string, dryRun bool) error {
	// The target is named as the user named the workspace.
	workspace, _ := api.SplitRef(from)
	_, tree := api.SplitRef(string(result.Into))
	from, into := rawtext.Name(from), rawtext.Name(workspace+api.Selector(tree))
	unsettled := count(int64(result.Unsettled()), "conflict")
	stopped := result.Stopped()
	if a.json {
		if err := a.printJSON(result); err != nil {
			return err
		}
	} else {
		a.printApplied(result, from, into, dryRun)
	}
	switch {
	case result.Unsettled() == 0:
		return nil
	case stopped:
		a.say(unsettled + ", so nothing was applied: settle that by hand after --markers, or choose a side with --prefer from or --prefer into")
	case !dryRun:
		a.say(unsettled + " to settle by hand in " + into)
	}
	return errConflicts
}

func (a *app) printApplied(result api.Applied, from, into string, dryRun bool) {
	for _, c := range result.Conflicts {
		a.printf("%s\n", strings.Join(c.Lines(from, into), "\n"))
	}
	if result.Stopped() {
		return
	}
	for _, f := range result.Files {
		if dryRun || f.Status == api.StatusMerged {
			a.printf("%-8s  %s\n", f.Status, cell(f.Path[1:]))
		}
	}
	for _, line := range result.Notes() {
		a.printf("%s\n", line)
	}
	files := count(int64(len(result.Files)), "file")
	switch {
	case len(result.Files)+len(result.Refs) == 0:
		a.printf("%s has nothing new for %s\n", from, into)
	case dryRun:
		a.printf("applying %s to %s would change %s\n", from, into, files)
	default:
		a.printf("applied %s to %s: %s changed; 'durafs undo %s' takes that back\n", from, into, files, into)
	}
}
